"""Tables with a row per period: a diary, or the periods that another tool found."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from nightproof.files.tables import Rows, Table
from nightproof.files.tables.rows import matching
from nightproof.files.tables.table import simplified
from nightproof.files.tables.times import TimeReader, Times
from nightproof.sleep.annotations.moments import Moments
from nightproof.sleep.annotations.policy import Mark, Ruling, apply_policy
from nightproof.sleep.ids import by_series, series_codes
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DAY_SECONDS, HOUR, Clock

DIARY_ROLES = {
    "onset": (
        "onset",
        "sleep_onset",
        "onset_time",
        "onset_ts",
        "sleep_onset_ts",
        "sleep_start",
        "fell_asleep",
        "bedtime",
    ),
    "wakeup": ("wakeup", "wakeup_time", "wakeup_ts", "wake", "wake_time", "sleep_end", "sleep_offset", "woke_up"),
    "date": ("date", "calendar_date", "night_of", "night_date"),
}
_NOON = DAY_SECONDS // 2
_LONGEST_HOURS, _LONGEST_UNDATED_HOURS = 24, 18


@dataclass(frozen=True, eq=False)
class PeriodRows:
    """The rows of one series."""

    onsets: Moments
    wakeups: Moments

    def steps(self, clock: Clock) -> NDArray[np.float64]:
        """Onset and wakeup of each row, shaped [k, 2] and moved to the next sample. NaN is blank."""
        return np.ceil(np.column_stack([self.onsets.steps(clock), self.wakeups.steps(clock)]))

    def ruling(self, clock: Clock, samples: int) -> Ruling:
        """Number the nights by their noon-to-noon day, and apply the policy."""
        marks: list[Mark] = []
        issues: Counter[str] = Counter()
        for at, (onset, wakeup) in enumerate(self.steps(clock).tolist()):
            located = [step for step in (onset, wakeup) if not np.isnan(step)]
            if not located or min(located) < 0 or max(located) >= samples:
                issues["outside_the_recording" if located else "missing_step_or_timestamp"] += 1
                continue
            if wakeup - onset > _LONGEST_HOURS * HOUR:
                self.wakeups.refuse(at, f"is over {_LONGEST_HOURS} hours after its onset. Check both dates.")
            # A wakeup alone belongs to the night before, even when it comes in the afternoon.
            night = int(clock.day_of(int(wakeup) - 6 * HOUR if np.isnan(onset) else int(onset)) - clock.day_of(0)) + 1
            for event, step in (("onset", onset), ("wakeup", wakeup)):
                marks.append(Mark(night, event, None if np.isnan(step) else int(step), not np.isnan(step)))
        ruling = apply_policy(marks)
        return ruling._replace(issues=dict(issues + Counter(ruling.issues)))


def read_periods(table: Table, reading: Reading, *, allow_steps: bool = False) -> dict[str, PeriodRows]:
    """Read the rows of every series. Their times are timestamps, or times of day beside a date."""
    table.require("id", "onset", "wakeup")
    rows = table.read("id", *DIARY_ROLES)
    if allow_steps and all(_holds_steps(rows, role) for role in ("onset", "wakeup")):
        onsets, wakeups = (Moments.of_steps(rows, role, rows.numbers(role, whole=True)) for role in ("onset", "wakeup"))
    else:
        onsets, wakeups = _dated(rows, TimeReader(table, tuple(DIARY_ROLES), reading.date_format), reading.diary_date)
    return {id_: PeriodRows(onsets.take(at), wakeups.take(at)) for id_, at in by_series(rows)}


def _holds_steps(rows: Rows, role: str) -> bool:
    return bool(matching(rows.text(role).drop_null(), r"^-?(\d{1,8}([.,]\d+)?|\d{1,2}(\D\d{3}){2})$").all())


def _dated(rows: Rows, reader: TimeReader, diary_date: str | None) -> tuple[Moments, Moments]:
    """Give each time of day its date. A wakeup is the first such time after its onset."""
    onset, wakeup = reader.read(rows, "onset"), reader.read(rows, "wakeup")
    for role, times in (("onset", onset), ("wakeup", wakeup)):
        if times.dated.any() and not times.timed.any():
            rows.refuse_any(times.dated, role, "has no time of day. Add it.")
    onsets, wakeups = Moments.of_times(rows, "onset", onset), Moments.of_times(rows, "wakeup", wakeup)
    bare_onset, bare_wakeup = onset.timed & ~onset.dated, wakeup.timed & ~wakeup.dated
    start, end = onsets.wall, wakeups.wall
    if (needs_date := bare_onset | (bare_wakeup & onset.blank)).any():
        midnight = _midnights(rows, reader, needs_date, bare_onset)
        meaning = diary_date or _meaning_of_date(rows, midnight, onset, bare_onset)
        crosses = np.where(wakeup.blank, start >= _NOON, end % DAY_SECONDS < start)
        days = (meaning == "night") * 1 * (start < _NOON) - (meaning == "wakeup") * 1 * crosses
        start = np.where(bare_onset, midnight + DAY_SECONDS * days + start, start)
        end = np.where(bare_wakeup & onset.blank, midnight + DAY_SECONDS * (meaning != "wakeup") + end, end)
    follows = bare_wakeup & ~onset.blank
    end = np.where(follows, start + (end - start) % DAY_SECONDS, end)
    too_long = follows & (end - start > 3600 * _LONGEST_UNDATED_HOURS)
    rows.refuse_any(
        too_long,
        "wakeup",
        f"is over {_LONGEST_UNDATED_HOURS} hours after its onset. Use the 24-hour clock, or AM and PM.",
    )
    return replace(onsets, wall=start), replace(wakeups, wall=end)


def _midnights(
    rows: Rows, reader: TimeReader, needed: NDArray[np.bool_], by_onset: NDArray[np.bool_]
) -> NDArray[np.int64]:
    dates = reader.read(rows, "date") if "date" in rows else None
    lacking = needed if dates is None else needed & ~dates.dated
    if dates is None or lacking.any():
        at = int(lacking.argmax())
        rows.refuse(
            at, "onset" if by_onset[at] else "wakeup", "has no date. Add it, in this column or in one named date."
        )
    return dates.wall // DAY_SECONDS * DAY_SECONDS


def _meaning_of_date(rows: Rows, midnight: NDArray[np.int64], onset: Times, bare: NDArray[np.bool_]) -> str:
    """Whether a date beside an onset after midnight is that of the night's evening, or of the onset itself."""
    morning = bare & (onset.wall < _NOON)
    if not morning.any() or "night" in simplified(rows.names["date"]):
        return "night"
    if morning[bare].all():
        return "onset"
    series, day = series_codes(rows)[1][bare], (midnight // DAY_SECONDS)[bare]
    # The wrong reading puts two rows in one night.
    as_night, as_onset = (len(set(zip(series, nights, strict=True))) for nights in (day, day - morning[bare]))
    if as_night == as_onset:
        rows.refuse_any(
            morning, "onset", "may be on its date or the morning after. Add --diary-date night or --diary-date onset."
        )
    return "night" if as_night > as_onset else "onset"
