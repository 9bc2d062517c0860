"""A partition as a read-only, lazily loaded sequence of labelled series."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from nightproof.files.hashing import read_checked
from nightproof.sleep import store
from nightproof.sleep.annotations.policy import Reference
from nightproof.sleep.features import five_features, has_five_features
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.ids import stored_path
from nightproof.sleep.targets import Target
from nightproof.study.coverage import Coverage, SeriesAudit
from nightproof.study.labelling import labelled
from nightproof.workers import Workers

T = TypeVar("T")
_OF_SERIES = ("id", "seconds_of_day", "frame_steps")
_OWN = ("labels", "unknown", "features", "targets", "sensor_valid", "eligible", "eligible_contexts")
_SMALL_BYTES = 32_000
_decode_once = lru_cache(maxsize=1_000)(store.decode)
"""For a file as small as a hypnogram, opening HDF5 costs more than scoring a run on it."""


class Example(LabelledSeries, Mapping[str, Any]):
    """One labelled series. As a mapping it gives copies of its arrays, which is what PyTorch's loader collates."""

    @cached_property
    def features(self) -> NDArray[np.float32]:
        """sleepkit's five features for each frame."""
        return five_features(self.series)

    def __eq__(self, other: object) -> bool:
        """A mapping would compare its arrays, whose truth is ambiguous."""
        if not isinstance(other, Example):
            return NotImplemented
        is_same_series = (self.series.id, self.series.clock) == (other.series.id, other.series.clock)
        return is_same_series and self.context == other.context and np.array_equal(self.labels, other.labels)

    def __hash__(self) -> int:
        return hash(self.series.id)

    def __getitem__(self, key: str) -> Any:
        if key not in self._keys:
            raise KeyError(key)
        if key not in _OF_SERIES + _OWN:
            return self.series.channels[key].copy()
        value = getattr(self.series if key in _OF_SERIES else self, key)
        return value if isinstance(value, str) else value.copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def _keys(self) -> tuple[str, ...]:
        own = (key for key in _OWN if key != "features" or has_five_features(self.series))
        return (*_OF_SERIES, *self.series.channels, *own)


@dataclass(frozen=True, eq=False)
class StoredSeries:
    """All that a worker needs to load one audited series."""

    id: str
    path: Path
    subject: SeriesAudit
    target: Target
    labels: str | None
    context: int

    @property
    def nights(self) -> Reference | None:
        """The annotated nights; None where the target is recorded labels."""
        return self.subject.reference if self.target.nightly else None

    def recording(self) -> store.Recording:
        """Read the file once, and refuse it if it has changed."""
        content = read_checked(self.path, self.subject.source_h5_sha256)
        decode = _decode_once if len(content) < _SMALL_BYTES else store.decode
        return decode(content, self.path, self.labels, self.subject.clock)

    def load(self) -> Example:
        """The series with its labels."""
        joined = labelled(self.recording(), self.subject.reference, self.context)
        return Example(joined.series, joined.labels, joined.context, joined.codes)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Sequence[Example]):
    """The series of a partition, in the order of `split.json`. Each is read from disk when it is asked for."""

    entries: Sequence[StoredSeries]
    target: Target
    workers: Workers

    @classmethod
    def of(cls, ids: Sequence[str], cohort: Path, coverage: Coverage, workers: Workers) -> Self:
        """Some series of an audited cohort."""
        entries = [
            StoredSeries(
                id=id_,
                path=stored_path(cohort, id_),
                subject=coverage.subjects[id_],
                target=coverage.target,
                labels=coverage.labels,
                context=coverage.context,
            )
            for id_ in ids
        ]
        return cls(entries, coverage.target, workers)

    @property
    def ids(self) -> list[str]:
        """The id of each series."""
        return [entry.id for entry in self.entries]

    @cached_property
    def eligible_frames(self) -> int:
        """The number of frames that are scored, in all the series."""
        return sum(entry.subject.counts.eligible_frames for entry in self.entries)

    def of_ids(self, ids: Collection[str]) -> "Dataset":
        """Only some of its series."""
        wanted = set(ids)
        return Dataset([entry for entry in self.entries if entry.id in wanted], self.target, self.workers)

    def map(self, work: Callable[[Example], T], title: str = "Reading recordings") -> Iterator[T]:
        """Apply a function to every series on the study's workers, and yield the results in order."""
        return self.workers.map(partial(_apply, work), self.entries, title)

    @overload
    def __getitem__(self, position: int) -> Example: ...
    @overload
    def __getitem__(self, position: slice) -> "Dataset": ...
    def __getitem__(self, position: int | slice) -> "Example | Dataset":
        if isinstance(position, slice):
            return Dataset(self.entries[position], self.target, self.workers)
        return self.entries[position].load()

    def __len__(self) -> int:
        return len(self.entries)

    def __contains__(self, example: object) -> bool:
        if not isinstance(example, Example):
            return False
        return any(entry.id == example.series.id and entry.load() == example for entry in self.entries)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} series, {self.eligible_frames:,} eligible frames>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, (self.entries, self.target, Workers())  # An executor cannot go to a loader's processes.


def _apply(work: Callable[[Example], T], entry: StoredSeries) -> T:
    return work(entry.load())
