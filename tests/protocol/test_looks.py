import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from builders import table_of

import nightproof
from nightproof import InputError
from nightproof.comparison.levels import in_a_pair
from nightproof.comparison.results import Condition
from nightproof.stats.paired import for_passes

BASELINE, BETTER = table_of(330, 23, 42, 105)
"""On these 500 tasks p is 0.0248: under alpha and alpha / 2, and over alpha / 6."""


@pytest.fixture
def compare(tmp_path):
    nightproof.split(manifest=list(BASELINE), output=tmp_path / "frozen", shares=(0, 0, 100))
    return lambda a, b, **options: nightproof.compare(a, b, frozen=tmp_path / "frozen", partition="test", **options)


def tweaked(number):
    return BASELINE | {f"t{number:05}": 0}


@pytest.mark.parametrize(
    ("earlier", "level", "verdict"), [(0, 0.05, "b_better"), (1, 0.025, "b_better"), (2, 0.05 / 6, "inconclusive")]
)
def test_each_later_look_has_less_of_alpha(compare, earlier, level, verdict):
    for number in range(earlier):
        compare(BASELINE, tweaked(number))
    result = compare(BASELINE, BETTER, require="better")
    assert (result.look, result.level, result.verdict) == (earlier + 1, pytest.approx(level), verdict)
    assert result.passed == (result.interval.low > 0) == (verdict == "b_better")
    assert f"look {earlier + 1} at the frozen test" in str(result)


def test_repeating_and_swapping_sides_are_free_and_gain_nothing(compare, tmp_path):
    for candidate in (tweaked(0), tweaked(1), BETTER):
        first = compare(BASELINE, candidate)
    assert compare(BASELINE, dict(reversed(BETTER.items()))).interval == first.interval
    assert (compare(BETTER, BASELINE).look, compare(BETTER, BASELINE).verdict) == (3, "inconclusive")
    assert len(list((tmp_path / "frozen/looks").iterdir())) == 3


def test_after_five_looks_nothing_is_better_but_the_other_gates_never_wear_out(compare):
    for number in range(5):
        compare(BETTER, tweaked(number))
    perfect = compare(BETTER, dict.fromkeys(BETTER, 1), require="better")
    assert (perfect.look, perfect.verdict, perfect.passed) == (6, "inconclusive", False)
    assert "freeze a fresh test" in str(perfect)
    assert compare(BETTER, dict.fromkeys(BETTER, 1), require="no-worse", margin=0.01)
    harm = compare(BETTER, BASELINE, fail_if="worse")
    assert (harm.look, harm.verdict, harm.passed) == (7, "a_better", False)
    assert compare(dict.fromkeys(BETTER, 1), tweaked(6)).verdict == "inconclusive"  # Nor is it better as A.


def test_candidates_first_seen_together_share_their_look(compare, tmp_path):
    ranking = nightproof.rank(BASELINE, tweaked(0), tweaked(1), BETTER, frozen=tmp_path / "frozen", partition="test")
    picked = compare(BASELINE, BETTER)
    assert (ranking.look, picked.look, picked.level, picked.verdict) == (1, 1, pytest.approx(0.05 / 3), "inconclusive")


def test_a_pair_of_candidates_is_one_of_all_the_pairs_that_their_look_had(compare, tmp_path):
    frozen = {"frozen": tmp_path / "frozen", "partition": "test"}
    nightproof.rank(BASELINE, tweaked(0), tweaked(1), tweaked(2), BETTER, **frozen)
    assert compare(tweaked(0), BETTER).level == pytest.approx(0.05 / 6)
    assert nightproof.rank(tweaked(0), BETTER, **frozen).pairs[0].verdict == "inconclusive"


def test_runs_whose_records_are_gone_are_not_counted_afresh(study):
    runs = [study.score(Below(level), partition="test", trained_on="none") for level in (0.01, 0.02)]
    shutil.rmtree(study.path / "looks")
    with pytest.raises(InputError, match="has no record"):
        nightproof.compare(*runs)


def test_validation_is_free_and_shares_may_be_chosen(cli, tmp_path):
    (tmp_path / "ids.json").write_text(json.dumps(list(BASELINE)))
    split = cli(
        "split", "--manifest", tmp_path / "ids.json", "--shares", "20,30,50", "--output", tmp_path / "f", "--json"
    )
    assert [part["subjects"] for part in json.loads(split.stdout)["partitions"].values()] == [100, 150, 250]
    assert nightproof.compare(BASELINE, BETTER, frozen=tmp_path / "f").look is None
    assert not (tmp_path / "f/looks").exists()
    with pytest.raises(InputError, match="add up to 100"):
        nightproof.split(manifest=list(BASELINE), output=tmp_path / "g", shares="50,50,50")


def test_commands_at_once_each_get_a_look_of_their_own(compare, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        looks = sorted(pool.map(lambda number: compare(BASELINE, tweaked(number)).look, range(8)))
    assert looks == list(range(1, 9))
    assert nightproof.verify(tmp_path / "frozen").looks == 8


def test_where_nothing_can_be_recorded_the_answer_says_so(compare, monkeypatch):
    def read_only(path, *_, **__):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))

    compare(BASELINE, tweaked(0))
    monkeypatch.setattr(os, "mkdir", read_only)
    result = compare(BASELINE, BETTER)
    assert (result.look, result.verdict) == (2, "b_better")
    assert "could not be recorded" in result.cautions[0]


def test_a_deleted_record_is_named_and_stops_further_looks(compare, tmp_path):
    for number in range(2):
        compare(BASELINE, tweaked(number))
    (tmp_path / "frozen/looks/000001.json").unlink()
    assert "000001.json is missing" in nightproof.verify(tmp_path / "frozen").problems[0]
    with pytest.raises(InputError, match="is missing"):
        compare(BASELINE, BETTER)


class Below:
    def __init__(self, enmo):
        self.name, self.enmo = f"below{round(1000 * enmo)}", enmo

    def detect(self, series):
        return series.enmo[series.frame_steps] < self.enmo


def test_a_study_records_every_run_on_its_test_people(study):
    looks = [
        study.score(detector, partition=partition, trained_on=None if isinstance(detector, str) else "none").look
        for detector, partition in [
            ("hdcza", "test"),
            (Below(0.01), "validation"),
            (Below(0.01), "test"),
            (Below(0.01), "folds"),
            (Below(0.02), "test"),
        ]
    ]
    assert looks == [None, None, 1, 2, 3]
    assert study.score(Below(0.01), name="again", partition="test").look == 1
    assert [look["look"] for look in study.report().to_dict()["looks"]] == [1, 2, 3]
    assert nightproof.verify(study).last_record_sha256 in str(nightproof.verify(study))
    for name in ("below20", "hdcza"):
        shutil.rmtree(study.path / "runs/test" / name)
    assert ["deleted" in problem for problem in nightproof.verify(study).problems] == [True, True]


def test_a_run_that_was_cut_short_after_its_record_is_finished_by_the_same_command(study):
    shutil.rmtree(study.score(Below(0.01), partition="test").path)
    assert study.score(Below(0.01), partition="test").look == 1
    assert nightproof.verify(study).looks == 1
    assert nightproof.verify(study).ok


@pytest.mark.parametrize("together", [False, True])
def test_the_best_of_30_equal_candidates_wins_at_most_one_time_in_twenty(together):
    rng, baseline, wins = np.random.default_rng(1), Condition("a", "native", ()), 0
    for _ in range(600):
        scores = 1.0 * (rng.random((31, 300)) < rng.beta(0.5, 0.5, 300))
        for number, each in enumerate(scores[1:] - scores[0], 1):
            look, seen_with = (1, 30) if together else (number, 1)
            allowed = in_a_pair(baseline, Condition("b", "native", (), look=look, seen_with=seen_with), b_leads=True)
            if each.sum() > 0 and allowed.may_claim and for_passes(each < 0, each > 0).p_value < 0.05 * allowed.share:
                wins += 1
                break
    assert wins / 600 <= 0.05
