"""Hypnograms as recordings without any sensor: a sample is one of the reference's epochs."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nightproof.errors import InputError, quoted
from nightproof.files.tables.times import NO_OFFSET
from nightproof.files.zones import offsets_at_instants, offsets_at_wall_times, zone_named
from nightproof.sleep.annotations import read_hypnograms
from nightproof.sleep.annotations.hypnogram import Hypnogram
from nightproof.sleep.annotations.stage_columns import USUAL_EPOCH_SECONDS
from nightproof.sleep.ids import check_names
from nightproof.sleep.metrics.measures import HOURS_BETWEEN_NIGHTS
from nightproof.sleep.naming import full_id, stem_of
from nightproof.sleep.reading import Reading
from nightproof.sleep.series import MAX_SAMPLES, SAMPLE_SECONDS, UNKNOWN_MIDNIGHT, Clock, Series
from nightproof.sleep.stages import UNSCORED
from nightproof.sleep.store import Recording

_EPOCH_LENGTHS = (10, 15, 20, 30, 60, 120)


@dataclass(frozen=True, eq=False)
class StagedSeries:
    """One person's reference, and sentences that say how it was `read`."""

    id: str
    hypnogram: Hypnogram
    seconds: int
    timezone: str | None
    read: tuple[str, ...]

    def assemble(self) -> Recording:
        """Lay epochs from its first row to its last. Each takes the stage at its middle."""
        clock = self._clock()
        samples = round(self.hypnogram.spans(clock)[0][:, 1].max())
        if not 0 < samples * self.seconds <= MAX_SAMPLES * SAMPLE_SECONDS:
            where = self.hypnogram.moments[0].path
            raise InputError(f"{where}: {quoted(self.id)} must last from one epoch to two years. Correct its times.")
        codes = self.hypnogram.at(np.arange(samples) + 0.5, clock)
        if (gaps := np.diff(np.flatnonzero(codes != UNSCORED))).max(initial=0) > HOURS_BETWEEN_NIGHTS * clock.hour:
            raise InputError(
                f"{self.hypnogram.moments[0].path}: {quoted(self.id)} has no stage for {gaps.max() // clock.hour} "
                "hours, so it seems to hold several nights. Give each its own id, and say whose with --groups."
            )
        return Recording(Series(self.id, clock, {}, samples=samples), codes)

    def _clock(self) -> Clock:
        parts = self.hypnogram.parts
        wall = np.concatenate([part.unit * part.starts.wall for part in parts]).astype(np.int64)
        if parts[0].lacks_dates:
            return Clock(UNKNOWN_MIDNIGHT + int(wall.min()), zoned=False, sample_seconds=self.seconds)
        offsets = np.concatenate([part.starts.offset for part in parts]).astype(np.int64)
        zone = zone_named(self.timezone) if self.timezone and not parts[0].starts.stepped else None
        if (is_bare := offsets == NO_OFFSET).any():
            if zone is None:
                return Clock(int(wall.min()), zoned=False, sample_seconds=self.seconds)
            offsets = np.where(is_bare, offsets_at_wall_times(wall, zone), offsets)
        utc, firsts = np.unique(wall - offsets, return_index=True)
        offsets = offsets_at_instants(utc, zone) if zone else offsets[firsts]
        changes = np.flatnonzero(np.diff(offsets, prepend=offsets[0] - 1))
        steps = (utc[changes] - utc[0]) // self.seconds
        return Clock(
            int(utc[0]), tuple(zip(steps.tolist(), offsets[changes].tolist(), strict=True)), True, self.seconds
        )


def staged_series(path: Path, reading: Reading, labels: str | None) -> dict[str, StagedSeries]:
    """The reference of each series, in order of id."""
    hypnograms, read = read_hypnograms(path, reading, labels)
    seconds = reading.epoch_seconds or _epoch_seconds(hypnograms)
    if seconds not in _EPOCH_LENGTHS:
        lengths = ", ".join(map(str, _EPOCH_LENGTHS))
        raise InputError(
            f"{path}: it has no counts, nor enmo and anglez, and its rows of {seconds} s are no epochs. Name the "
            f"sensors' columns so; or to score stages alone, choose --epoch-seconds from {lengths}."
        )
    ids = _ids_of(hypnograms)
    check_names(ids.values(), "recording id", path)
    if len(set(ids.values())) < len(ids):
        raise InputError(f"{path}: two of its files differ only in how their names end. Keep one for each recording.")
    return {
        id_: StagedSeries(id_, hypnograms[name], seconds, reading.timezone, read)
        for name, id_ in sorted(ids.items(), key=lambda pair: pair[1])
    }


def _ids_of(names: Collection[str]) -> dict[str, str]:
    """The files `psg/P01_psg.csv` and `psg/P02_psg.csv` are of P01 and P02, which is what another folder calls them."""
    ids = {name: name if stem_of(name) == name else full_id(name) for name in names}
    ending = re.compile(r"(?i)(?<=.)([_-](psg|hypnogram|sleep|stages|scoring|profile))+$")
    if all(stem_of(name) != name and ending.search(id_) for name, id_ in ids.items()):
        return {name: ending.sub("", id_) for name, id_ in ids.items()}
    return ids


def _epoch_seconds(hypnograms: dict[str, Hypnogram]) -> int:
    """The length of the rows if that is the same for all. Bouts are cut into the usual epochs, if they fill them."""
    lengths = np.unique(np.concatenate([part.seconds for each in hypnograms.values() for part in each.parts]))
    if len(lengths) == 1 and lengths[0] <= max(_EPOCH_LENGTHS):
        return int(lengths[0])
    return 20 if (lengths % USUAL_EPOCH_SECONDS).any() and not (lengths % 20).any() else USUAL_EPOCH_SECONDS
