"""ActiGraph's .agd: an SQLite database, whose times are ticks of 100 ns since year 1 on the local clock."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from nightproof.errors import InputError
from nightproof.sleep.actigraphs.actilife import by_the_minute
from nightproof.sleep.actigraphs.export import Export, check_epochs

_TICKS_A_SECOND, _SECONDS_UNTIL_1970 = 10**7, 62_135_596_800
_SENSORS = ("axis1", "axis2", "axis3", "steps", "lux", "hr")


def read_agd(path: Path, _date_format: str | None) -> Export:
    """Only the table of epochs is read. That of settings has the subject's name and birth date."""
    try:
        # An immutable file needs no lock, which a network share may not give, and gets no journal beside it.
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
            if database.execute("SELECT type FROM sqlite_master WHERE name = 'data'").fetchall() != [("table",)]:
                raise sqlite3.DatabaseError("it has no table of epochs")
            held = {name.lower() for _, name, *_ in database.execute("PRAGMA table_info(data)")}
            names = [name for name in _SENSORS if name in held or name == "axis1"]
            query = f"SELECT dataTimestamp / {_TICKS_A_SECOND}, {', '.join(names)} FROM data ORDER BY dataTimestamp"
            (epochs,) = database.execute("SELECT count(*) FROM data").fetchone()
            check_epochs(epochs, path)
            rows = np.fromiter(database.execute(query), np.dtype((float, (1 + len(names),))), epochs)
    except InputError:
        raise
    except (sqlite3.Error, ValueError) as error:
        raise InputError(f"{path}: this is not a whole .agd file ({error}). Export it again from ActiLife.") from None
    if not len(rows) or not np.isfinite(rows[:, 0]).all():
        raise InputError(f"{path}: it has no epochs, or one without a time. Export it again from ActiLife.")
    wall = rows[:, 0].astype(np.int64) - _SECONDS_UNTIL_1970
    return by_the_minute(path, wall, dict(zip(names, rows.T[1:], strict=True)), "ActiLife's database")
