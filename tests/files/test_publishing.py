import pytest

from nightproof import InputError
from nightproof.files.publishing import publish, publishing


def test_a_failure_leaves_nothing_not_even_parents(tmp_path):
    def fail():
        with publishing(tmp_path / "new" / "deep" / "out") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "make", [lambda path: path.mkdir(), lambda path: path.touch(), lambda path: path.symlink_to("gone")]
)
def test_anything_at_the_destination_is_left_alone(tmp_path, make):
    make(tmp_path / "out")
    before = (tmp_path / "out").lstat()
    with pytest.raises(InputError, match="already exists"):
        publish(tmp_path / "out", b"new")
    assert (tmp_path / "out").lstat().st_ino == before.st_ino


@pytest.mark.parametrize("inner", [".", "file"])
def test_of_two_writers_one_wins_whole(tmp_path, inner):
    def write(text, meanwhile):
        with publishing(tmp_path / "out") as draft:
            (draft / inner).parent.mkdir(exist_ok=True)
            (draft / inner).write_text(text)
            meanwhile()

    with pytest.raises(InputError, match="already exists"):
        write("slow", lambda: write("fast", lambda: None))
    assert (tmp_path / "out" / inner).read_text() == "fast"
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_only_drafts_of_the_same_destination_are_cleared(tmp_path):
    for name in (".out.0123456789ab.draft", ".out.old.0123456789ab.draft", ".out.mine.draft"):
        (tmp_path / name).mkdir()
    publish(tmp_path / "out", b"new")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".out.mine.draft", ".out.old.0123456789ab.draft", "out"]


def test_a_destination_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot write .*out: Not a directory"):
        publish(tmp_path / "file" / "out", b"new")


def test_a_draft_that_is_not_locked_yet_outlasts_the_start_of_another_writer(tmp_path):
    (starting := tmp_path / ".out.0123456789ab.draft").mkdir()
    with publishing(tmp_path / "out") as draft:
        assert starting.exists()
        draft.write_text("whole")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
