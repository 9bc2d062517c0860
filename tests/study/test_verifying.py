import hashlib
import re
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builders import contents, flip

import nightproof
from nightproof import InputError
from nightproof.files.hashing import sealed


@pytest.fixture(scope="module")
def full(frozen_once, tmp_path_factory):
    study = nightproof.Study(shutil.copytree(frozen_once.path, tmp_path_factory.mktemp("full") / "study"))
    study.score("clock", partition="all")
    return study.report().study.path


@pytest.fixture
def path(full, tmp_path):
    return shutil.copytree(full, tmp_path / "moved")


def test_one_flipped_bit_in_any_kind_of_file_is_named_and_nothing_else_uses_that_file(path, cli):
    assert cli("verify", path).exit_code == 0
    names = [name for name in contents(path) if not re.match(r"cohort/(?!sim005)", name)]
    assert len(names) == 20
    for name in names:
        flip(path / name)
        result = cli("verify", path)
        assert (result.exit_code, result.stdout.count("\n")) == (1, 2)
        assert str(path / name) in result.stdout
        if name != "report.html":
            assert str(path / name) in cli("report", path).stderr
        flip(path / name)


@pytest.mark.parametrize(
    "name", ["study.json", "cohort/sim001.h5", "index/all.parquet", "runs/all/clock/run.json", "frozen/split.json"]
)
def test_a_missing_file_is_named(path, name):
    (path / name).unlink()
    assert any(f"{name} is missing" in problem for problem in nightproof.verify(path).problems)


def forge(path, name, change):
    """Change a file, and then every hash and seal that would give it away."""
    old = (path / name).read_bytes()
    new = change(old)
    (path / name).write_bytes(sealed(new) if b"self_sha256" in new else new)
    before, after = (hashlib.sha256(content).hexdigest().encode() for content in (old, (path / name).read_bytes()))
    assert before != after
    for other in path.rglob("*.json"):
        if before in other.read_bytes():
            forge(path, other.relative_to(path), lambda content: content.replace(before, after))


def reversed_column(name):
    def change(content):
        source, sink = pq.ParquetFile(pa.BufferReader(content)), pa.BufferOutputStream()
        with pq.ParquetWriter(sink, source.schema_arrow) as writer:
            for rows in map(source.read_row_group, range(source.num_row_groups)):
                writer.write_table(rows.set_column(rows.column_names.index(name), rows.field(name), rows[name][::-1]))
        return sink.getvalue().to_pybytes()

    return change


@pytest.mark.parametrize(
    ("name", "change", "named"),
    [
        (
            "runs/all/clock/metrics.json",
            lambda text: text.replace(b'"value": 0.', b'"value": 0.9', 1),
            "metrics.frames.accuracy.value",
        ),
        ("runs/all/clock/run.json", lambda text: text.replace(b"descriptive", b"held_out"), "run.json"),
        ("runs/all/clock/predictions.parquet", reversed_column("probability"), "metrics.json"),
        ("runs/all/clock/predictions.parquet", reversed_column("step"), "predictions.parquet"),
        ("index/test.parquet", reversed_column("target"), "test.parquet"),
        ("annotations.csv", lambda text: text.replace(b'"onset"', b'"wakeup"', 1), "coverage.json"),
        ("frozen/protocol.json", lambda text: text.replace(b'"samples": ', b'"samples": 1', 1), "protocol.json"),
    ],
)
def test_a_forgery_with_matching_hashes_is_found_by_recomputing(path, name, change, named):
    forge(path, name, change)
    assert named in nightproof.verify(path).problems[0]


def test_a_frozen_folder_and_a_run_verify_on_their_own(path):
    for folder, name in [("frozen", "groups.json"), ("runs/all/clock", "model.txt")]:
        assert nightproof.verify(path / folder).ok
        flip(path / folder / name)
        assert [name in problem for problem in nightproof.verify(path / folder).problems] == [True]


def test_a_newer_study_is_refused_rather_than_called_damaged(path):
    forge(path, "study.json", lambda text: text.replace(b"study/v2", b"study/v3"))
    with pytest.raises(InputError, match="Upgrade Nightproof"):
        nightproof.verify(path)


def test_a_metric_forged_in_its_sixth_digit_is_found(path):
    value = nightproof.Study(path).runs("all")["clock"].metrics.frames.accuracy.value
    forge(path, "runs/all/clock/metrics.json", lambda text: text.replace(b"%r" % value, b"%r" % (value + 1e-6), 1))
    assert "metrics.frames.accuracy.value" in nightproof.verify(path).problems[0]


def test_a_frozen_folder_whose_seed_does_not_give_its_split_fails_on_its_own(path):
    forge(path, "frozen/protocol.json", lambda text: text.replace(b'"seed": 0', b'"seed": 1'))
    assert "not the split that seed 1" in nightproof.verify(path / "frozen").problems[0]


def test_a_renamed_run_is_refused(path):
    (path / "runs/all/clock").rename(path / "runs/all/trees")
    with pytest.raises(InputError, match="was renamed"):
        nightproof.Study(path).runs("all")
