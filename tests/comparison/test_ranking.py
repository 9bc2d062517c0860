import numpy as np
import pytest
from builders import scores_of
from scipy import stats
from statsmodels.stats.multitest import multipletests

from nightproof import InputError, compare, rank

RATES = {"a": 0.40, "b": 0.50, "c": 0.53, "d": 0.60, "e": 0.75}
CONDITIONS = {name: scores_of(np.random.default_rng(ord(name)).binomial(1, rate, 300)) for name, rate in RATES.items()}


def test_pairs_are_comparisons_with_holms_adjustment():
    result = rank(CONDITIONS, alpha=0.1)
    raw = [compare(CONDITIONS[pair.a], CONDITIONS[pair.b], boot=1).p_value for pair in result.pairs]
    rejected, adjusted, *_ = multipletests(raw, 0.1, method="holm")
    assert [pair.p_adjusted for pair in result.pairs] == pytest.approx(adjusted)
    assert (
        [pair.verdict == "b_better" for pair in result.pairs]
        == [pair.interval.low > 0 for pair in result.pairs]
        == list(rejected)
    )
    assert 0 < rejected.sum() < (np.array(raw) < 0.1).sum()
    for pair in result.pairs:
        assert (pair.a in next(place for place in result.conditions if place.name == pair.b).tied_with) == (
            pair.verdict == "inconclusive"
        )


def test_conditions_are_ordered_with_exact_intervals_of_their_own():
    places = rank(CONDITIONS).conditions
    assert [place.value for place in places] == sorted(
        (np.mean(list(scores.values())) for scores in CONDITIONS.values()), reverse=True
    )
    assert (places[0].low, places[0].high) == pytest.approx(
        tuple(stats.binomtest(round(300 * places[0].value), 300).proportion_ci())
    )
    assert rank(CONDITIONS, lower_is_better=True).conditions[0].name == places[-1].name


def test_equal_scores_share_a_rank():
    assert [place.rank for place in rank(CONDITIONS["e"], CONDITIONS["a"], CONDITIONS["e"]).conditions] == [1, 1, 3]


@pytest.mark.parametrize("count", [1, 101])
def test_too_few_or_too_many_conditions_are_refused(count):
    with pytest.raises(InputError, match="2 to 100"):
        rank([CONDITIONS["a"]] * count)


def test_too_few_units_for_so_many_pairs_are_said_to_be():
    def reason(tasks, conditions):
        return rank([scores_of([1] * tasks)] * conditions).reason

    assert (reason(7, 3), reason(8, 4)) == (None, None)
    assert reason(7, 4).startswith("No verdict is possible on 7 tasks: this many pairs need at least 8. One pair")


def test_a_graded_conditions_own_interval_is_students_at_the_level_of_alpha():
    scores = np.random.default_rng(0).uniform(0.4, 0.9, 30)
    best = rank(scores_of(scores), scores_of(scores / 2), alpha=0.2, allow_graded=True).conditions[0]
    assert (best.low, best.high) == pytest.approx(tuple(stats.ttest_1samp(scores, 0).confidence_interval(0.8)))


def test_an_adjusted_p_equal_to_alpha_makes_no_winner():
    result = rank(scores_of([0] * 6), scores_of([1] * 6), alpha=0.03125)
    assert (result.pairs[0].p_adjusted, result.pairs[0].verdict) == (0.03125, "inconclusive")
    assert result.reason == "No verdict is possible on 6 tasks: this many pairs need at least 7."
