"""Times from a user's table, and their place on a recording's clock."""

from dataclasses import dataclass, replace
from typing import NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, also_check
from nightproof.files.tables import Rows
from nightproof.files.tables.times import NO_OFFSET, TimeReader, Times
from nightproof.sleep.series import DAY_SECONDS, Clock

TIME_COLUMNS = ("timestamp", "datetime", "time", "local_time", "clock_time", "start_time", "start", "ts")
STEP_COLUMNS = ("step",)


@dataclass(frozen=True, eq=False)
class Moments:
    """One column of `wall` times in seconds (NaN where blank) with their offsets; or, if `stepped`, of steps."""

    path: str
    column: str
    row_numbers: NDArray[np.int64]
    wall: NDArray[np.float64]
    offset: NDArray[np.int32]
    stepped: bool = False

    @classmethod
    def of_times(cls, rows: Rows, role: str, times: Times) -> Self:
        """From a column that has been read as times."""
        return cls(
            rows.path, rows.names[role], rows.row_numbers, np.where(times.blank, np.nan, times.wall), times.offset
        )

    @classmethod
    def of_steps(cls, rows: Rows, role: str, steps: NDArray[np.float64]) -> Self:
        """From a column that has been read as numbers."""
        return cls(
            rows.path, rows.names[role], rows.row_numbers, steps, np.full(len(steps), NO_OFFSET, np.int32), stepped=True
        )

    def take(self, positions: NDArray[np.intp]) -> Self:
        """The moments at these positions."""
        return replace(
            self, row_numbers=self.row_numbers[positions], wall=self.wall[positions], offset=self.offset[positions]
        )

    def steps(self, clock: Clock) -> NDArray[np.float64]:
        """Each moment in samples since the start, fractions kept. One without an offset is on the recording's clock."""
        if self.stepped:
            return self.wall
        zoned, seconds = self._zoned(clock), self.wall - self.offset - clock.start
        bare, found = ~zoned & ~np.isnan(self.wall), np.zeros(len(self.wall), int)
        for begin, end, offset in clock.stretches(1 << 40):
            elapsed = self.wall - offset - clock.start
            fits = (
                bare
                & ((elapsed >= clock.sample_seconds * begin) | (begin == 0))
                & (elapsed < clock.sample_seconds * end)
            )
            seconds[fits], found = elapsed[fits], found + fits
        if (unplaced := bare & (found != 1)).any():
            at = int(unplaced.argmax())
            offsets = " or ".join(dict.fromkeys(clock.isoformat(begin)[-6:] for begin, _ in clock.offsets))
            fault = f"occurs twice on the recording's clock. Add its offset ({offsets})."
            self.refuse(at, fault if found[at] else "was skipped when the recording's clock changed. Correct it.")
        return seconds / clock.sample_seconds

    @property
    def lack_offsets(self) -> bool:
        """Whether any is a time without a UTC offset."""
        return not self.stepped and bool(((self.offset == NO_OFFSET) & ~np.isnan(self.wall)).any())

    def are_at(self, steps: NDArray[np.int64], clock: Clock) -> NDArray[np.bool_]:
        """Whether each moment is the instant of its step, in whatever offset it is written."""
        offset = np.where(self._zoned(clock), self.offset, clock.offset_at(steps))
        return np.asarray(self.wall - offset == clock.start + clock.sample_seconds * steps)

    def refuse(self, at: int, fault: str) -> NoReturn:
        """Refuse one moment."""
        shown = f"{self.wall[at]:g}"
        if not self.stepped and not np.isnan(self.wall[at]):
            date, time = str(np.datetime64(int(self.wall[at]), "s")).split("T")
            shown = f'"{time.removesuffix(":00")}" on {date}' if self.wall[at] >= 2 * DAY_SECONDS else f'"{time}"'
        raise InputError(f"{self.path}, row {self.row_numbers[at]}: {self.column} {shown.replace('nan', '')} {fault}")

    def refuse_any(self, faulty: NDArray[np.bool_], fault: str) -> None:
        """Refuse the first faulty moment, if there is one. Where they are the exception, name the others' rows."""
        if faulty.any():
            others = [f"row {number}" for number in self.row_numbers[faulty][1:].tolist()]
            self.refuse(int(faulty.argmax()), fault + also_check(others, int(faulty.sum()), len(faulty)))

    def _zoned(self, clock: Clock) -> NDArray[np.bool_]:
        zoned = (self.offset != NO_OFFSET) & ~np.isnan(self.wall)
        if not clock.zoned:
            self.refuse_any(
                zoned, "has a UTC offset, and its recording has none. Say where that was made, with --timezone."
            )
        return np.asarray(zoned)


def timestamps(rows: Rows, reader: TimeReader) -> Times:
    """The `time` column, in which every time must have a date."""
    times = with_dates(rows, reader, "time", "date")
    rows.refuse_any(times.timed & ~times.dated, "time", "has no date. Add it, in this column or in one named date.")
    return times


def with_dates(rows: Rows, reader: TimeReader, role: str, date_role: str) -> Times:
    """A column of times. Those without a date take that of another column, if there is one."""
    times = reader.read(rows, role)
    if date_role not in rows or not (undated := times.timed & ~times.dated).any():
        return times
    dates = reader.read(rows, date_role)
    undated &= dates.dated
    return times._replace(
        wall=times.wall + undated * (dates.wall // DAY_SECONDS * DAY_SECONDS), dated=times.dated | undated
    )
