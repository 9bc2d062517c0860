"""The actogram of one series: its movement over a backdrop, such as the reference, and a lane for each run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.reporting.charts.axes import clock
from nightproof.reporting.charts.model import RUN_TONES, Axis, Key, Mark, Plane, mark
from nightproof.reporting.charts.runs import label_of, tones_of
from nightproof.reporting.charts.timetables import CELLS, Timetable
from nightproof.sleep.nights.table import Night
from nightproof.sleep.series import DAY_SECONDS
from nightproof.sleep.spans import Spans, as_spans, runs_of
from nightproof.sleep.targets import Target
from nightproof.sleep.traces import BUSY_DEGREES
from nightproof.study.overview import Timeline
from nightproof.study.runs import StoredRun

_REACH = 0.7
"""The share of a row that movement may cover, so that the reference behind it always shows."""
_WEEK = 8
_GAP = 7
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class _Lane(NamedTuple):
    name: str
    key: Key
    spans: Spans


def actogram_chart(table: Timetable, line: Timeline, target: Target, runs: Sequence[StoredRun]) -> Plane:
    """A study's series, over its reference, with what each run found."""
    backdrop = {
        Key("box", "night", "annotated period" if target.nightly else "recorded sleep"): line.inside,
        Key("hatch", "muted", "unknown"): line.unknown,
    }
    lanes = [
        _Lane(run.record.name, Key("line", tone, _lane(run)), line.found[run.record.name])
        for run, tone in tones_of(runs)
    ]
    return _actogram(table, backdrop, lanes, plain="between two nights" if target.nightly else "recorded wake")


def nights_chart(table: Timetable, nights: Sequence[Night]) -> Plane:
    """A recording, over the nights that were found in it. The date of a day without a valid one is marked."""

    def periods(*, valid: bool) -> Spans:
        return as_spans([(night.onset_step or 0, night.wakeup_step or 0) for night in nights if night.valid == valid])

    backdrop = {
        Key("box", "night", "valid night"): periods(valid=True),
        Key("box", "doubt", "period that is not valid"): periods(valid=False),
    }
    guide = table.trace.guide
    lanes = [_Lane("in bed", Key("line", RUN_TONES[1], "in bed, as reported"), guide)] if len(guide) else []
    chart = _actogram(table, backdrop, lanes, plain="outside a night")
    if table.days == 1:
        return chart
    first = (table.origin - DAY_SECONDS // 2) // DAY_SECONDS - int(table.trace.clock.day_of(0)) + 1
    invalid = {night.night for night in nights if not night.valid}
    ticks = [(at, f"× {date}" if number in invalid else date) for number, (at, date) in enumerate(chart.y.ticks, first)]
    key = "× marks a day without a valid night." if invalid else ""
    return replace(chart, y=chart.y._replace(ticks=ticks), caption=f"{key} {chart.caption}".strip())


def _actogram(table: Timetable, backdrop: Mapping[Key, Spans], lanes: Sequence[_Lane], *, plain: str) -> Plane:
    """A row for each day, from noon to noon. A recording of at most a day fills a single, taller row."""
    rows = len(table.steps)
    tall, lane = (30, 6) if rows <= _WEEK else (18, 4)
    if table.days == 1:
        tall, lane = 56, 15
    pitch = tall + 1 + lane * len(lanes) + _GAP
    tops = pitch * np.arange(rows)
    start = (table.origin - DAY_SECONDS // 2) % DAY_SECONDS / 60
    x = clock(start, start + table.seconds / 60)

    def boxes(key: Key, cells: NDArray[np.bool_], top: int, height: int) -> Mark:
        # The false cell after each row keeps a span from running on into the next.
        row, edges = np.divmod(runs_of(np.pad(cells, ((0, 0), (0, 1))).ravel()), CELLS + 1)
        (left, right), y = (x.low + edges / CELLS * (x.high - x.low)).T, tops[row[:, 0]] + top
        return mark(key.shape, key.tone, left, y, right, y + height)

    unmeasured = {
        Key("box", "nonwear", "not worn"): table.trace.nonwear,
        Key("box", "missing", "no sensor data"): table.trace.missing,
    }
    behind = {key: table.cells_in(spans) for key, spans in {**backdrop, **unmeasured}.items()}
    movement = Key("box", "movement", "movement")
    heights = np.minimum(np.log1p(table.movement) / np.log1p(BUSY_DEGREES), 1) * tall * _REACH
    marks = [
        *(boxes(key, cells, 0, tall) for key, cells in behind.items()),
        Mark("profile", movement.tone, (tops + tall)[:, None] - np.pad(heights, ((0, 0), (1, 0)))),
        boxes(Key("box", "faint", ""), table.steps >= 0, tall, 1),
        *(
            boxes(key._replace(shape="box"), table.cells_in(spans), tall + 2 + number * lane, lane * 3 // 4)
            for number, (_, key, spans) in enumerate(lanes)
        ),
    ]
    ticks = [(top + tall / 2, _date(table.origin + row * table.seconds)) for row, top in enumerate(tops.tolist())]
    if table.days == 1:
        ticks += [(tall + 2 + (number + 0.4) * lane, each.name) for number, each in enumerate(lanes)]
    return Plane(
        title=table.trace.id,
        caption=_caption(table),
        x=x,
        y=Axis(pitch * rows, 0, ticks),
        marks=marks,
        legend=[
            movement,
            *(key for key, cells in behind.items() if cells.any()),
            Key("box", "plain", plain),
            *(each.key for each in lanes),
        ],
        height=pitch * rows,
        grid="x",
    )


def _lane(run: StoredRun) -> str:
    return label_of(run) if run.metrics.frames else f"{label_of(run)}, events"


def _date(wall: int) -> str:
    day = np.datetime64(wall, "s").item()
    return f"{day.day} {_MONTHS[day.month - 1]}"


def _caption(table: Timetable) -> str:
    sentences = []
    if len(table.steps) < table.days:
        sentences.append(f"{len(table.steps):,} of its {table.days:,} days are shown.")
    if len(table.trace.clock.offsets) > 1:
        sentences.append("Its clock changes: a skipped hour is blank, and a repeated one shows its second pass.")
    return " ".join(sentences)
