"""Score and time detectors on one real CMIDSS series: python benchmarks/real_series.py SERIES.parquet EVENTS.csv.

`trees` is trained on the series' other nights: its noon-to-noon days are dealt into five folds.
"""

import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from trees_recipe import InMemory

from nightproof.sleep.annotations import read_nights
from nightproof.sleep.detectors.hdcza import Hdcza
from nightproof.sleep.detectors.inactivity import Inactivity
from nightproof.sleep.detectors.trees import Trees
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.metrics.events import EventAP, Precisions, tally_events
from nightproof.sleep.reading import Reading
from nightproof.sleep.sources import scan
from nightproof.study.labelling import labelled
from nightproof.workers import Workers

FOLDS = 5


def trees_on_other_nights(known):
    series = known.series
    fold = series.clock.day_of(np.arange(len(series))) % FOLDS
    probability, events = np.zeros(len(series.frame_steps)), []
    for held_out in range(FOLDS):
        trees = Trees()
        trees.fit(InMemory([LabelledSeries(series, np.where(fold == held_out, -1, known.labels).astype(np.int8), 1)]))
        found = trees.detect(series)
        probability = np.where(fold[series.frame_steps] == held_out, found.probability, probability)
        events += [event for event in found.events if fold[event.step] == held_out]
    return probability, events


def main(source, annotations):
    with tempfile.TemporaryDirectory() as scratch:
        [(id_, scanned)] = scan({source: source.stem}, Path(scratch), Reading(), None, Workers()).items()
        recording = scanned.assemble()
    series = recording.series
    reference = read_nights(annotations, Reading()).series[id_].derive_labels(series.clock, len(series)).reference
    known, answers = labelled(recording, reference, 240), {}
    for name, detector in {"inactivity": Inactivity(), "hdcza": Hdcza()}.items():
        found = detector.detect(series)
        answers[name] = found.probability, found.events
        print(f"{name} takes {min(timeit.repeat(lambda: detector.detect(series), number=1, repeat=5)):.3f} s")  # noqa: B023
    answers["trees"] = trees_on_other_nights(known)
    for name, (probability, events) in answers.items():
        accuracy = ((probability >= 0.5) == known.targets)[known.eligible].mean()
        ap = EventAP(Precisions([[tally_events(reference, events)]], np.ones(1))).value
        print(f"{name}: accuracy {accuracy:.3f} on {known.eligible.sum():,} frames, event AP {ap:.3f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
