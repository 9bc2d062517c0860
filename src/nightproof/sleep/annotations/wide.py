"""Diaries with a row for each person and columns for each night, like GGIR's sleep logs, unfolded to a row a night."""

import re
from collections import defaultdict
from collections.abc import Iterator

from nightproof.errors import InputError
from nightproof.files.tables import Table
from nightproof.files.tables.kept import KeptTable
from nightproof.sleep.annotations.columns import candidates, spaced

NIGHT_NUMBER = "night of the recording"
"""The column that stands in for the date, where a log has none."""
_NUMBER = re.compile(r"\b((d|n|day|night) )?\d+\b")


def unfolded(table: Table) -> Table | None:
    """The same diary with a row for each night, if it has several columns of onsets that differ only by a number."""
    plain = [_NUMBER.sub("", spaced(name)).strip() for name in table.header]
    found = {role: candidates(dict.fromkeys(plain), role) for role in ("onset", "wakeup", "date")}
    if "id" not in table or len(found["onset"]) != 1 or len(found["wakeup"]) != 1 or plain.count(found["onset"][0]) < 2:
        return None
    places: dict[str, list[int]] = defaultdict(list)
    for role, names in found.items():
        places[role] = [at for at, name in enumerate(plain) if name in names[:1]]
    onsets, wakeups, dates = places["onset"], places["wakeup"], places["date"]
    is_by_day = wakeups[0] < onsets[0]  # Each date has that morning's wakeup, and then that evening's onset.
    if len(dates) not in (0, len(onsets), len(wakeups)) or abs(len(wakeups) - len(onsets)) > is_by_day:
        raise InputError(
            f"{table.where}: its nights do not each have a date, an onset and a wakeup. Give a row to each night."
        )
    date_name = NIGHT_NUMBER
    if dates:
        date_name = "night of" if is_by_day else found["date"][0]
    header = [table.matches["id"][0], date_name, found["onset"][0], found["wakeup"][0]]

    def nights() -> Iterator[tuple[int, dict[int, object]]]:
        rows = table.read_every_column()
        columns = dict(zip(table.plain_positions(), map(rows.strings, rows.cells), strict=True))
        ids = columns[table.header.index(header[0])]
        for row, number in enumerate(rows.row_numbers.tolist()):
            for night, (onset, wakeup) in enumerate(zip(onsets, wakeups[is_by_day:], strict=False)):
                if columns[onset][row] or columns[wakeup][row]:
                    date = columns[dates[night]][row] if dates else night + 1
                    yield number, dict(enumerate((ids[row], date, columns[onset][row], columns[wakeup][row])))

    return KeptTable(table.path, table.roles, header, nights(), title=table.title)


def refuse_transposed(table: Table) -> None:
    """Refuse a copy of a paper form, whose questions run down its first column."""
    questions = next(iter(table.read_every_column().cells.values())).drop_null().slice(0, 100).to_pylist()
    if all(candidates(map(str, [table.header[0], *questions]), role) for role in ("onset", "wakeup")):
        raise InputError(
            f"{table.where}: its questions run down the side, and its nights across. "
            "Give a row to each night; in a spreadsheet, copy the table and use Paste Special, Transpose."
        )
