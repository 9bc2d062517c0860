"""Measure the kappa of `trees` and `inactivity` on ICHI14.

    python benchmarks/trees_recipe.py FOLDER {folds,seeds}

FOLDER holds series.parquet and groups.json. `folds` cross-validates within seed 0's training people, and is the only
figure to tune on. `seeds` scores the test partitions of seeds 0 to 23.
"""

import argparse
import json
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sklearn.metrics import cohen_kappa_score

from nightproof.protocol.splitting import assign
from nightproof.sleep.detectors.inactivity import Inactivity
from nightproof.sleep.detectors.trees import Trees
from nightproof.sleep.frames import UNKNOWN, LabelledSeries
from nightproof.sleep.series import Clock, Series

FOLDS, REPEATS = 5, 4


class InMemory(list):
    @property
    def eligible_frames(self):
        return sum(int(night.eligible.sum()) for night in self)

    def map(self, work, title=""):
        return map(work, self)


def read_night(table, id_):
    rows = table.filter(pc.field("series_id") == id_).sort_by("step")
    clock = Clock(int(datetime.fromisoformat(rows["timestamp"][0].as_py()).timestamp()))
    labels = np.nan_to_num(rows["asleep"].to_numpy(), nan=UNKNOWN).astype(np.int8)
    return LabelledSeries(
        Series(id_, clock, {name: rows[name].to_numpy() for name in ("enmo", "anglez")}), labels, context=1
    )


def kappas(nights, splits):
    """The kappa of `trees` and of `inactivity`, pooled over pairs of training and held-out ids."""
    columns = []
    for train, held_out in splits:
        trees = Trees()
        trees.fit(InMemory(nights[id_] for id_ in train))
        for night in map(nights.get, held_out):
            answers = [detector.detect(night.series).probability >= 0.5 for detector in (trees, Inactivity())]
            columns.append(np.array([night.targets, *answers])[:, night.eligible])
    reference, *observed = np.hstack(columns)
    return [cohen_kappa_score(reference, classes) for classes in observed]


def folds(groups, repeat):
    ids = assign(groups, 0)["train"]
    people = sorted({groups[id_] for id_ in ids})
    fold_of = dict(zip(people, np.random.default_rng(repeat).permutation(len(people)) % FOLDS, strict=True))
    for fold in range(FOLDS):
        held_out = [id_ for id_ in ids if fold_of[groups[id_]] == fold]
        yield [id_ for id_ in ids if id_ not in held_out], held_out


def show(title, pairs):
    trees, inactivity = np.array(pairs).T
    gain = trees - inactivity
    print(
        f"{title}: trees {trees.mean():.3f}, inactivity {inactivity.mean():.3f}, "
        f"gain {gain.mean():.3f} ({gain.min():.3f} to {gain.max():.3f})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("figure", choices=["folds", "seeds"])
    arguments = parser.parse_args()
    groups = json.loads((arguments.folder / "groups.json").read_text())
    table = pq.read_table(arguments.folder / "series.parquet")
    nights = {id_: read_night(table, id_) for id_ in groups}
    if arguments.figure == "folds":
        show("cross-validation", [kappas(nights, folds(groups, repeat)) for repeat in range(REPEATS)])
        return
    for first in (0, 12):
        splits = [assign(groups, seed) for seed in range(first, first + 12)]
        show(f"seeds {first} to {first + 11}", [kappas(nights, [(split["train"], split["test"])]) for split in splits])


if __name__ == "__main__":
    main()
