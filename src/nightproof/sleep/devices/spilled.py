"""Readings that wait in a temporary file, so that a recording of any length takes little memory."""

import tempfile
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Spilled:
    """Stands in for an array shaped [3, n], of which only `[:, start:stop:step]` is ever taken."""

    def __init__(self, dtype: type[np.int16 | np.float32]) -> None:
        self._dtype = dtype
        self._file, self.shape = tempfile.TemporaryFile(), (3, 0)  # noqa: SIM115 (It lasts as long as this does.)
        weakref.finalize(self, self._file.close)

    def append(self, readings: NDArray[Any]) -> None:
        """Add readings shaped [k, 3]."""
        self._file.write(np.ascontiguousarray(readings, self._dtype).data)
        self.shape = 3, self.shape[1] + len(readings)

    def __getitem__(self, key: tuple[slice, slice]) -> NDArray[Any]:
        start, stop, step = key[1].indices(self.shape[1])
        readings = np.empty((max(stop - start, 0), 3), self._dtype)
        self._file.seek(start * 3 * readings.itemsize)
        self._file.readinto(readings.data)
        return readings[::step].T
