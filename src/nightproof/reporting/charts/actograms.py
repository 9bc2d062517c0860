"""The actogram of one series: its movement over the reference, and a lane for each run."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nightproof.reporting.charts.axes import clock
from nightproof.reporting.charts.model import Axis, Key, Mark, Plane, mark
from nightproof.reporting.charts.runs import label_of, tones_of
from nightproof.sleep.frames import UNKNOWN
from nightproof.sleep.series import DAY_SECONDS
from nightproof.sleep.spans import runs_of
from nightproof.sleep.targets import Target
from nightproof.study.overview import CELLS, Timetable
from nightproof.study.runs import StoredRun

_FULL_DEGREES = 40
_REACH = 0.7
"""The share of a row that movement may cover, so that the reference behind it always shows."""
_WEEK = 8
_GAP = 7
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def actogram_chart(table: Timetable, target: Target, runs: Sequence[StoredRun]) -> Plane:
    """A row for each day, from noon to noon. A recording of at most a day fills a single, taller row."""
    rows, lanes = len(table.steps), tones_of(runs)
    tall, lane = (56, 15) if table.days == 1 else (30, 6) if rows <= _WEEK else (18, 4)
    pitch = tall + 1 + lane * len(lanes) + _GAP
    tops = pitch * np.arange(rows)
    start = (table.origin - DAY_SECONDS // 2) % DAY_SECONDS / 60
    x = clock(start, start + table.seconds / 60)

    def boxes(key: Key, cells: NDArray[np.bool_], top: int, height: int) -> Mark:
        # The false cell after each row keeps a span from running on into the next.
        row, edges = np.divmod(runs_of(np.pad(cells, ((0, 0), (0, 1))).ravel()), CELLS + 1)
        (left, right), y = (x.low + edges / CELLS * (x.high - x.low)).T, tops[row[:, 0]] + top
        return mark(key.shape, key.tone, left, y, right, y + height)

    backdrop = {
        Key("box", "night", "annotated period" if target.nightly else "recorded sleep"): table.labels == 1,
        Key("hatch", "muted", "unknown"): table.labels == UNKNOWN,
        Key("box", "missing", "no sensor data"): table.missing,
    }
    movement, keys = Key("box", "movement", "movement"), [Key("line", tone, _lane(run)) for run, tone in lanes]
    heights = np.minimum(np.log1p(table.movement) / np.log1p(_FULL_DEGREES), 1) * tall * _REACH
    marks = [
        *(boxes(key, cells, 0, tall) for key, cells in backdrop.items()),
        Mark("profile", movement.tone, (tops + tall)[:, None] - np.pad(heights, ((0, 0), (1, 0)))),
        boxes(Key("box", "faint", ""), table.steps >= 0, tall, 1),
        *(
            boxes(key._replace(shape="box"), table.found[run.record.name], tall + 2 + number * lane, lane * 3 // 4)
            for number, ((run, _), key) in enumerate(zip(lanes, keys, strict=True))
        ),
    ]
    ticks = [(top + tall / 2, _date(table.origin + row * table.seconds)) for row, top in enumerate(tops.tolist())]
    if table.days == 1:
        ticks += [(tall + 2 + (number + 0.4) * lane, run.record.name) for number, (run, _) in enumerate(lanes)]
    return Plane(
        title=table.id,
        caption=_caption(table),
        x=x,
        y=Axis(pitch * rows, 0, ticks),
        marks=marks,
        legend=[movement, *(key for key, cells in backdrop.items() if cells.any()), *keys],
        height=pitch * rows,
        grid="x",
    )


def _lane(run: StoredRun) -> str:
    return label_of(run) + ", events" * (run.metrics.frames is None)


def _date(wall: int) -> str:
    day = np.datetime64(wall, "s").item()
    return f"{day.day} {_MONTHS[day.month - 1]}"


def _caption(table: Timetable) -> str:
    shown = f"{len(table.steps):,} of its {table.days:,} days are shown. " * (len(table.steps) < table.days)
    changes = "Its clock changes: a skipped hour is blank, and a repeated one shows its second pass."
    return (shown + changes * (len(table.clock.offsets) > 1)).strip()
