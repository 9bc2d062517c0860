"""Refuse predictions whose times or steps, taken over all recordings, cannot be what was meant."""

from collections.abc import Mapping
from pathlib import Path

from nightproof.errors import InputError
from nightproof.sleep.annotations.clock_check import Contrasts, check_for_large_shift, contrasts_of
from nightproof.sleep.replays import Periods, Replay, Submission
from nightproof.study.dataset import Dataset, StoredSeries
from nightproof.study.folder import Folder

_MOST_CHECKED = 30


def check_times(folder: Folder, partition: str, replays: Mapping[str, Replay], table: Path) -> None:
    """Hold a table's periods and events against the recordings of a partition."""
    _check_clock(folder.dataset(partition), replays, table)
    _check_steps_are_samples(folder, replays, table)


def _check_clock(dataset: Dataset, replays: Mapping[str, Replay], table: Path) -> None:
    """Refuse periods whose times are hours or a day off. A model that is merely an hour late must be scored."""
    timed = {id_: replay for id_, replay in replays.items() if isinstance(replay, Periods) and replay.is_timed}
    work = [(entry, timed[entry.id]) for entry in dataset.entries if entry.id in timed][:_MOST_CHECKED]
    contrasts = list(dataset.workers.map(_contrasts, work, "Checking times"))
    check_for_large_shift(contrasts, table)


def _check_steps_are_samples(folder: Folder, replays: Mapping[str, Replay], table: Path) -> None:
    """Refuse events that all lie at the start of their recordings, as those do that count minutes or epochs."""
    reaches = [
        max(event.step for event in replay.events) / folder.coverage.subjects[id_].counts.samples
        for id_, replay in replays.items()
        if isinstance(replay, Submission) and len(replay.events) > 2
    ]
    if len(reaches) > 2 and max(reaches) < 0.2:
        raise InputError(
            f"{table}: every event lies in the first {max(reaches):.0%} of its recording. Steps must count samples of "
            f"{folder.coverage.sample_seconds} s. If they are right as they are, add --trust-clock."
        )


def _contrasts(work: tuple[StoredSeries, Periods]) -> Contrasts:
    series = work[0].recording().series
    return contrasts_of(series, work[1].rows.steps(series.clock))
