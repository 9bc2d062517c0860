import json
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from builders import contents, flip, moments, write, write_recording

import nightproof
from nightproof import InputError
from nightproof.sleep.sources.scanning import Scan
from nightproof.study import freezing, steps


def test_the_three_steps_give_what_freeze_gives(cohort, frozen_once, tmp_path):
    nightproof.ingest(cohort, tmp_path / "cohort")
    nightproof.audit(tmp_path / "cohort", tmp_path / "coverage.json", events=cohort / "train_events.csv")
    nightproof.split(data=tmp_path / "cohort", coverage=tmp_path / "coverage.json", output=tmp_path / "frozen")
    assert len(contents(tmp_path)) == 17
    assert contents(tmp_path).items() <= contents(frozen_once.path).items()


def test_the_same_request_opens_the_study_and_another_is_refused(cohort, study, tmp_path):
    before = contents(study.path)
    assert nightproof.freeze(cohort, study.path).to_dict() == study.to_dict()
    groups = {id_: id_ for id_ in study.dataset("all").ids}
    for options in ({"seed": 1}, {"context": 120}, {"metric": "kappa"}, {"groups": groups}, {"timezone": "UTC"}):
        with pytest.raises(InputError, match=f"already exists.*{next(iter(options))}"):
            nightproof.freeze(cohort, study.path, **options)
    flip(shutil.copytree(cohort, tmp_path / "other") / "train_series.parquet")
    with pytest.raises(InputError, match=r"already exists.*source"):
        nightproof.freeze(tmp_path / "other", study.path)
    assert contents(study.path) == before


def test_no_evidence_holds_an_absolute_path(evaluated):
    for file in evaluated.study.path.rglob("*.*"):
        assert str(evaluated.study.path.parents[1]).encode() not in file.read_bytes()


def test_groups_stay_whole_and_weak_partitions_are_said_to_be(cohort, tmp_path):
    study = nightproof.freeze(cohort, tmp_path / "s", groups={f"sim{n:03}": f"family {n % 8}" for n in range(12)})
    families = [{int(id_[3:]) % 8 for id_ in study.dataset(name).ids} for name in ("train", "validation", "test")]
    assert list(map(len, families)) == [5, 1, 2]
    assert json.loads((study.path / "frozen/protocol.json").read_text())["grouping"] == "supplied_not_verified"
    assert any(note.startswith("This study ranks detectors in 8 folds") for note in study.summary.notes)


def test_the_index_has_every_frame_of_every_complete_context(study):
    path, expected, eligible = study.path / "index/test.parquet", [], 0
    for example in study.dataset("test"):
        series = example.series
        valid = [
            bool(np.isfinite(series.enmo[s : s + 12] + series.anglez[s : s + 12]).all())
            for s in range(0, len(series) - 11, 6)
        ]
        for first in range(0, len(valid) - 239, 240):
            targets = example.labels[6 * first + 11 :: 6][:240].tolist()
            faults = ["nonfinite_sensor"] * (not all(valid[first : first + 240])) + ["unknown_target"] * (-1 in targets)
            for frame, target in enumerate(targets, first):
                place = (
                    series.id,
                    len(expected),
                    None if faults else eligible,
                    6 * first,
                    6 * (first + 239) + 11,
                    6 * frame + 11,
                )
                expected.append((*place, target, valid[frame], target != -1, not faults, "_and_".join(faults) or None))
                eligible += not faults
    assert list(zip(*pq.read_table(path).to_pydict().values(), strict=True)) == expected
    assert {row[-1] for row in expected} >= {None, "unknown_target", "nonfinite_sensor"}
    metadata = pq.read_metadata(path).metadata
    assert metadata[b"protocol_sha256"].decode() == contents(study.path)["frozen/protocol.json"]
    assert json.loads(metadata[b"target"])["kind"] == "sleepkit.annotated_period_membership/v1"


def test_a_hypnogram_and_a_label_column_give_the_same_labels(tmp_path):
    times, stages = moments("2020-01-01T22:00-05:00", 600), ["W"] * 30 + ["N2"] * 50 + ["?"] * 20
    (tmp_path / "raw").mkdir()
    for tilt, id_ in enumerate("abcdefg"):
        write_recording(tmp_path / f"raw/{id_}.csv", times, id_, tilt)
    epochs = ((id_, time, stage) for id_ in "abcdefg" for time, stage in zip(times[::6], stages, strict=True))
    rows = (
        (id_, time, step % 100 / 1000, step % 150 - 75 + tilt, stages[step // 6])
        for tilt, id_ in enumerate("abcdefg")
        for step, time in enumerate(times)
    )
    by_file = nightproof.freeze(
        tmp_path / "raw", tmp_path / "a", labels=write(tmp_path / "raw/psg.csv", "id,time,stage", *epochs)
    )
    by_column = nightproof.freeze(
        write(tmp_path / "all.csv", "id,time,enmo,anglez,psg", *rows), tmp_path / "b", labels="psg"
    )
    assert by_file.dataset("test")[0].labels.tolist() == [0] * 180 + [1] * 300 + [-1] * 120
    assert by_file.summary.counts == by_column.summary.counts
    assert by_file.score("inactivity").metrics.frames == by_column.score("inactivity").metrics.frames
    assert nightproof.verify(by_file).ok


@pytest.mark.parametrize("partition", ["train", "test"])
def test_a_series_that_changes_during_freeze_is_refused(cohort, frozen_once, tmp_path, monkeypatch, partition):
    split, id_ = freezing.freeze_split, frozen_once.dataset(partition).ids[0]
    monkeypatch.setattr(
        freezing, "freeze_split", lambda *given: flip(next(tmp_path.rglob(f"{id_}.h5"))) or split(*given)
    )
    with pytest.raises(InputError, match=rf"{id_}\.h5 has changed"):
        nightproof.freeze(cohort, tmp_path / "study")
    assert not list(tmp_path.iterdir())


def test_a_source_that_changes_during_freeze_is_refused(cohort, tmp_path, monkeypatch):
    split, source = freezing.freeze_split, shutil.copytree(cohort, tmp_path / "source")
    monkeypatch.setattr(freezing, "freeze_split", lambda *given: flip(source / "train_series.parquet") or split(*given))
    with pytest.raises(InputError, match="changed while"):
        nightproof.freeze(source, tmp_path / "study")


@pytest.mark.parametrize("name", ["cohort/sim003.h5", "coverage.json"])
def test_what_changes_during_split_is_refused(study, tmp_path, monkeypatch, name):
    split = steps.freeze_split
    monkeypatch.setattr(steps, "freeze_split", lambda *given: flip(study.path / name) or split(*given))
    with pytest.raises(InputError, match=f"{name} has changed"):
        nightproof.split(data=study.path / "cohort", coverage=study.path / "coverage.json", output=tmp_path / "frozen")
    assert not (tmp_path / "frozen").exists()


def test_split_refuses_extra_and_missing_series(study, tmp_path):
    for change, message in [
        (lambda h5: shutil.copy(h5, h5.with_stem("new")), "not audited"),
        (lambda h5: h5.unlink(), "lacks"),
    ]:
        change(study.path / "cohort/sim000.h5")
        with pytest.raises(InputError, match=message):
            nightproof.split(
                data=study.path / "cohort", coverage=study.path / "coverage.json", output=tmp_path / "frozen"
            )


def test_our_own_split_is_adopted_only_for_the_same_series(cohort, tmp_path):
    first = nightproof.freeze(cohort, tmp_path / "first", seed=5, context=60)
    again = nightproof.freeze(cohort, tmp_path / "again", frozen=first.path / "frozen")
    assert (again.summary.seed, again.summary.partitions) == (5, first.summary.partitions)
    with pytest.raises(InputError, match="other HDF5 files"):
        nightproof.freeze(cohort, tmp_path / "other", frozen=first.path / "frozen", enmo_unit="mg")


def test_a_study_whose_series_has_changed_is_not_opened_by_the_same_request(cohort, study):
    flip(study.path / "cohort/sim003.h5")
    with pytest.raises(InputError, match=r"sim003\.h5 has changed"):
        nightproof.freeze(cohort, study.path)


def test_no_study_is_written_inside_a_folder_that_is_read_in_place(cohort, study):
    with pytest.raises(InputError, match="never changed"):
        nightproof.freeze(study.path / "cohort", study.path / "cohort/inner", events=cohort / "train_events.csv")


@pytest.mark.parametrize("option", [{"seed": 1}, {"groups": {"sim000": "a"}}], ids=str)
def test_an_adopted_split_takes_no_other_seed_or_groups(cohort, frozen_once, tmp_path, option):
    with pytest.raises(InputError, match="its own seed and groups"):
        nightproof.freeze(cohort, tmp_path / "s", frozen=frozen_once.path / "frozen", **option)


def test_a_split_of_tasks_is_not_adopted_for_series(cohort, frozen_once, tmp_path):
    nightproof.split(manifest=frozen_once.dataset("all").ids, output=tmp_path / "frozen")
    with pytest.raises(InputError, match="another target"):
        nightproof.freeze(cohort, tmp_path / "s", frozen=tmp_path / "frozen")


def test_single_annotated_nights_give_no_class_zero_and_are_said_to(cohort, tmp_path):
    header, *rows = (cohort / "train_events.csv").read_text().splitlines()
    night = header.replace('"', "").split(",").index("night")
    events = write(tmp_path / "events.csv", header, *(row for row in rows if row.split(",")[night] == "1"))
    summary = nightproof.freeze(cohort, tmp_path / "s", events=events).summary
    assert summary.partitions["train"].counts.retained_sleep_targets > 0
    assert "The train partition lacks a class among its scored epochs." in summary.notes


def test_a_sample_without_a_row_has_no_label_and_its_frames_are_excluded_for_both_causes(tmp_path):
    times = moments("2020-01-01T22:00-05:00", 120)
    rows = ((id_, times[step], ord(id_) / 1000, step - 60, 1) for id_ in "abcdefg" for step in range(120) if step != 59)
    study = nightproof.freeze(
        write(tmp_path / "all.csv", "id,time,enmo,anglez,psg", *rows), tmp_path / "s", labels="psg"
    )
    counts = study.summary.counts
    assert (counts.unknown_samples, counts.nonfinite_sensor_contexts) == (7, 14)
    assert counts.nonfinite_and_unknown_contexts == 7


def test_an_interrupted_freeze_keeps_what_it_read_and_resumes_to_the_same_bytes(tmp_path, monkeypatch):
    source = tmp_path / "source"
    source.mkdir()
    for number in range(7):
        times, random = pd.date_range("2024-03-05 22:00", periods=200, freq="30s"), np.random.default_rng(number)
        awake = np.arange(200) < 50
        table = {
            "timestamp": times,
            "counts": random.integers(1, 300, 200) * awake,
            "stage": np.where(awake, "W", "N2"),
        }
        pd.DataFrame(table).to_csv(source / f"{'abcdefg'[number]}.csv", index=False)
    scan, read = Scan.__call__, []

    def interrupted(self):
        read.append(self.source.stem)
        if len(read) == 5:
            raise KeyboardInterrupt
        return scan(self)

    monkeypatch.setattr(Scan, "__call__", interrupted)
    with pytest.raises(KeyboardInterrupt):
        nightproof.freeze(source, tmp_path / "study", labels="stage", workers=1)
    (source / "a.csv").write_text((source / "a.csv").read_text().replace("N2", "N3"))
    nightproof.freeze(source, tmp_path / "study", labels="stage", workers=1)
    assert "".join(read) == "abcde" + "aefg"
    nightproof.freeze(source, tmp_path / "whole", labels="stage")
    assert (tmp_path / "study/study.json").read_bytes() == (tmp_path / "whole/study.json").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["source", "study", "whole"]


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_recording_that_is_left_out_is_in_no_partition_and_its_nights_are_no_strangers(
    cohort, frozen_once, tmp_path, is_stored
):
    source, gone = frozen_once.path / "cohort" if is_stored else cohort, frozen_once.dataset("test").ids[0]
    study = nightproof.freeze(source, tmp_path / "study", events=cohort / "train_events.csv", leave_out=gone)
    assert study.dataset("all").ids == [id_ for id_ in frozen_once.dataset("all").ids if id_ != gone]
    assert not any("no recording" in note for note in study.summary.notes)
    assert nightproof.verify(study).ok
    with pytest.raises(InputError, match="leave_out"):
        nightproof.freeze(source, tmp_path / "study", events=cohort / "train_events.csv")
