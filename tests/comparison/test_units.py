import numpy as np

from nightproof.comparison.results import Scale
from nightproof.comparison.units import People
from nightproof.stats.jackknife import Sums


def test_a_metric_that_rests_on_one_group_is_not_tested():
    def sensitivity(found):
        return Sums(np.array([[found, 10.0]] + [[0, 0]] * 7), np.full(8, 100.0), lambda sums: sums[0] / sums[1])

    metrics = [sensitivity(2), sensitivity(9)]
    test = People(conditions=[], scale=Scale(), span=1, ids=list("abcdefgh"), metrics=metrics, draws=8).test(0, 1)
    assert (test.p_value, test.interval(0.05)) == (1, (-1, 1))
    assert test.reason == "the metric is undefined without one of the groups"
