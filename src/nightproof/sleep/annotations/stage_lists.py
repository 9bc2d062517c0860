"""Hypnograms without a header, as scoring programs write them: notes on the night, and a line for each epoch."""

import re
from pathlib import Path

from nightproof.files.tables import Roles, Table
from nightproof.files.tables.kept import KeptTable
from nightproof.files.text import open_text
from nightproof.sleep.stages import code_of

_LINE = re.compile(
    r"(?i)(?:(?P<epoch>\d+)[\s;,]+)?"
    r"(?:(?P<timestamp>(?:[\d./-]{6,10}[ T])?\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?)[\s;,]+)?"
    r"(?P<stage>-?\d\d?|\?|[^\W\d][\w ?-]{0,20}?)[\s;,]*"
)
_FEWEST_EPOCHS, _MOST_CHARACTERS = 20, 1 << 22


def stage_list(path: Path, roles: Roles) -> Table | None:
    """The lines at the end of a text file that each hold a stage, after the epoch's number or time or neither."""
    with open_text(path) as file:
        text = file.read(_MOST_CHARACTERS)
    lines = [(number, line.strip()) for number, line in enumerate(text.rstrip().splitlines(), 1)]
    if len(text) == _MOST_CHARACTERS or not lines or not (last := _LINE.fullmatch(lines[-1][1])):
        return None
    header = [name for name, cell in last.groupdict().items() if cell]
    matches = [_LINE.fullmatch(line) for _, line in lines]
    first = next(at for at, match in enumerate([*matches, last]) if match and _is_an_epoch(match, header, last))
    rows: list[tuple[int, dict[int, object]]] = []
    for (number, line), match in zip(lines[first:], matches[first:], strict=True):
        # A line of another shape is kept, so that it is refused by its number.
        cells = match.groupdict() if match else {"stage": line}
        if "epoch" not in header and "timestamp" not in header:
            cells["epoch"] = str(len(rows) + 1)
        rows.append((number, {at: cells.get(name) for at, name in enumerate(_with_a_place(header))}))
    if sum(map(bool, matches[first:])) < _FEWEST_EPOCHS:
        return None
    above = "\n".join(line for _, line in lines[:first])
    return KeptTable(path, roles, _with_a_place(header), rows, header_row=0, above=above)


def _is_an_epoch(match: re.Match[str], header: list[str], last: re.Match[str]) -> bool:
    has_its_shape = [name for name, cell in match.groupdict().items() if cell] == header
    return match is last or (has_its_shape and (match["stage"].isdigit() or code_of(match["stage"]) is not None))


def _with_a_place(header: list[str]) -> list[str]:
    return ["epoch", "stage"] if header == ["stage"] else header
