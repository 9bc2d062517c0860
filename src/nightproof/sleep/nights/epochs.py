"""The table of a recording's frames: the state of each, and the detector's own answer."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nightproof.sleep.detectors.base import Probability
from nightproof.sleep.frames import valid_frames
from nightproof.sleep.series import Clock, Series

EPOCHS = pa.schema(
    [("series_id", pa.string()), ("timestamp", pa.string()), ("state", pa.string()), ("probability", pa.float32())]
)
_STATES = ("nonwear", "sleep", "missing", "wake")


def epochs_of(
    series: Series, nonwear: NDArray[np.bool_], asleep: NDArray[np.bool_], probability: Probability
) -> pa.Table:
    """A row for each frame, at the time of its last sample."""
    steps = series.frame_steps
    states = np.select([nonwear[steps], asleep, ~valid_frames(series)], [0, 1, 2], 3)
    columns = (
        pa.repeat(series.id, len(steps)),
        _timestamps(series.clock, steps),
        pa.array(_STATES).take(states),
        probability.astype(np.float32),
    )
    return pa.table(list(columns), schema=EPOCHS)


def _timestamps(clock: Clock, steps: NDArray[np.int64]) -> pa.Array:
    """What `Clock.isoformat` gives for each step."""
    begins = [begin for begin, _ in clock.offsets]
    offsets = pa.array([clock.isoformat(begin)[19:] for begin in begins])
    walls = pc.binary_replace_slice(pa.array(clock.local(steps), pa.timestamp("s")).cast(pa.string()), 10, 11, "T")
    return pc.binary_join_element_wise(walls, offsets.take(np.searchsorted(begins, steps, "right") - 1), "")
