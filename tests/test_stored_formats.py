"""A tiny simulated study and a bundle, as the first release wrote them. Every later release must open both."""

import json
import re
import shutil
from pathlib import Path

import h5py
import pyarrow.parquet as pq
import pytest

import nightproof
from nightproof.files.hashing import UNSEALED, sealed
from nightproof.sleep.metrics.tallies import Tallies

V1 = Path(__file__).parent / "fixtures/v1"


@pytest.fixture
def old(tmp_path):
    return nightproof.Study(shutil.copytree(V1 / "study", tmp_path / "study"))


def test_a_first_release_study_verifies_compares_and_takes_new_runs(old):
    assert nightproof.verify(old).problems == ()
    stored = {name: json.loads((run.path / "metrics.json").read_text()) for name, run in old.runs("test").items()}
    expected = stored["trees"]["frames"]["macro_f1"]["value"] - stored["inactivity"]["frames"]["macro_f1"]["value"]
    assert nightproof.compare(*old.runs("test").values()).delta == pytest.approx(expected)
    assert (
        old.score("inactivity", name="again", partition="test").metrics.series
        == old.runs("test")["inactivity"].metrics.series
    )
    assert list(old.report().rankings) == ["test", "all"]


def test_a_first_release_study_has_folds_too(old):
    run = old.score("clock", partition="folds")
    assert (run.exposure, set(run.metrics.series)) == ("held_out", set(old.dataset("all").ids))
    assert nightproof.verify(old).ok


def test_what_the_first_release_called_wake_after_sleep_onset_is_wake_within_sleep(old):
    stored = json.loads((old.path / "runs/test/trees/metrics.json").read_text())
    for tally in stored["series"].values():
        tally["agreement"]["pairs"] = {"wake_after_sleep_onset": [[10, 14]]}
    content = sealed(json.dumps(stored | {"self_sha256": UNSEALED}, indent=2).encode() + b"\n")
    agreement = Tallies.decode(content, "metrics.json").pooled().agreement
    assert (agreement.wake_within_sleep.bias.value, agreement.wake_after_sleep_onset) == (4, None)


def test_a_first_release_bundle_finds_the_periods_that_its_run_did(old, tmp_path):
    assert nightproof.verify(V1 / "trees.zip").ok
    nights = nightproof.detect(old.path / "cohort", tmp_path / "nights.csv", bundle=V1 / "trees.zip").nights
    stored = pq.read_table(old.path / "runs/test/trees/periods.parquet").to_pydict()
    expected = set(zip(*stored.values(), strict=True))
    assert len(expected) == 2
    assert expected <= {(night.series_id, night.onset_step, night.wakeup_step) for night in nights}


def test_every_file_that_is_written_today_names_its_format(evaluated):
    def schema(path):
        if path.suffix == ".h5":
            with h5py.File(path) as file:
                return file["header"][()]
        return pq.read_metadata(path).metadata[b"schema"] if path.suffix == ".parquet" else path.read_bytes()

    spoken_for = {"annotations.csv", "model.txt", "split.json", "groups.json", "sources.json"}
    for path in evaluated.study.path.rglob("*.*"):
        assert path.name in spoken_for or re.search(rb'(^|"schema": ?")nightproof\.\w+/v\d', schema(path)), path


V2 = V1.with_name("v2")


def test_a_second_release_study_and_its_bundle_open_with_their_looks_and_subgroups(tmp_path):
    study = nightproof.Study(shutil.copytree(V2 / "study", tmp_path / "study"))
    assert (nightproof.verify(study).problems, nightproof.verify(V2 / "clock.zip").ok) == ((), True)
    runs = study.runs("all")
    stored = json.loads((runs["ring"].path / "metrics.json").read_text())["stages"]["kappa"]["value"]
    result = nightproof.compare(runs["watch"], runs["ring"], metric="stage_kappa", by="site")
    assert (result.rate_b, result.look, [cell.name for cell in result.slices]) == (pytest.approx(stored), 2, ["x", "y"])
    assert "folds" in study.report().rankings


def test_a_second_release_trial_gives_its_answer_without_a_call(tmp_path):
    folder = shutil.copytree(V2 / "trial", tmp_path / "trial")
    result = nightproof.trial(range(40), pytest.fail, pytest.fail, output=folder)
    assert (result.verdict, result.stopping.tasks_used) == ("b_better", 12)
