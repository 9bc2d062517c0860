"""How often, and on what share of the tasks, a plan finds the winner of real pairs, beside evalsig and the fixed test.

Give it the folder of real data. `pip install evalsig==0.1.2` adds that peer. The nulls are simulated.
"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from nightproof.stats import paired
from nightproof.stats.gaffke import Differences
from nightproof.stats.sequential import Design

RUNS = 1000


def by_plan(gains):
    design = Design(len(gains), 0.05, None)
    for stop in design.stops:
        if (state := design.decide(Differences.of(gains[: stop.tasks]), stop)) != "continue":
            return state in ("a_better", "b_better"), stop.tasks
    raise AssertionError("the last look always decides")


def by_all(gains):
    return paired.for_tasks(gains, 1).p_value < 0.05, len(gains)


def by_evalsig(gains):
    from evalsig.inference.sequential import sequential_gate

    outcome = sequential_gate(gains, alternative="two-sided")
    return outcome.stopped, outcome.n_pairs


def gains_of(first, second):
    def scores(path):
        held = json.loads(path.read_text())
        held = held.get("outcomes", held)
        return {id_: np.mean(each["resolved"] if isinstance(each, dict) else each) for id_, each in held.items()}

    a, b = scores(first), scores(second)
    return np.array([b[id_] - a[id_] for id_ in a])


def main(data):
    native, swe = data / "outcomes/native", data / "outcomes/swebench"
    opus = swe / "opus-4-5.per_instance_details.json"
    pairs = {
        "cruxeval, 13b to 34b": gains_of(native / "cruxeval_13b.json", native / "cruxeval_34b.json"),
        "SWE-bench, Sonnet to Opus": gains_of(swe / "sonnet-4-5.per_instance_details.json", opus),
        "SWE-bench, GPT-5 mini to Opus": gains_of(swe / "gpt-5-mini.per_instance_details.json", opus),
        "null: binary": np.repeat([-1.0, 0, 1], [75, 350, 75]),
        "null: skewed": (skewed := np.random.default_rng(0).beta(0.3, 3, 500)) - skewed.mean(),
        "null: 3% fail wholly": np.repeat([-0.97, 0.03], [15, 485]),
    }
    methods = [by_all, by_plan, *([by_evalsig] if find_spec("evalsig") else [])]
    print(f"{'a winner is named; share of tasks used':40}", *(f"{method.__name__:>14}" for method in methods))
    for name, gains in pairs.items():
        samples = np.random.default_rng(1).choice(gains, (RUNS, len(gains)))  # Each is a new suite of such tasks.
        figures = (np.mean(list(map(method, samples)), axis=0) for method in methods)
        print(f"{name:40}", *(f"{named:>8.1%} {used / len(gains):5.0%}" for named, used in figures), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
