import json
from pathlib import Path

import numpy as np
import pytest

from nightproof.stats.gaffke import Differences
from nightproof.stats.sequential import Design, levels


def ended(design, gains):
    said = ((design.decide(Differences.of(gains[: stop.tasks]), stop), stop) for stop in design.stops)
    return next(each for each in said if each[0] != "continue")


def test_the_published_levels_and_cases():
    published = json.loads((Path(__file__).parents[1] / "fixtures/expected/gaffke.json").read_text())
    for alpha, figures in published["look_levels"].items():
        assert levels(float(alpha)) == pytest.approx(figures, rel=1e-4)
    for case in published["sequential"]:
        gains = np.resize(np.array(case["pattern_repeated"], float), case["total"])
        state, stop = ended(Design(case["total"], 0.05, case["margin"], case["span"]), gains)
        assert (state, stop.tasks) == (case["outcome"], case["tasks_used"]), case["name"]


NULLS = {
    "binary": lambda random: random.choice([-1.0, 0, 1], 200, p=[0.15, 0.7, 0.15]),
    "skewed": lambda random: random.beta(0.3, 3, 200) - 1 / 11,
    "rare failures": lambda random: np.where(random.random(200) < 0.03, -0.97, 0.03),
}


@pytest.mark.parametrize("null", NULLS)
def test_false_claims_stay_within_alpha(null):
    random = np.random.default_rng(0)
    winners = [ended(Design(200, 0.05, None), NULLS[null](random))[0] for _ in range(400)]
    assert np.isin(winners, ["a_better", "b_better"]).mean() <= 0.05
    passes = [ended(Design(200, 0.05, 0.02, 1.02), NULLS[null](random) - 0.02)[0] for _ in range(200)]
    assert passes.count("no_worse") <= 10
