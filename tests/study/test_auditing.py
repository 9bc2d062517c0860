"""The real CMIDSS annotations on series of the real lengths, against sleepkit's own audit and split."""

import csv
import hashlib
from datetime import datetime

import msgspec
import numpy as np
import pytest
from builders import NEW_YORK, flip, series_of

import nightproof
from nightproof.files.evidence import plain_json
from nightproof.protocol.splitting import assign
from nightproof.sleep.annotations import read_nights
from nightproof.sleep.counts import total
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock, Series
from nightproof.sleep.store import Recording
from nightproof.study import auditing
from nightproof.study.labelling import subject_of


def test_cmidss_gives_sleepkits_counts_and_split(shared):
    def rows(name):
        return {row["series_id"]: row for row in csv.DictReader((shared / name).read_text().splitlines())}

    annotations, expected, counts = (
        read_nights(shared / "cmidss/train_events.csv", Reading()).series,
        rows("expected/cmidss_coverage.csv"),
        {},
    )
    for id_, row in rows("cmidss/series.csv").items():
        start = datetime.fromisoformat(row["start"] or "2018-06-01T12:00:00-0400").astimezone(NEW_YORK)
        clock, zeros = (
            Clock(int(start.timestamp()), ((0, int(start.utcoffset().total_seconds())),)),
            np.zeros(int(row["samples"]), "f4"),
        )
        counts[id_] = subject_of(
            Recording(Series(id_, clock, {"enmo": zeros, "anglez": zeros})), "", annotations[id_], 240
        )[0].counts
        assert msgspec.structs.asdict(counts[id_]) == {
            name: int(value) for name, value in list(expected[id_].items())[2:]
        }
    split = assign({id_: id_ for id_ in counts}, 0)
    assert (
        hashlib.sha256(plain_json(split)).hexdigest()
        == "08c2ac221b3212b5589d29f623015994da8c6fd104708879b40bcb4db60306e7"
    )
    test = total(counts[id_] for id_ in split["test"])
    assert (240 * test.complete_contexts, test.eligible_frames) == (3_463_920, 2_059_680)
    assert total(counts[id_] for id_ in split["train"]).feature_windows == 14_857_307


def test_recorded_labels_count_the_runs_of_each_class():
    labels = np.array([0, 1, 0, -1, 0], np.int8)
    counts = subject_of(Recording(series_of(np.zeros(5)), labels), "", None, 1)[0].counts
    assert (counts.sleep_intervals, counts.wake_intervals) == (1, 3)


def test_annotations_that_change_during_the_audit_are_refused(study, tmp_path, monkeypatch):
    events, suited_to = study.path / "annotations.csv", auditing.suited_to
    monkeypatch.setattr(auditing, "suited_to", lambda *given: flip(events) or suited_to(*given))
    with pytest.raises(nightproof.InputError, match=r"annotations\.csv has changed"):
        nightproof.audit(study.path / "cohort", tmp_path / "coverage.json", events=events)
