"""The second pass over users' recordings: put one series' rows on its clock."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nightproof.errors import InputError, quoted, some
from nightproof.files.tables.times import NO_OFFSET
from nightproof.files.zones import offsets_at_instants, zone_named
from nightproof.sleep.device_clocks import is_in_zone, offsets_of_a_clock, was_set_in
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import DAY_SECONDS, MAX_SAMPLES, SAMPLE_LENGTHS, SAMPLE_SECONDS, Clock, Series
from nightproof.sleep.sources.plausibility import check_units
from nightproof.sleep.sources.scanning import FIRST_CHANNEL, LABELS, NO_STEP, STRETCH, STRETCHES, Pieces
from nightproof.sleep.spans import bridged
from nightproof.sleep.store import Recording

Stretches = NDArray[Any]
_MAX_OFFSET_CHANGES = 1_000


@dataclass(frozen=True, eq=False)
class ScannedSeries:
    """A series whose rows lie in scratch files."""

    id: str
    pieces: list[Pieces]
    reading: Reading

    def assemble(self) -> Recording:
        """Order the rows, leave gaps as NaN, drop repeated rows, and refuse any that contradict the rest."""
        stretches, labels, channels = self._gather()
        seconds = self._sample_seconds(stretches)
        if (stretches["seconds"][stretches["count"] > 1] != seconds).any():
            stretches = _row_by_row(stretches)
        stretches["seconds"] = seconds
        stretches, zoned = self._in_utc(stretches)
        utc = stretches["wall"] - stretches["offset"]
        order = np.argsort(utc, kind="stable")
        start = self._start(utc, stretches, order[0])
        firsts, counts = (utc - start) // seconds, stretches["count"]
        if (samples := int((firsts + counts).max())) * max(seconds, SAMPLE_SECONDS) > MAX_SAMPLES * SAMPLE_SECONDS:
            raise InputError(
                f"{self._where} runs from {_shown(stretches[order[0]])} to {_shown(stretches[order[-1]])}; "
                f"the limit is two years, or {MAX_SAMPLES:,} samples. Correct the timestamps, or split the recording."
            )
        clock = Clock(start, self._offsets(firsts[order], stretches["offset"][order]), zoned, seconds)
        repeated = 0
        if (firsts != counts.cumsum() - counts).any():
            steps = _counting(firsts, counts)
            repeated = len(steps) - int(np.count_nonzero(np.bincount(steps)))
            channels = {name: self._placed(values, steps, samples, np.nan, clock) for name, values in channels.items()}
            labels = self._placed(labels, steps, samples, -1, clock) if len(labels) else labels
        for values in channels.values():  # NaN has many bit patterns, and the store must have one.
            values[np.isnan(values)] = np.nan
        marked = np.column_stack([firsts, firsts + counts])[order][stretches["nonwear"][order] > 0]
        nonwear = tuple(map(tuple, bridged(marked, 0).tolist()))
        series = Series(self.id, clock, channels, nonwear, maker=self.pieces[0].description.maker)
        check_units(series, self.reading, self._where)
        notes = tuple(dict.fromkeys(note for pieces in self.pieces for note in pieces.description.notes))
        if (zone := self.reading.timezone) and not is_in_zone(clock, zone_named(zone)):
            notes += (f"Its own UTC offset is not that of {zone}, and was kept.",)
        return Recording(
            series, labels if len(labels) else None, {"repeated_rows": repeated} if repeated else {}, notes
        )

    @property
    def _where(self) -> str:
        first, *others = dict.fromkeys(pieces.source for pieces in self.pieces)
        also = f" and {some([other.name for other in others], 2)}" if others else ""
        return f"{first}{also}: recording {quoted(self.id)}"

    def _gather(self) -> tuple[Stretches, NDArray[np.int8], dict[str, NDArray[np.float32]]]:
        names = self.pieces[0].description.channels
        if len({(pieces.description.channels, pieces.description.maker) for pieces in self.pieces}) > 1:
            raise InputError(
                f"{self._where} has other channels, or another maker, in one file than in another. Keep one kind."
            )
        channels = {name: self._column(FIRST_CHANNEL + number, np.float32) for number, name in enumerate(names)}
        return self._column(STRETCHES, STRETCH), self._column(LABELS, np.int8), channels

    def _column(self, position: int, dtype: DTypeLike) -> NDArray[Any]:
        """Join one column's pieces from the scratch files."""
        column, filled = np.empty(sum(pieces.items(position) for pieces in self.pieces), dtype), 0
        for pieces in self.pieces:
            with pieces.scratch.open("rb", buffering=0) as file:
                for first_byte, items in pieces.places[:, position].tolist():
                    part = column[filled : filled + items]
                    file.seek(first_byte)
                    if file.readinto(part.view(np.uint8).data) != part.nbytes:
                        raise OSError(f"{pieces.scratch} was cut short")
                    filled += items
        return column

    def _in_utc(self, stretches: Stretches) -> tuple[Stretches, bool]:
        """Give every stretch an offset, and say whether those are real. A zone replaces one that never changes."""
        bare = stretches["offset"] == NO_OFFSET
        if bare.any() and not bare.all():
            row = stretches["row"][(bare != bare[0]).argmax()]
            raise InputError(
                f"{self._where}, row {row}: only some of its timestamps have a UTC offset. Give all or none."
            )
        stretches["offset"][bare] = 0
        if self.reading.timezone is None or np.ptp(stretches["offset"]):
            return stretches, not bare.any()
        zone, single, seconds = zone_named(self.reading.timezone), _row_by_row(stretches), int(stretches["seconds"][0])
        utc = single["wall"] - (
            offsets_of_a_clock(single["wall"], seconds, zone, self._where) if bare.any() else single["offset"]
        )
        offsets = offsets_at_instants(utc, zone)
        own = int(stretches["offset"][0])
        if own != 0 and not was_set_in(zone, own, int(utc.min())):  # It was made somewhere else, and says so.
            return stretches, True
        single["wall"], single["offset"] = utc + offsets, offsets
        return single, True

    def _sample_seconds(self, stretches: Stretches) -> int:
        """The commonest spacing of the rows; of equally common ones, the shortest."""
        ordered = stretches[np.argsort(stretches["wall"], kind="stable")]
        between = np.diff(ordered["wall"]) - (ordered["seconds"] * (ordered["count"] - 1))[:-1]
        spacings, times = np.append(ordered["seconds"], between), np.append(ordered["count"] - 1, np.ones(len(between)))
        is_telling = (spacings > 0) & (spacings < DAY_SECONDS) & (times > 0)
        if not is_telling.any():
            return int(stretches["seconds"][0]) if stretches["seconds"][0] in SAMPLE_LENGTHS else SAMPLE_SECONDS
        seconds = int(np.bincount(spacings[is_telling], times[is_telling]).argmax())
        has_angles = "anglez" in self.pieces[0].description.channels
        if seconds not in SAMPLE_LENGTHS or (has_angles and seconds < SAMPLE_SECONDS):
            raise InputError(
                f"{self._where} has a row every {seconds} s. Export epochs of 5, 15, 30, 60 or 120 s"
                + (", or give the raw device file." if has_angles else ". Longer ones cannot be scored.")
            )
        return seconds

    def _start(self, utc: NDArray[np.int64], stretches: Stretches, earliest: int) -> int:
        """The instant of step 0, on which every row must agree."""
        stepped, seconds = stretches["step"] != NO_STEP, int(stretches["seconds"][0])
        origins = utc - seconds * stretches["step"] * stepped
        candidates, inverse = np.unique(origins[stepped], return_inverse=True)
        start = (
            candidates[np.bincount(inverse, stretches["count"][stepped]).argmax()] if stepped.any() else utc[earliest]
        )
        faulty = np.where(stepped, origins != start, (utc < start) | ((utc - start) % seconds != 0))
        if faulty.any():
            first = stretches[faulty.argmax()]
            fault = (
                f"is not the time of step {first['step']}"
                if first["step"] != NO_STEP
                else f"is off the {seconds} s grid"
            )
            began = np.datetime64(int(start + first["offset"]), "s")
            raise InputError(f"{self._where}, row {first['row']}: {_shown(first)} {fault}; step 0 is at {began}.")
        return int(start)

    def _offsets(self, firsts: NDArray[np.int64], offsets: NDArray[np.int64]) -> tuple[tuple[int, int], ...]:
        changes = np.flatnonzero(np.diff(offsets)) + 1
        if len(changes) > _MAX_OFFSET_CHANGES or (firsts[changes] == firsts[changes - 1]).any():
            raise InputError(f"{self._where}: its UTC offset keeps changing. Write every timestamp in local time.")
        return ((0, int(offsets[0])), *zip(firsts[changes].tolist(), offsets[changes].tolist(), strict=True))

    def _placed(
        self, values: NDArray[Any], steps: NDArray[np.int64], samples: int, gap: float, clock: Clock
    ) -> NDArray[Any]:
        placed = np.full(samples, gap, values.dtype)
        placed[steps] = values
        kept = placed[steps]
        if (differing := (kept != values) & ~(np.isnan(kept) & np.isnan(values))).any():
            hint = "" if clock.zoned else " If the clocks went back then, add --timezone."
            if np.ptp(steps[differing]) > 2 * clock.hour and differing.sum() > len(steps) / 10:
                hint = (
                    " So do many other times. If a spreadsheet dropped their seconds, use the file as it was exported."
                )
            time = clock.isoformat(int(steps[differing].min()))
            raise InputError(f"{self._where} has two different rows for {time}. Remove one.{hint}")
        return placed


def _row_by_row(stretches: Stretches) -> Stretches:
    """A stretch for each row."""
    single = np.repeat(stretches, stretches["count"])
    within = _counting(np.zeros(len(stretches), np.int64), stretches["count"])
    single["wall"] += single["seconds"] * within
    single["step"] += np.where(single["step"] == NO_STEP, 0, within)
    single["count"] = 1
    return single


def _counting(firsts: NDArray[np.int64], counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Count up from each first value, for so many items."""
    return np.asarray(np.repeat(firsts - (counts.cumsum() - counts), counts) + np.arange(counts.sum()))


def _shown(stretch: np.void) -> str:
    return str(np.datetime64(int(stretch["wall"]), "s"))
