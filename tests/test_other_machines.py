"""What Windows, macOS and network shares do otherwise, by mocks."""

import errno
import os
import subprocess
import sys

import pytest
from builders import contents, moments, write, write_recording

import nightproof
from nightproof import InputError
from nightproof.files.publishing import publish, publishing


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def test_without_hard_links_a_file_is_published_and_nothing_overwritten(tmp_path, monkeypatch):
    def race():
        with publishing(tmp_path / "second") as draft:
            draft.write_text("slow")
            (tmp_path / "second").write_text("fast")

    monkeypatch.setattr(os, "link", failing(errno.EPERM))
    monkeypatch.setattr(os, "fsync", failing(errno.EINVAL))
    publish(tmp_path / "first", b"whole")
    with pytest.raises(InputError, match="already exists"):
        race()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"first": "whole", "second": "fast"}


def test_without_locks_a_file_is_published(tmp_path, monkeypatch):
    monkeypatch.setattr("fcntl.flock", failing(errno.ENOLCK))
    publish(tmp_path / "out", b"whole")
    assert (tmp_path / "out").read_bytes() == b"whole"


def test_a_killed_commands_draft_is_cleared_before_the_work_and_a_live_one_is_not(tmp_path):
    (killed := tmp_path / ".out.0123456789ab.draft").mkdir()
    (killed / "out").write_text("half")
    with publishing(tmp_path / "out", replace=True) as live:
        assert not killed.exists()
        live.write_text("slow")
        publish(tmp_path / "out", b"fast", replace=True)
    assert (tmp_path / "out").read_text() == "slow"


def test_a_cohort_on_another_drive(frozen_once, cohort, tmp_path, monkeypatch):
    def no_way(*_):
        raise ValueError("path is on mount 'Z:', start on mount 'C:'")

    with monkeypatch.context() as patched:
        patched.setattr(os.path, "relpath", no_way)
        nightproof.freeze(frozen_once.path / "cohort", tmp_path / "study", events=cohort / "train_events.csv")
    assert nightproof.verify(tmp_path / "study").ok


def test_without_a_system_zone_database(faults, tmp_path):
    command = sys.executable, "-m", "nightproof", "ingest", faults / "tables/zoned.parquet", "--output", tmp_path / "a"
    subprocess.run(command, env=os.environ | {"PYTHONTZPATH": "", "TZDIR": str(tmp_path)}, check=True)
    nightproof.ingest(faults / "tables/zoned.parquet", tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_ids_that_windows_reserves_name_no_file(tmp_path):
    ids, times = ["CON", "nul", "COM1", *"abcd"], moments("2020-01-01T22:00-05:00", 900)
    (source := tmp_path / "raw").mkdir()
    for tilt, id_ in enumerate(ids):
        write_recording(source / f"{tilt}.csv", times, id_, tilt)
    diary = write(tmp_path / "d.csv", "id,onset,wakeup", *((id_, "2020-01-01 22:10", "23:00") for id_ in ids))
    study = nightproof.freeze(source, tmp_path / "study", events=diary, context=1)
    assert study.score("inactivity", partition="all").metrics.series.keys() == set(ids)
    assert not {path.stem for path in study.path.rglob("*")} & set(ids[:3])
    assert nightproof.verify(study).ok


def test_the_files_that_macos_and_excel_leave_in_a_study_change_nothing(study):
    run = study.score("hdcza")
    for litter in (run.path / "._run.json", run.path.parent / ".DS_Store", study.path / "cohort/._sim000.h5"):
        litter.write_bytes(b"\0")
    assert nightproof.verify(study).ok
    assert list(study.runs("validation")) == ["hdcza"]
