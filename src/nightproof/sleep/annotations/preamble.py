"""The start of a hypnogram, where its software wrote that above the rows."""

import re
from typing import NamedTuple

from nightproof.errors import InputError
from nightproof.files.spellings import day_named, readings, seconds_of_day
from nightproof.files.tables import Table
from nightproof.sleep.series import DAY_SECONDS

_DATE = re.compile(r"\d{1,4}[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4}(?![\d:])|[A-Za-z]{3,9} \d\d?,? \d{4}")
_TIME = re.compile(r"(?i)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?")
_START = re.compile(r"(?i)start|begin|d[ée]but|inicio|inizio")
_OF_THE_NIGHT = re.compile(r"(?i)(recording|study|test|psg|aufnahme|mess) ?(date|datum)|^\W*(date|datum|night)")
_OF_ANOTHER_THING = re.compile(r"(?i)birth|geburt|naissance|export|print|report|scor|creat|\bend|ende\b")


class Start(NamedTuple):
    """The day since 1970, and the seconds since its midnight. Either may be unknown."""

    day: int | None = None
    seconds: int | None = None

    def day_of(self, first_row: int) -> int | None:
        """The day of the first row, which has only a time of day. After midnight, a date alone does not tell."""
        if self.day is None:
            return None
        if self.seconds is None:
            return self.day if first_row >= DAY_SECONDS / 2 else None
        return self.day + round((self.seconds - first_row) / DAY_SECONDS)


def start_above(table: Table, date_format: str | None) -> Start:
    """Read lines such as `Recording Date: 14/08/2018` and `Start Time: 22:30:00`."""
    dates: set[str] = set()
    times: set[int | None] = set()
    for line in table.above.splitlines():
        label = re.split(r"\d", line[:200], maxsplit=1)[0]
        if _OF_ANOTHER_THING.search(label) or not (_START.search(label) or _OF_THE_NIGHT.search(label)):
            continue
        dates.update([text for text in _DATE.findall(line[:200]) if readings(text)][:1])
        if _START.search(label) and (time := _TIME.search(line[:200])):
            times.add(seconds_of_day(time[0]))
    days = {_day(text, date_format, table) for text in dates}
    if len(days) > 1 or len(times) > 1:
        raise InputError(f"{table.where}: the lines above its header give several starts. Keep that of the first row.")
    return Start(next(iter(days), None), next(iter(times), None))


def _day(text: str, date_format: str | None, table: Table) -> int:
    orders = ("dmy", "mdy", "ymd") if "-" in text else ("dmy", "mdy")  # Only ISO 8601 puts a short year first.
    return day_named(text, date_format, orders, table.where)
