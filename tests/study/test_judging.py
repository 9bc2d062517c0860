import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

import nightproof
from nightproof import InputError, compare


@pytest.fixture
def runs(evaluated):
    return evaluated.study.runs("test")


def test_two_runs_are_compared_with_the_person_as_the_unit(evaluated, runs):
    index = pq.read_table(evaluated.study.path / "index/test.parquet", filters=[("context_eligible", "=", True)])
    people, truth = np.array(index["subject"].to_pylist()), index["target"].to_numpy()
    a, b = (
        pq.read_table(runs[name].path / "predictions.parquet")["probability"].to_numpy() >= 0.5
        for name in ("clock", "hdcza")
    )

    def delta(kept):
        return cohen_kappa_score(truth[kept], b[kept]) - cohen_kappa_score(truth[kept], a[kept])

    names, sizes = np.unique(people, return_counts=True)
    error = np.sqrt((len(names) - 1) * np.var([delta(people != name) for name in names]))
    student = 2 * stats.t.sf(abs(delta(people != "")) / error, sizes.sum() ** 2 / (sizes**2).sum() - 1)
    result = compare(runs["clock"], runs["hdcza"], metric="kappa")
    assert (result.delta, result.standard_error) == pytest.approx((delta(people != ""), error))
    assert result.p_value == pytest.approx(max(student, 2 ** (1 - len(set(people[a != b])))))
    assert (result.n_groups, result.mcnemar) == (8, None)
    assert result.fixed[0].id == max(
        (name for name in names if np.ptp(truth[people == name])), key=lambda name: delta(people == name)
    )


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "sensitivity", "specificity", "log_loss", "event_ap"])
def test_any_headline_metric_compares_and_mirrors(runs, metric):
    forward, back = (
        compare(runs["clock"], runs["trees"], metric=metric, boot=99),
        compare(runs["trees"], runs["clock"], metric=metric, boot=99),
    )
    assert forward.delta == pytest.approx(
        runs["trees"].metrics.headline(metric).value - runs["clock"].metrics.headline(metric).value
    )
    assert (back.p_value, back.interval.low, back.bootstrap.low) == pytest.approx(
        (forward.p_value, -forward.interval.high, -forward.bootstrap.high)
    )
    assert forward.verdict in ("b_better", "inconclusive")


def test_comparing_needs_no_recording_and_no_study(runs, tmp_path):
    copies = [shutil.copytree(runs[name].path, tmp_path / name) for name in ("clock", "trees")]
    moved, at_home = compare(*copies), compare(runs["clock"], runs["trees"])
    assert (moved.delta, moved.interval, moved.p_value) == (at_home.delta, at_home.interval, at_home.p_value)
    assert len(moved.cautions) == len(at_home.cautions) + 1  # Their looks are not known.


def test_the_metric_is_the_one_chosen_when_freezing(cohort, tmp_path):
    study = nightproof.freeze(cohort, tmp_path / "s", metric="kappa")
    assert compare(*(study.score(name, partition="test") for name in ("inactivity", "hdcza"))).scale.metric == "kappa"


def test_a_descriptive_run_wins_nothing_and_passes_no_gate(evaluated, runs, tmp_path):
    study = nightproof.Study(shutil.copytree(evaluated.study.path, tmp_path / "s"))
    unknown = study.score(predictions=runs["trees"].path / "predictions.parquet", name="unknown", partition="test")
    assert compare(runs["clock"], runs["trees"], require="better").passed
    for gate in ({"require": "better"}, {"require": "no-worse", "margin": 0.5}):
        result = compare(runs["clock"], unknown, **gate)
        assert (result.verdict, result.passed) == ("descriptive", False)
    assert {pair.verdict for pair in study.report().rankings["test"].pairs if "unknown" in (pair.a, pair.b)} == {
        "descriptive"
    }


def test_runs_that_do_not_pair_are_refused(runs, study):
    for other, options, message in [
        (study.score("inactivity"), {}, "different indexes"),
        (runs["hdcza"], {"metric": "log_loss"}, "has no log_loss"),
        (runs["hdcza"], {"lower_is_better": True}, "is for outcome files"),
        ({"task": 1}, {}, "only with other runs"),
    ]:
        with pytest.raises(InputError, match=message):
            compare(runs["clock"], other, **options)


def test_the_bootstrap_of_runs_is_of_b_minus_a(runs):
    result = compare(runs["clock"], runs["trees"], boot=99)
    assert 0 < result.bootstrap.low < result.delta < result.bootstrap.high


def test_a_descriptive_run_is_not_even_equivalent_to_itself(study):
    run = study.score("clock", partition="all")
    assert compare(run, run, margin=0.9).decision.equivalent is False


def test_people_who_do_not_differ_leave_a_doubt_in_proportion_to_the_metrics_range(runs):
    assert compare(runs["hdcza"], aa=True, metric="kappa").interval.high == pytest.approx(2 * (1 - 0.025 ** (1 / 8)))


def test_a_report_ranks_by_the_frozen_metric_at_five_percent(cohort, tmp_path):
    study = nightproof.freeze(cohort, tmp_path / "s", metric="kappa")
    run, ranking = study.score("inactivity"), study.report().rankings["validation"]
    assert (ranking.conditions[0].value, ranking.alpha) == (run.metrics.frames.kappa.value, 0.05)
