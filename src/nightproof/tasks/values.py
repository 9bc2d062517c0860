"""Outcomes as Python holds them: mappings, lists, arrays, and pandas's or Polars's series and data frames."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nightproof.errors import InputError, quoted
from nightproof.files.hashing import sha256
from nightproof.tasks.ids import check_ids
from nightproof.tasks.long_table import LongTable
from nightproof.tasks.readers import native
from nightproof.tasks.readers.file import Hints

FORMAT = "python"
BY_ORDER = "it has no ids, so its scores are paired by their order."


class Value(NamedTuple):
    """A value as a `table`, with the hash of its content, and the `name` that a series has."""

    table: LongTable
    sha256: str
    name: str = ""


@dataclass(frozen=True, eq=False)
class Within:
    """One of the conditions in a data frame, as `FILE::NAME` is in a file."""

    frame: Any
    condition: str


def only_shard(source: Any) -> Any:
    """A list of one shard as that shard."""
    return shards[0] if len(shards := shards_of(source)) == 1 else source


def is_path(source: object) -> bool:
    """Whether it is a path, or a list of them."""
    return all(isinstance(shard, str | os.PathLike) for shard in shards_of(source))


def shards_of(source: object) -> Sequence[Any]:
    """The parts of a list of paths, mappings or data frames. Anything else, such as a list of scores, is one part."""
    if not isinstance(source, list | tuple) or _are_records(source):
        return [source]
    are_shards = all(isinstance(each, str | os.PathLike | Mapping) or is_frame(each) for each in source)
    return source if are_shards else [source]


def is_by_position(source: object) -> bool:
    """Whether it is a bare list or array of scores."""
    is_listed = isinstance(source, list | tuple) or (hasattr(source, "__array__") and not is_frame(source))
    return is_listed and not hasattr(source, "iloc") and shards_of(source)[0] is source and not _are_records(source)


def value_of(given: Any, hints: Hints) -> Value:
    """Booleans are 1 and 0, and None and NaN are unscored."""
    given = given.collect() if hasattr(given, "collect") else given
    if isinstance(given, Mapping) and not _are_columns(given):
        return _of_mapping(native.unwrapped(dict(given), hints.manifest), "")
    if isinstance(given, Mapping) or is_frame(given) or _are_records(given):
        return _of_frame(given, hints)
    name = str(getattr(given, "name", None) or "")
    if hasattr(given, "iloc"):
        if not given.index.is_unique or given.index.nlevels > 1:
            return _of_frame(given.to_frame(name or "score"), hints)
        return _of_mapping(dict(zip(given.index.tolist(), given.tolist(), strict=True)), name)
    if not is_by_position(given):
        raise InputError(
            f"outcomes are a path, a mapping, a list, an array or a data frame; got {quoted(repr(given))}."
        )
    scores = given if isinstance(given, list | tuple) else np.asanyarray(given).tolist()
    return _of_mapping(dict(enumerate(scores)), name, where="the list", cautions=[BY_ORDER])


def is_frame(given: object) -> bool:
    """Whether it is a data frame. Merely asking a lazy one for its columns would give a warning."""
    return hasattr(type(given), "columns")


def _are_columns(given: Mapping[Any, Any]) -> bool:
    """Whether it holds a table by its columns. Unlike lists of repeats, one of those has text or is named id."""
    lists = [held for held in given.values() if isinstance(held, list) and held]
    return len(lists) == len(given) > 1 and ("id" in given or any(isinstance(held[0], str) for held in lists))


def _are_records(given: object) -> bool:
    """Whether it is a list of rows. Unlike shards, those all have the same keys, and some text."""
    if not isinstance(given, list | tuple) or len(given) < 2 or not all(isinstance(row, Mapping) for row in given):
        return False
    has_text = any(isinstance(value, str) for value in given[0].values()) or "id" in given[0]
    return has_text and "outcomes" not in given[0] and not given[0].keys().isdisjoint(given[1])


def _of_mapping(
    mapping: Mapping[Any, Any], name: str, *, where: str = "the mapping", cautions: Sequence[str] = ()
) -> Value:
    ids = [str(key) if type(key) is not str and isinstance(key, Integral) else key for key in mapping]
    check_ids(ids, where)
    if len(set(ids)) < len(ids):
        raise InputError("the mapping: an id occurs both as a number and as text. Keep one of them.")
    scores, counts = list(mapping.values()), np.ones(len(ids), np.intp)
    if not set(map(type, scores)) <= {int, float, bool}:
        lists = [native.repeats_in(_plain(held)) or [None] for held in scores]
        counts = np.fromiter(map(len, lists), np.intp)
        scores = [_score(id_, score) for id_, held in zip(ids, lists, strict=True) for score in held]
    try:
        values = np.array(scores, float)
    except OverflowError:
        raise InputError(f"{where}: a score is a huge integer. Give finite numbers.") from None
    table = replace(native.table_of(ids, values, counts, where, FORMAT), cautions=cautions)
    parts = np.split(values, counts.cumsum()[:-1]) if len(values) > len(ids) else values
    content = dict(zip(ids, [part.tolist() for part in parts], strict=True))
    return Value(table, sha256(json.dumps(content, sort_keys=True).encode()), name)


def _plain(held: Any) -> Any:
    if isinstance(held, Mapping):
        return {key: _plain(inner) for key, inner in held.items()}
    return list(held) if isinstance(held, tuple) else held.tolist() if hasattr(held, "tolist") else held


def _score(id_: str, score: Any) -> float:
    if score is None or type(score).__name__ == "NAType":
        return math.nan
    if isinstance(score, str | bytes) or not hasattr(score, "__float__"):
        raise InputError(
            f"the mapping: task {quoted(id_)} has {quoted(score)} for a score. Give a number or a boolean."
        )
    return score  # type: ignore[no-any-return]


def _of_frame(frame: Any, hints: Hints) -> Value:
    import pyarrow as pa  # Only a table pays for PyArrow.

    from nightproof.files.tables.in_memory import InMemoryTable
    from nightproof.tasks.readers.table import long_table, roles_for

    if isinstance(frame, list | tuple):
        columns = {name: [row.get(name) for row in frame] for name in dict.fromkeys(chain(*frame))}
    elif isinstance(frame, Mapping):
        columns = dict(frame)
        if len(set(map(len, columns.values()))) > 1:
            raise InputError("the columns differ in length. Give each a value for every task.")
    else:
        if hasattr(frame, "iloc") and not frame.index.equals(type(frame)(index=range(len(frame))).index):
            frame = frame.reset_index(allow_duplicates=True)
        names = getattr(frame, "column_names", frame.columns)
        if len(set(names)) < len(names):
            raise InputError("the data frame has two columns, or an index and a column, of one name. Rename one.")
        columns = {name: frame[name] for name in names}
    cells = {str(name): _cells(column) for name, column in columns.items()}
    if not cells or not len(next(iter(cells.values()))):
        raise InputError("the data frame has no rows.")
    table = long_table(InMemoryTable(Path("the data frame"), roles_for(hints), cells), may_count_rows=True)
    return Value(table, sha256(repr(pa.table(cells).to_pydict()).encode()))


def _cells(column: Any) -> Any:
    """A column as Arrow's. One of mixed or nested values is read as text, like a CSV file's."""
    import pyarrow as pa

    values = column.to_pylist() if hasattr(column, "to_pylist") else list(column)
    values = [None if type(value).__name__ in ("NAType", "NaTType") else value for value in values]
    with suppress(pa.ArrowException, OverflowError):
        if not pa.types.is_nested((cells := pa.array(values, from_pandas=True)).type):
            return cells
    return pa.array([None if value is None else str(value) for value in values])
