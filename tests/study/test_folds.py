import json
import threading

import numpy as np
import pandas as pd
import pytest
from builders import contents

import nightproof
from nightproof import InputError
from nightproof.comparison.results import Condition, Scale
from nightproof.comparison.units import People
from nightproof.protocol.splitting import folds_of
from nightproof.stats.jackknife import mean_of


class Memoriser:
    """Perfect on any series that it was fitted on, and a coin on any other."""

    def __init__(self):
        self.known = {}

    def fit(self, training):
        self.known |= {example.series.id: example.targets == 1 for example in training}

    def detect(self, series):
        coin = np.random.default_rng(list(series.id.encode())).random(len(series.frame_steps))
        return self.known.get(series.id, coin)


def test_a_detector_that_memorises_scores_at_chance_in_the_folds(study):
    detector = Memoriser()
    in_folds = study.score(detector, partition="folds")
    assert (in_folds.exposure, in_folds.metrics.n_series, detector.known) == ("held_out", 12, {})
    assert in_folds.metrics.frames.kappa.value == pytest.approx(0, abs=0.02)
    assert study.score(detector, partition="train").metrics.frames.kappa.value == 1
    assert (study.path / "index/folds.parquet").is_file()
    assert nightproof.verify(study).ok


def test_a_detector_that_was_fitted_before_cannot_carry_that_into_the_folds(study):
    study.score(used := Memoriser())
    with pytest.raises(InputError, match="Give the folds a new one"):
        study.score(used, partition="folds")


def test_run_leaves_out_the_learners_where_a_fold_would_train_on_one_class(tmp_path):
    report = nightproof.run(nightproof.simulate(tmp_path / "raw", people=8, nights=2), tmp_path / "study", folds=2)
    assert (sorted(report.study.runs("folds")), len(report.study.runs("test"))) == (["hdcza", "inactivity"], 4)


def test_a_detector_that_cannot_be_copied_is_told_what_to_do(study):
    detector = Memoriser()
    detector.lock = threading.Lock()
    with pytest.raises(InputError, match=r"Study\.folds"):
        study.score(detector, partition="folds")


def test_ichi14s_first_fold_is_the_stated_one(shared):
    groups = json.loads((shared / "ichi14/groups.json").read_text())
    assert {groups[id_] for id_ in folds_of(groups, 0, 10)[0].score} == {"p034", "p047", "p15", "p005", "p028"}


def test_everyone_is_scored_once_and_never_beside_their_own_person():
    groups = {f"s{number}": f"p{number % 7}" for number in range(20)}
    folds = folds_of(groups, 3, 10)
    assert (len(folds), sorted(id_ for fold in folds for id_ in fold.score)) == (7, sorted(groups))
    for fit_on, score in folds:
        assert {groups[id_] for id_ in fit_on} == set(groups.values()) - {groups[id_] for id_ in score}


def test_a_small_study_leads_with_folds_and_a_larger_one_is_offered_them(evaluated, tmp_path):
    report = nightproof.run(nightproof.simulate(tmp_path / "few", people=7, nights=2), tmp_path / "study")
    assert (report.study.summary.lead, list(report.rankings)) == ("folds", ["folds", "test"])
    assert "flatters" in str(report)
    assert (evaluated.study.summary.lead, "--partition folds" in str(evaluated.study)) == ("test", True)


def test_asking_for_folds_changes_only_the_protocol(evaluated, tmp_path):
    asked = nightproof.freeze(evaluated.study.path.parent, tmp_path / "study", folds=5)
    assert (asked.summary.lead, len(asked.folds())) == ("folds", 5)
    before, after = contents(evaluated.study.path / "frozen"), contents(asked.path / "frozen")
    assert {name for name in before if before[name] != after[name]} == {"protocol.json"}
    assert nightproof.verify(asked).ok


@pytest.mark.slow
def test_trees_beats_inactivity_on_all_43_people_of_ichi14(shared, tmp_path):
    report = nightproof.run(
        shared / "ichi14/series.parquet", tmp_path / "s", labels="asleep", groups=shared / "ichi14/groups.json"
    )
    pair = report.rankings["folds"].pairs[0]
    assert (pair.b, pair.a, pair.verdict, report.rankings["folds"].n_tasks) == ("trees", "inactivity", "b_better", 43)
    kappas = [report.study.runs("folds")[name].metrics.frames.kappa.value for name in ("trees", "inactivity")]
    assert kappas == pytest.approx([0.46, 0.33], abs=0.02)


def test_probabilities_get_an_event_ap_and_may_be_declared_out_of_fold(study, tmp_path):
    rows = [
        pd.DataFrame({"id": each.series.id, "step": each.series.frame_steps, "probability": 1.0 * (each.targets == 1)})
        for each in study.dataset("folds")
    ]
    pd.concat(rows).to_parquet(tmp_path / "p.parquet")
    run = study.score(predictions=tmp_path / "p.parquet", name="cv", partition="folds", trained_on="out-of-fold")
    assert (run.exposure, run.metrics.events.ap.value > 0.99) == ("held_out", True)
    ranking = study.report(metric="event_ap").rankings["folds"]
    assert ranking.scale.metric == "event_ap"
    assert "This is not the metric that was frozen, which is macro-F1." in ranking.notes


def people_with(totals, **more):
    conditions = [Condition(name, "run", ()) for name in "ab"]
    metrics = [mean_of(each, np.ones(len(each))) for each in totals]
    ids = list(map(str, range(len(totals[0]))))
    return People(conditions=conditions, scale=Scale(), span=1, ids=ids, metrics=metrics, draws=1, **more)


def test_two_equal_learners_are_told_apart_at_most_about_one_time_in_twenty():
    """Each is a nearest-mean classifier on its own features, which are equally good. The data is simulated."""
    rng, wins, fold = np.random.default_rng(0), [], np.arange(40) % 10
    for _ in range(400):
        truth, accuracies = rng.random((40, 30)) < 0.5, np.empty((2, 40))
        for learner in range(2):
            features = rng.normal(size=(40, 30, 8)) + rng.normal(size=(40, 1, 8)) + 0.3 * truth[..., None]
            for held in range(10):
                inside, outside = (features[fold != held][truth[fold != held] == side].mean(axis=0) for side in (1, 0))
                said = (features[fold == held] - (inside + outside) / 2) @ (inside - outside) > 0
                accuracies[learner, fold == held] = (said == truth[fold == held]).mean(axis=1)
        tests = [people_with(accuracies, out_of_fold=frozenset(both)).test(0, 1) for both in ((0, 1), (0,))]
        assert tests[0].spread.standard_error == pytest.approx(2**0.5 * tests[1].spread.standard_error)
        wins.append(tests[0].p_value < 0.05)
    assert np.mean(wins) <= 0.05
