"""A small simulated cohort, with the faults of a real one. It says nothing about any detector's accuracy."""

from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from nightproof.sleep.series import HOUR, MINUTE, SAMPLE_SECONDS
from nightproof.sleep.sources.finding import SIMULATED_MARK

_FIRST_NOON = 1_540_828_800  # 2018-10-29 in New York, six days before its clocks went back.
_TIME = pa.timestamp("s", "America/New_York")
_DAY = 24 * HOUR


def write_cohort(folder: Path, *, people: int = 80, nights: int = 4, seed: int = 0) -> None:
    """Write a folder as Kaggle ships it, with nonwear, unannotated nights, gaps and a clock change."""
    tables, events = zip(
        *(person(f"sim{n:03}", nights, np.random.default_rng([seed, n])) for n in range(people)), strict=True
    )
    pq.write_table(pa.concat_tables(tables), folder / "train_series.parquet", use_dictionary=["series_id"])
    pyarrow.csv.write_csv(with_times_as_text(pa.concat_tables(events)), folder / "train_events.csv")


def mark_as_simulated(folder: Path) -> None:
    """Leave the file by which a study of these recordings knows to say that they are simulated."""
    (folder / SIMULATED_MARK).write_text("Nightproof simulated these recordings. They are of nobody.\n", "utf-8")


def with_times_as_text(events: pa.Table) -> pa.Table:
    """Spell out the local timestamps. Arrow would need the system's database of zones, which Windows lacks."""
    zone, instants = ZoneInfo(_TIME.tz), events["timestamp"].cast(pa.int64()).to_pylist()
    texts = [instant and f"{datetime.fromtimestamp(instant, zone):%Y-%m-%d %H:%M:%S%z}" for instant in instants]
    return events.set_column(events.column_names.index("timestamp"), "timestamp", pa.array(texts, pa.string()))


def person(id_: str, nights: int, rng: np.random.Generator) -> tuple[pa.Table, pa.Table]:
    """The samples and annotations of one simulated person."""
    samples, start = nights * _DAY + 3 * HOUR, _FIRST_NOON + 86_400 * int(rng.integers(7))
    onsets = np.arange(nights) * _DAY + (rng.normal(10.8, 1.0) + rng.normal(0, 0.7, nights)) * HOUR
    periods = np.column_stack([onsets, onsets + rng.normal(8, 0.9, nights) * HOUR]).astype(int) // MINUTE * MINUTE
    restless, worn, annotated = np.full(samples, 0.7), np.ones(samples, bool), rng.random(nights) > 0.12
    for (onset, wakeup), known in zip(periods.tolist(), annotated, strict=True):
        restless[_spell(rng, onset - 5 * HOUR, 120)] = 0.002  # A nap, or a film.
        restless[onset - int(rng.exponential(25) * MINUTE) : onset] = 0.03  # Reading in bed.
        restless[onset:wakeup] = 0.004
        restless[_spell(rng, int(rng.integers(onset + HOUR, wakeup - 2 * HOUR)), 50)] = 0.3
        if not known:
            worn[onset - 2 * HOUR : wakeup + HOUR] = False
    moves = worn & (rng.random(samples) < restless)
    writing_whole = 0.8 * np.sin(np.arange(samples) / (4 * MINUTE))  # No arm is as still as a table.
    posture = rng.uniform(-80, 60, moves.sum() + 1)[moves.cumsum()]
    anglez = posture + worn * (writing_whole + rng.normal(0, 0.03 + 5 * restless))
    enmo = worn * rng.exponential(0.002 + 0.07 * restless)
    recorded = np.ones(samples, bool)
    recorded[_spell(rng, int(rng.integers(HOUR, samples - 2 * HOUR)), 40)] = rng.random() > 0.2
    steps = np.flatnonzero(recorded)
    sensors = {"anglez": anglez.clip(-90, 90)[steps].astype("f4"), "enmo": enmo[steps].astype("f4")}
    marks = {"night": np.repeat(np.arange(1, nights + 1), 2), "event": ["onset", "wakeup"] * nights}
    return _table(id_, start, steps, None, sensors), _table(id_, start, periods.ravel(), ~annotated.repeat(2), marks)


def _spell(rng: np.random.Generator, start: int, longest_minutes: int) -> slice:
    return slice(start, start + int(rng.uniform(0, longest_minutes) * MINUTE))


def _table(
    id_: str, start: int, steps: NDArray[np.intp], blank: NDArray[np.bool_] | None, more: dict[str, Any]
) -> pa.Table:
    times = pa.array(start + SAMPLE_SECONDS * steps, _TIME, mask=blank)
    return pa.table(
        {"series_id": pa.repeat(id_, len(steps)), "step": pa.array(steps, mask=blank), "timestamp": times} | more
    )
