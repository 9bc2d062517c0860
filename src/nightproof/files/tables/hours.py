"""A shortcut through long columns of timestamps: within an hour, only the four digits of MM:SS change.

Texts of one width lie in one buffer, so every byte of every row can be held against the row before at once.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nightproof.files.tables.table import BATCH_ROWS

_MIN_ROWS, _MAX_WIDTH = 1_000, 64
_SEXAGESIMAL = np.full(1 << 16, -10_000, np.int32)
"""The value of two bytes from "00" to "59". Any others make a sum negative."""
_SEXAGESIMAL[np.frombuffer("".join(f"{number:02}" for number in range(60)).encode(), np.uint16)] = np.arange(60)


class Hours(NamedTuple):
    """The `firsts` are a row of each distinct hour. All rows run, so many `repeats` at a time, in `which` of those."""

    firsts: NDArray[np.intp]
    which: NDArray[np.int32]
    repeats: NDArray[np.intp]
    seconds: NDArray[np.int32]
    """Each row's MM:SS."""


def split_hours(texts: pa.Array) -> Hours | None:
    """Find the rows that are alike outside MM:SS. It is None where the texts do not all have one such layout."""
    n = len(texts)
    if texts.null_count or n < _MIN_ROWS:
        return None
    ends = np.frombuffer(texts.buffers()[1], "i8" if texts.type == pa.large_string() else "i4")[texts.offset :]
    content, width = np.frombuffer(texts.buffers()[2], np.uint8)[ends[0] : ends[n]], int(ends[1] - ends[0])
    clock = re.search(rb":\d\d:\d\d", content[:width].tobytes())
    if not clock or width > _MAX_WIDTH or (np.diff(ends[: n + 1]) != width).any():
        return None
    colon = clock.start()
    changed = content[width:] != content[:-width]
    changed &= _outside_digits(width, colon, max(n, BATCH_ROWS))[: len(changed)]
    following = np.flatnonzero(changed) // width + 1
    heads = np.append(0, following[np.diff(following, prepend=0) > 0])
    minutes, seconds = (np.ndarray(n, np.uint16, content, colon + skip, (width,)) for skip in (1, 4))
    within = 60 * _SEXAGESIMAL.take(minutes) + _SEXAGESIMAL.take(seconds)
    colons = content.reshape(n, width)[heads][:, [colon, colon + 3]] == ord(":")
    if within.min() < 0 or not colons.all():
        return None
    which = pc.binary_replace_slice(texts.take(heads), colon, colon + 6, "").dictionary_encode().indices.to_numpy()
    return Hours(heads[np.unique(which, return_index=True)[1]], which, np.diff(heads, append=n), within)


@lru_cache(maxsize=2)
def _outside_digits(width: int, colon: int, rows: int) -> NDArray[np.bool_]:
    return np.tile(~np.isin(np.arange(width) - colon, (1, 2, 4, 5)), rows)
