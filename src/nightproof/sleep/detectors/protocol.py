"""What a detector is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

from numpy.typing import ArrayLike

from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.series import Series

T = TypeVar("T")


class Event(NamedTuple):
    """An `"onset"` or a `"wakeup"` at a sample. Events with a higher score are matched first."""

    step: int
    event: str
    score: float


@dataclass(frozen=True, eq=False)
class Detection:
    """A detector's answer for one series.

    `probability` is that of class 1, for each of `series.frame_steps`. `periods` are half-open pairs of steps, one
    per night; without them, each night's longest stretch of class 1 serves. Without `events`, they are found where the
    probability steps up or down. `stages` name each frame's stage, such as `"N2"`, and need no probability.
    """

    probability: ArrayLike | None
    events: list[Event] | None = None
    periods: ArrayLike | None = None
    stages: ArrayLike | None = None


class Training(Protocol):
    """The training partition, as `Study.dataset("train")` gives it."""

    @property
    def eligible_frames(self) -> int:
        """The number of eligible frames in all its series."""

    def __len__(self) -> int: ...

    def __getitem__(self, position: int, /) -> LabelledSeries: ...

    def map(self, work: Callable[[LabelledSeries], T], title: str = ...) -> Iterator[T]:
        """Apply a function to every series on the study's workers, and yield the results in order."""


@runtime_checkable
class Detector(Protocol):
    """Anything that turns one series, without its labels, into a probability per frame."""

    def detect(self, series: Series) -> Detection | ArrayLike:
        """Answer for every one of `series.frame_steps`, with a probability or the name of a stage."""


@runtime_checkable
class Trainable(Protocol):
    """A detector that learns from the training partition before it is scored."""

    def fit(self, training: Training) -> object:
        """Learn in place."""
