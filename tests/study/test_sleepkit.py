"""A folder and evidence that sleepkit's own code wrote."""

import json
import shutil

import h5py
import pytest
from builders import contents

import nightproof
from nightproof import InputError

THREE = ("split.json", "groups.json", "sources.json")


@pytest.fixture
def theirs(shared):
    return shared / "sleepkit"


@pytest.fixture
def copy(theirs, tmp_path):
    return shutil.copytree(theirs, tmp_path / "copy", copy_function=shutil.copyfile, dirs_exist_ok=True)


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def test_split_writes_sleepkits_three_files_byte_for_byte(theirs, tmp_path):
    nightproof.split(data=theirs / "cohort", coverage=theirs / "coverage.json", output=tmp_path / "frozen", seed=0)
    for name in THREE:
        assert (tmp_path / "frozen" / name).read_bytes() == (theirs / "frozen" / name).read_bytes()
    ours, expected = (json.loads((folder / "frozen/protocol.json").read_text()) for folder in (tmp_path, theirs))
    for key in ("seed", "grouping", "files", "coverage_sha256", "supplied_groups_sha256", "partitions"):
        assert ours[key] == expected[key]
    assert nightproof.verify(theirs / "frozen").ok


def test_freeze_reads_the_folder_in_place_and_adopts_its_split(theirs, tmp_path):
    before = contents(theirs)
    study = nightproof.freeze(theirs / "cohort", tmp_path / "study", frozen=theirs / "frozen")
    assert (contents(theirs), (study.path / "cohort").exists()) == (before, False)
    assert all(contents(study.path)[f"frozen/{name}"] == before[f"frozen/{name}"] for name in THREE)
    ours, expected = (json.loads((folder / "coverage.json").read_text()) for folder in (study.path, theirs))
    assert ours["issues"] == expected["issues"]
    for id_, subject in expected["subjects"].items():
        assert {key: ours["subjects"][id_][key] for key in subject} == subject
    assert (study.summary.index["test"].rows, study.summary.index["test"].eligible_rows) == (48_960, 8_160)
    moved = study.path.rename(tmp_path.joinpath("deeper").mkdir() or tmp_path / "deeper/study")
    with pytest.raises(InputError, match=r"data="):
        nightproof.score(moved, "hdcza")
    assert nightproof.verify(moved, data=theirs / "cohort").ok


def test_historical_labels_are_another_target_and_need_no_parquet(copy, tmp_path):
    (copy / "cohort/train_series.parquet").unlink()
    summary = nightproof.freeze(copy / "cohort", tmp_path / "study", labels="sleep_stages").summary
    assert (summary.target.classes, summary.counts.unknown_samples) == (("WAKE", "SLEEP"), 0)
    with pytest.raises(InputError, match=r"parquet="):
        nightproof.freeze(copy / "cohort", tmp_path / "other")


@pytest.mark.parametrize("channel", [0, 1, 2])
def test_a_series_that_differs_from_the_parquet_source_is_refused(copy, tmp_path, channel):
    with h5py.File(copy / "cohort/349c5562ee2c.h5", "r+") as file:
        file["data"][channel, 777] += 1
    with pytest.raises(InputError, match=r"349c5562ee2c\.h5: .* at step 777"):
        nightproof.audit(copy / "cohort", tmp_path / "coverage.json")


def counts(document):
    return document["subjects"]["349c5562ee2c"]["counts"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(schema="other/v1"), "another kind"),
        (lambda d: d["policy"].update(kind="other/v1"), "unknown"),
        (lambda d: d["context_policy"].update(stride_samples=3), "context policy"),
        (lambda d: d["counts"].update(samples=1), "not the sum"),
        (lambda d: counts(d).update(samples=True), "Expected `int`"),
        (lambda d: counts(d).update(wake_intervals=-1), "negative"),
        (lambda d: counts(d).update(unknown_samples=1), "do not add up"),
        (lambda d: counts(d).update(feature_windows=6180), "frames do not fit"),
        (lambda d: counts(d).update(complete_contexts=26), "contexts do not fit"),
        (lambda d: counts(d).update(unknown_target_contexts=11), "excluded contexts"),
        (
            lambda d: counts(d).update(
                nonfinite_and_unknown_contexts=1, unknown_target_contexts=counts(d)["unknown_target_contexts"] + 1
            ),
            "excluded contexts",
        ),
        (lambda d: counts(d).update(retained_wake_targets=1), "do not fill"),
        (lambda d: counts(d).update(wake_intervals=99_999), "more targets or intervals"),
        (lambda d: counts(d).update(sleep_intervals=99_999), "more targets or intervals"),
        (lambda d: d["subjects"].update({"../x": d["subjects"].pop("349c5562ee2c")}), "cannot be a series id"),
        (lambda d: d["subjects"]["349c5562ee2c"].update(source_h5_sha256="0" * 64), r"349c5562ee2c\.h5 has changed"),
    ],
)
def test_an_audit_that_does_not_hold_is_refused(theirs, tmp_path, change, message):
    edit(shutil.copyfile(theirs / "coverage.json", tmp_path / "coverage.json"), change)
    with pytest.raises(InputError, match=message):
        nightproof.split(data=theirs / "cohort", coverage=tmp_path / "coverage.json", output=tmp_path / "frozen")
    assert [path.name for path in tmp_path.iterdir()] == ["coverage.json"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(seed=1), "not the split that seed 1"),
        (lambda d: d["partitions"]["test"].update(groups=1), "sizes"),
        (lambda d: d["partitions"]["test"]["counts"].update(samples=1), "other counts"),
        (lambda d: d["files"].update({"../coverage.json": "0"}), "no others"),
    ],
)
def test_a_split_that_does_not_recompute_is_not_adopted(copy, tmp_path, change, message):
    edit(copy / "frozen/protocol.json", change)
    with pytest.raises(InputError, match=message):
        nightproof.freeze(copy / "cohort", tmp_path / "study", frozen=copy / "frozen")


def test_a_series_shorter_than_its_parquet_source_is_refused(copy, tmp_path):
    with h5py.File(copy / "cohort/349c5562ee2c.h5", "r+") as file:
        file["data"] = file.pop("data")[:, :-1]
    with pytest.raises(InputError, match="has 37,079 samples, and the Parquet source has 37,080"):
        nightproof.audit(copy / "cohort", tmp_path / "coverage.json")


def test_units_are_checked_where_there_is_no_parquet_source(copy, tmp_path):
    (copy / "cohort/train_series.parquet").unlink()
    with h5py.File(copy / "cohort/349c5562ee2c.h5", "r+") as file:
        file["data"][1] *= 1000
    with pytest.raises(InputError, match="too much for g"):
        nightproof.audit(copy / "cohort", tmp_path / "coverage.json", labels="sleep_stages")


def test_an_audit_that_miscounts_its_series_is_refused(copy, tmp_path):
    edit(copy / "coverage.json", lambda document: document.update(source_subjects=9))
    with pytest.raises(InputError, match="source_subjects"):
        nightproof.split(data=copy / "cohort", coverage=copy / "coverage.json", output=tmp_path / "frozen")
