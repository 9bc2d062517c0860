import numpy as np
import pytest
from builders import labelled_of

from nightproof.sleep.annotations.policy import Reference
from nightproof.sleep.detectors.answers import Answer
from nightproof.sleep.metrics.tallies import tally_of
from nightproof.sleep.spans import as_spans


@pytest.mark.parametrize("reference", [None, Reference(inside=((1002, 3002),))], ids=["recorded", "annotated"])
def test_distances_are_to_the_first_sample_of_either_class(reference):
    labelled = labelled_of(np.repeat([0, 1, 0], [1002, 2000, 998]))
    steps = labelled.series.frame_steps
    answer = Answer(np.zeros(len(steps)), as_spans([]), None)
    minutes = np.minimum(abs(steps - 1002), abs(steps - 3002)) / 12
    expected, _ = np.histogram(minutes, [0, 1, 2, 5, 10, 20, 30, 60, 1000])
    assert tally_of(labelled, reference, answer, "g", everywhere=True).frames.near == tuple(expected)
