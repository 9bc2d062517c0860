"""Tables with a row per period: a diary, or the periods that another tool found."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError
from nightproof.files.names import simplified
from nightproof.files.tables import Rows, Table
from nightproof.files.tables.rows import matching
from nightproof.files.tables.times import NO_OFFSET, TimeReader, Times
from nightproof.sleep.annotations.moments import Moments, with_dates
from nightproof.sleep.annotations.policy import Mark, Ruling, apply_policy
from nightproof.sleep.ids import by_series, series_codes
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DAY_SECONDS, HOUR, Clock

# GGIR has both: times of day in the _ts columns, and decimal hours under the plain names.
_ONSETS = "sleeponset_ts onset_ts onset sleep_onset onset_time sleep_start fell_asleep bedtime"
_WAKEUPS = "wakeup_ts wakeup wakeup_time wake wake_time sleep_end sleep_offset woke_up"
DIARY_ROLES = {
    "onset": _ONSETS.split(),
    "wakeup": _WAKEUPS.split(),
    "date": ["date", "calendar_date", "night_of", "night_date", "sleep_date", "bed_date", "morning_of", "morning"],
    "onset date": ["onset_date", "sleep_onset_date"],
    "wakeup date": ["wakeup_date", "wake_date"],
}
_EITHER_DAY = "may be on its date or the morning after. Add --diary-date night or --diary-date onset."
_NOON = DAY_SECONDS // 2
_LONGEST_HOURS, _LONGEST_UNDATED_HOURS = 24, 18


@dataclass(frozen=True, eq=False)
class PeriodRows:
    """The rows of one series. Where nothing said so, it was `assumed` that an onset after midnight is on its date."""

    onsets: Moments
    wakeups: Moments
    assumed: bool = False
    naps: int = 0

    def part(self, positions: NDArray[np.intp], naps: int) -> "PeriodRows":
        """The rows at these positions, beside which so many naps were set aside."""
        return PeriodRows(self.onsets.take(positions), self.wakeups.take(positions), self.assumed, naps)

    def steps(self, clock: Clock) -> NDArray[np.float64]:
        """Onset and wakeup of each row, shaped [k, 2] and moved to the next sample. NaN is blank."""
        steps: NDArray[np.float64] = np.ceil(np.column_stack([self.onsets.steps(clock), self.wakeups.steps(clock)]))
        if self.assumed:
            first_evening = (steps[:, 0] < 0) & (steps[:, 0] >= -24 * HOUR)
            self.onsets.refuse_any(first_evening, f"is before its recording, so it {_EITHER_DAY}")
        return steps

    def ruling(self, clock: Clock, samples: int) -> Ruling:
        """Number the nights by their noon-to-noon day, and apply the policy."""
        marks: list[Mark] = []
        steps = self.steps(clock)
        distinct = np.unique(steps, axis=0, return_index=True)[1]
        issues = self._observations(clock, steps) + Counter(repeated_rows=len(steps) - len(distinct))
        for at, (onset, wakeup) in zip(distinct.tolist(), steps[distinct].tolist(), strict=True):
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

    def _observations(self, clock: Clock, steps: NDArray[np.float64]) -> Counter[str]:
        """What is taken as it stands, but is often a slip."""
        hours, in_utc = (steps[:, 1] - steps[:, 0]) / HOUR, clock.zoned and clock.offsets == ((0, 0),)
        return Counter(
            naps=self.naps,
            unusual_lengths=int(((hours > 14) | ((hours > 0) & (hours < 2))).sum()),
            onsets_read_on_their_own_date=len(steps) * self.assumed,
            nights_read_as_utc=in_utc * int((self.onsets.offset == NO_OFFSET)[~np.isnan(steps[:, 0])].sum()),
        )


def read_periods(table: Table, reading: Reading, *, allow_steps: bool = False) -> dict[str, PeriodRows]:
    """Read the rows of every series. Their times are timestamps, or times of day beside a date."""
    table.require("id", "onset", "wakeup")
    rows, reader = table.read("id", "event", *DIARY_ROLES), TimeReader(table, tuple(DIARY_ROLES), reading.date_format)
    series = dict(by_series(rows))
    naps = matching(rows.text("event"), r"(?i)\bnap") if "event" in rows else np.zeros(len(rows), bool)
    if not len(rows := rows.take(np.flatnonzero(~naps))):
        raise InputError(f"{table.path}: every row is a nap. Give the nights.")
    if allow_steps and all(_holds_steps(rows, role) for role in ("onset", "wakeup")):
        every = PeriodRows(_steps(rows, "onset"), _steps(rows, "wakeup"))
    else:
        every = _dated(rows, reader, reading.diary_date)
    positions, none = dict(by_series(rows)), np.arange(0)
    return {id_: every.part(positions.get(id_, none), int(naps[at].sum())) for id_, at in series.items()}


def _steps(rows: Rows, role: str) -> Moments:
    steps = rows.numbers(role)
    hours = role == "wakeup" and not (steps > 48).any()
    rows.refuse_any(
        (steps % 1 > 0) | (hours & (steps > 0)), role, "looks like hours. Give whole 5 s steps, or dates and times."
    )
    return Moments.of_steps(rows, role, steps)


def _holds_steps(rows: Rows, role: str) -> bool:
    return bool(matching(rows.text(role).drop_null(), r"^-?\d{1,8}([.,]\d+)?$").all())


def _dated(rows: Rows, reader: TimeReader, diary_date: str | None) -> PeriodRows:
    """Give each time of day its date. A wakeup is the first such time after its onset."""
    onset, wakeup = (with_dates(rows, reader, role, f"{role} date") for role in ("onset", "wakeup"))
    for role, times in (("onset", onset), ("wakeup", wakeup)):
        if times.dated.any() and not times.timed.any():
            rows.refuse_any(times.dated, role, "has no time of day. Add it.")
    onsets, wakeups = Moments.of_times(rows, "onset", onset), Moments.of_times(rows, "wakeup", wakeup)
    bare_onset, bare_wakeup = onset.timed & ~onset.dated, wakeup.timed & ~wakeup.dated
    start, end, assumed = onsets.wall, wakeups.wall, False
    if (needs_date := bare_onset | (bare_wakeup & onset.blank)).any():
        midnight = _midnights(rows, reader, needs_date, bare_onset)
        meaning = diary_date or _meaning_of_date(rows, midnight, onset, bare_onset)
        assumed = diary_date is None and meaning == "onset" and bool((onset.wall < _NOON)[bare_onset].all())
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
    return PeriodRows(replace(onsets, wall=start), replace(wakeups, wall=end), assumed)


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
    """Whether a row's date is that of the night's evening, of its onset or of its wakeup."""
    if re.search(r"(?i)morning|wak", rows.names["date"]):
        return "wakeup"
    morning = bare & (onset.wall < _NOON)
    from_ggir = simplified(rows.names["onset"]) == "sleeponsetts"
    if not morning.any() or re.search(r"(?i)night|evening", rows.names["date"]) or from_ggir:
        return "night"
    if morning[bare].all():
        return "onset"
    series, day = series_codes(rows)[1][bare], (midnight // DAY_SECONDS)[bare]
    # The wrong reading puts two rows in one night.
    as_night, as_onset = (len(set(zip(series, nights, strict=True))) for nights in (day, day - morning[bare]))
    if as_night == as_onset:
        rows.refuse_any(morning, "onset", _EITHER_DAY)
    return "night" if as_night > as_onset else "onset"
