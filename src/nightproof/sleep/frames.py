"""Frames and contexts: which parts of a labelled series can be scored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nightproof.sleep.series import Series
from nightproof.sleep.stages import NAMES

UNKNOWN = -1


def valid_frames(series: Series) -> NDArray[np.bool_]:
    """Whether all the sensor values of each frame are finite."""
    clock = series.clock
    valid, strides = np.ones(len(series) // clock.stride + 1, bool), np.flatnonzero(~series.present) // clock.stride
    for earlier in range(clock.frame // clock.stride):
        valid[np.maximum(strides - earlier, 0)] = False
    return valid[: frames_in(len(series), clock.frame, clock.stride)]


def frames_in(samples: int, frame: int, stride: int) -> int:
    """How many whole frames so many samples hold."""
    return max((samples - frame) // stride + 1, 0)


@dataclass(frozen=True, eq=False)
class LabelledSeries:
    """A series with a label per sample (1, 0, or -1 for unknown), cut into frames and contexts.

    A context is `context` frames in a row, counted from the start without overlap. The tail belongs to none.
    """

    series: Series
    labels: NDArray[np.int8]
    context: int
    codes: NDArray[np.int8] | None = None
    """The code of each sample's stage, where recorded labels tell stages apart."""

    @property
    def target_codes(self) -> NDArray[np.int8]:
        """The code of each frame's stage."""
        return self.targets if self.codes is None else self.codes[self.series.frame_steps]

    @property
    def stages(self) -> NDArray[np.str_]:
        """The name of each frame's recorded stage, such as `n2`."""
        return NAMES[self.target_codes]

    @property
    def unknown(self) -> NDArray[np.bool_]:
        """Whether each sample has no label."""
        return self.labels < 0

    @cached_property
    def targets(self) -> NDArray[np.int8]:
        """The label of each frame's last sample."""
        return np.ascontiguousarray(self.labels[self.series.clock.frame - 1 :: self.series.clock.stride])

    @cached_property
    def sensor_valid(self) -> NDArray[np.bool_]:
        """Whether all the sensor values of each frame are finite."""
        return valid_frames(self.series)

    @cached_property
    def valid_contexts(self) -> NDArray[np.bool_]:
        """Whether every frame of each context is sensor-valid."""
        return self._throughout(self.sensor_valid)

    @cached_property
    def known_contexts(self) -> NDArray[np.bool_]:
        """Whether every frame of each context has a known target."""
        return self._throughout(self.targets != UNKNOWN)

    @cached_property
    def eligible_contexts(self) -> NDArray[np.bool_]:
        """Whether each context is scored."""
        return self.valid_contexts & self.known_contexts

    @cached_property
    def eligible(self) -> NDArray[np.bool_]:
        """Whether each frame is scored."""
        inside = np.repeat(self.eligible_contexts, self.context)
        return np.append(inside, np.zeros(len(self.targets) - len(inside), bool))

    def _throughout(self, holds: NDArray[np.bool_]) -> NDArray[np.bool_]:
        complete = len(holds) // self.context
        return np.asarray(holds[: complete * self.context].reshape(complete, self.context).all(axis=1))
