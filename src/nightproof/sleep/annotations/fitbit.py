"""The sleep logs of Fitbit's Web API and of its account export, as a table of bouts."""

from pathlib import Path

import msgspec

from nightproof.files.packing import read_bytes
from nightproof.files.tables import Roles, Table
from nightproof.files.tables.kept import KeptTable

_MOST_BYTES = 1 << 26


class _Bout(msgspec.Struct, rename="camel"):
    date_time: str
    level: str
    seconds: int


class _Levels(msgspec.Struct, rename="camel"):
    """Wakings of up to three minutes are kept apart, and lie within the other bouts."""

    data: list[_Bout]
    short_data: list[_Bout] = []


class _Log(msgspec.Struct):
    levels: _Levels


class _Answer(msgspec.Struct):
    sleep: list[_Log]


def fitbit_stages(path: Path, roles: Roles) -> Table | None:
    """The bouts of every log in a JSON file, if it is Fitbit's."""
    try:
        found = msgspec.json.decode(read_bytes(path, _MOST_BYTES), type=list[_Log] | _Answer)
    except (msgspec.DecodeError, RecursionError):
        return None
    logs = found.sleep if isinstance(found, _Answer) else found
    bouts = [bout for log in logs for bout in (*log.levels.data, *log.levels.short_data)]
    rows = ((number, dict(enumerate(msgspec.structs.astuple(bout)))) for number, bout in enumerate(bouts, 1))
    return KeptTable(path, roles, ["dateTime", "level", "seconds"], rows)
