"""How people spell a date, a time of day and a UTC offset."""

import re
from collections.abc import Collection
from datetime import date
from functools import lru_cache

from nightproof.errors import InputError, quoted

ORDERS = ("dmy", "mdy", "ymd")
YEARS = range(1900, 2200)
_MONTHS = "january february march april may june july august september october november december"
_OTHER_MONTHS = {
    "ene": 1,
    "gen": 1,
    "févr": 2,
    "fev": 2,
    "mär": 3,
    "mrz": 3,
    "mrt": 3,
    "mars": 3,
    "avr": 4,
    "abr": 4,
    "mai": 5,
    "mei": 5,
    "mag": 5,
    "maj": 5,
    "juin": 6,
    "giu": 6,
    "juil": 7,
    "lug": 7,
    "août": 8,
    "ago": 8,
    "set": 9,
    "okt": 10,
    "ott": 10,
    "out": 10,
    "dez": 12,
    "déc": 12,
    "dic": 12,
}
"""As Windows abbreviates them in other European languages."""
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*")
_CLOCK = re.compile(r"(\d+)(?:[:h.](\d\d)|h)?(?::(\d\d)(?:[.,](\d)\d*)?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_OFFSET = re.compile(r"(?:utc|gmt|z)?(?:([+-])(\d\d?):?([0-5]\d)?)?", re.IGNORECASE)
ZONE_HOURS = {
    "EDT": -4,
    "EST": -5,
    "CDT": -5,
    "MDT": -6,
    "MST": -7,
    "PDT": -7,
    "PST": -8,
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "MEZ": 1,
    "MESZ": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "AEST": 10,
    "AEDT": 11,
}
"""The names that R and `date` write after a time. CST, BST and IST each mean several zones, and are not read."""
_EPOCH = date(1970, 1, 1).toordinal()


def date_order(date_format: str) -> str:
    """The order of day, month and year in a format such as `%d/%m/%Y`, `DD.MM.YYYY` or `dmy`."""
    fields = re.findall("%([dmbByY])", date_format) or re.findall("[dmy]", date_format.lower())
    order = "".join(dict.fromkeys("".join(fields).lower().replace("b", "m")))
    if order not in ORDERS:
        raise InputError(
            f"--date-format must be dmy, mdy, ymd or a format such as %d/%m/%Y; got {quoted(date_format)}."
        )
    return order


@lru_cache(maxsize=4096)
def readings(text: str) -> dict[str, int]:
    """The day since 1970 that a date names, under each order of its fields that fits.

    >>> readings("7-3-2016"), set(readings("2 Jan 1970").values())
    ({'dmy': 16867, 'mdy': 16985}, {1})
    """
    plain = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", _WEEKDAY.sub("", text[:60].lower()))
    plain = re.sub(r"^(\d\d?)([a-z]{3})(\d\d|\d{4})$", r"\1-\2-\3", plain)  # As SAS and Stata write 14MAY2024.
    fields = re.split(r"[-/.,\s]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", plain).strip(". "))
    if len(fields) != 3:
        return {}
    if len(fields[0]) == 4 and fields[0].isdigit():
        spelled = "ymd"
    elif fields[0].isalpha() or fields[1].isalpha():
        spelled = "mdy" if fields[0].isalpha() else "dmy"
    else:
        spelled = ""
    days = {order: _day(dict(zip(spelled or order, fields, strict=True))) for order in ORDERS}
    return {order: day for order, day in days.items() if day is not None}


@lru_cache(maxsize=1 << 15)
def seconds_of_day(text: str) -> int | None:
    """A time of day to the nearest second.

    >>> seconds_of_day("12:30 AM"), seconds_of_day("00:00:04.999"), seconds_of_day("25:00")
    (1800, 5, None)
    """
    if not (match := _CLOCK.fullmatch(text)):
        return None
    hour, minute, second, tenths = (int(field or 0) for field in match.groups()[:4])
    if half := match[5]:
        hour = hour % 12 + 12 * (half in "pP") if hour <= 12 else 99
    seconds = 3600 * hour + 60 * minute + second
    return seconds + (tenths >= 5) if minute < 60 and second < 60 and seconds <= 86_400 else None


def utc_offset(text: str) -> int | None:
    """An offset such as `Z`, `-0400` or `+05:30`, in seconds."""
    match = _OFFSET.fullmatch(text)
    if not match or not text or int(match[2] or 0) > 18:
        return None
    return (3600 * int(match[2] or 0) + 60 * int(match[3] or 0)) * (-1 if match[1] == "-" else 1)


def _day(fields: dict[str, str]) -> int | None:
    named = [number for number, name in enumerate(_MONTHS.split(), 1) if name.startswith(fields["m"])]
    named += [_OTHER_MONTHS[fields["m"]]] if fields["m"] in _OTHER_MONTHS else []
    try:
        year, month = int(fields["y"]), named[0] if named and len(fields["m"]) >= 3 else int(fields["m"])
        if len(fields["y"]) == 2:
            year += 2000 if year < 69 else 1900  # POSIX's rule for two-digit years.
        return date(year, month, int(fields["d"])).toordinal() - _EPOCH if year in YEARS else None
    except (ValueError, OverflowError):
        return None


def day_named(text: str, date_format: str | None, orders: Collection[str], where: object) -> int:
    """The day since 1970 of a file's start. It is read in the user's order, or else in any of these that fits."""
    days = readings(text)
    asked = [date_order(date_format)] if date_format and date_order(date_format) in days else orders
    days = {order: day for order, day in days.items() if order in asked} or days
    if len(set(days.values())) > 1:
        options = " or ".join(f"--date-format {order}" for order in days)
        raise InputError(f"{where}: its start, {quoted(text)}, can be read in two ways. Add {options}.")
    return next(iter(days.values()))
