import pytest

from nightproof import InputError
from nightproof.sleep.sources.finding import find_source


def folder_of(tmp_path, *names):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def test_a_folder_is_its_tables_and_device_files_without_the_diary_or_litter(tmp_path):
    folder = folder_of(tmp_path, "b.CSV", "a.gt3x", "diary.xlsx", "~$diary.xlsx", "._b.CSV", "README.md")
    assert [file.name for file in find_source(folder, besides=[folder / "diary.xlsx"]).raw] == ["a.gt3x", "b.CSV"]


def test_kaggles_folder_is_its_training_files(tmp_path):
    source = find_source(
        folder_of(tmp_path, "train_series.parquet", "test_series.parquet", "train_events.csv", "sample_submission.csv")
    )
    assert (list(source.raw), source.events) == ([tmp_path / "train_series.parquet"], tmp_path / "train_events.csv")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["notes.md"], "no recordings"),
        (["a.csv", "wave2/b.gt3x"], "subfolders are not read"),
        (["a.h5", "b.cwa"], "would be left out"),
        (["a.h5", "A.h5"], "letter case"),
    ],
)
def test_folders_that_would_lose_recordings_are_refused(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        find_source(folder_of(tmp_path, *names))


def test_a_linked_series_is_refused(tmp_path):
    (folder_of(tmp_path, "a.h5") / "b.h5").symlink_to("a.h5")
    with pytest.raises(InputError, match="not a link"):
        find_source(tmp_path)
