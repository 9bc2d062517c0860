"""Small inputs for the tests."""

import hashlib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

import numpy as np

from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.naming import short_id
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import Clock, Series
from nightproof.sleep.sources import scan
from nightproof.workers import Workers

NEW_YORK = ZoneInfo("America/New_York")


def instant(text):
    """Seconds since 1970 of an ISO time; one without an offset counts as UTC."""
    moment = datetime.fromisoformat(text)
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def moments(start, n, zone=NEW_YORK, every=5):
    """So many aware times from an ISO start."""
    first = datetime.fromisoformat(start).astimezone(UTC)
    return [(first + timedelta(seconds=every * step)).astimezone(zone) for step in range(n)]


def write(path, *lines):
    """Write lines, where a tuple is a comma-separated row."""
    rows = (line if isinstance(line, str) else ",".join(map(str, line)) for line in lines)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")
    return path


def write_recording(path, times, id_="p1", tilt=0):
    """A recording whose ENMO counts its rows, in thousandths. Two with the same `tilt` are copies."""
    rows = ((id_, time, row % 100 / 1000, row % 150 - 75 + tilt) for row, time in enumerate(times))
    return write(path, "series_id,timestamp,enmo,anglez", *rows)


def read_recordings(*files, labels=None, **reading):
    """The checked recordings in some files, by id."""
    with TemporaryDirectory() as scratch:
        named = {file: short_id(file.name) for file in files}
        scanned = scan(named, Path(scratch), Reading(**reading), labels, Workers(1))
        return {id_: series.assemble() for id_, series in scanned.items()}


def series_of(anglez, enmo=None, clock=None):
    """A series that starts at noon, unless it is given a clock."""
    anglez = np.asarray(anglez, np.float32)
    enmo = np.zeros_like(anglez) if enmo is None else np.asarray(enmo, np.float32)
    return Series("s", clock or Clock(43_200), {"enmo": enmo, "anglez": anglez})


def labelled_of(labels, context=1, clock=None):
    """A still series with these labels."""
    return LabelledSeries(series_of(np.zeros(len(labels)), clock=clock), np.asarray(labels, np.int8), context)


def table_of(both=0, a_only=0, b_only=0, neither=0):
    """Two conditions with this 2x2 table."""
    pairs = [(1, 1)] * both + [(1, 0)] * a_only + [(0, 1)] * b_only + [(0, 0)] * neither
    return tuple(scores_of([pair[side] for pair in pairs]) for side in (0, 1))


def scores_of(values):
    """A condition whose tasks sort in the order of these scores."""
    return {f"t{number:05}": value for number, value in enumerate(np.asarray(values).tolist())}


def contents(folder):
    """The hash of every file below a folder, hidden ones included."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def flip(path, position=None):
    """Change one bit of a file; by default in its middle."""
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if position is None else position] ^= 1
    path.write_bytes(content)
