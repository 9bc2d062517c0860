"""Others' predictions: a table of probabilities, periods, events or stages, read into a replay for each series."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import MOST_NAMED, InputError, quoted, some
from nightproof.files.packing import suffix_of
from nightproof.files.tables import Rows, Table, open_table
from nightproof.files.tables.times import TimeReader
from nightproof.protocol.spelling import refuse_misspelt
from nightproof.sleep.annotations import read_hypnograms
from nightproof.sleep.annotations.columns import DIARY_ROLES, NAME_IT, candidates, find_diary_columns, use_named_columns
from nightproof.sleep.annotations.events import EVENT_COLUMNS, event_names
from nightproof.sleep.annotations.moments import STEP_COLUMNS, TIME_COLUMNS, Moments, timestamps
from nightproof.sleep.annotations.period_tables import read_periods
from nightproof.sleep.annotations.stage_columns import HYPNOGRAM_ROLES, USUAL_EPOCH_SECONDS
from nightproof.sleep.detectors.protocol import Event
from nightproof.sleep.ids import ID_COLUMNS, by_recording, by_series
from nightproof.sleep.reading import Reading
from nightproof.sleep.replays import ROW, Absent, Periods, Probabilities, Replay, Stages, Submission
from nightproof.sleep.series import Clock
from nightproof.sleep.stage_codes import stage_codes
from nightproof.sleep.stages import REM, SLEEP, UNSCORED, WAKE, as_key, code_of, sleep_or_wake

_FEW_RECORDINGS = 5
"""A submission is refused if the recordings without events outnumber the others by more than this."""
_ROLES = {
    "id": ID_COLUMNS,
    "step": (*STEP_COLUMNS, "feature_end_sample"),
    "time": TIME_COLUMNS[:3],
    "probability": ("probability", "prob", "proba"),
    "prediction": ("prediction", "predicted", "pred"),
    "event": EVENT_COLUMNS,
    "score": ("score", "confidence"),
    "model": ("model", "model_name", "detector", "algorithm", "method", "sleepparam"),
    "cleaning": ("cleaningcode",),
    "uncleaned": ("error_onset",),
    "stage": HYPNOGRAM_ROLES["stage"],
    "duration": HYPNOGRAM_ROLES["duration"],
    "epoch": HYPNOGRAM_ROLES["epoch"],
    "end": HYPNOGRAM_ROLES["end"],
    **DIARY_ROLES,
}


class Replays(NamedTuple):
    """The answers for each series that is scored, and the `strangers` that are in no series of the cohort."""

    by_series: Mapping[str, Replay]
    strangers: list[str]


def read_predictions(
    path: Path,
    ids: Collection[str],
    cohort: Mapping[str, Clock],
    scratch: Path,
    reading: Reading,
    column: str | None = None,
) -> Replays:
    """Read predictions in any of their shapes, for the series that are scored. A `column` is one of stages."""
    if column or path.is_dir() or path.suffix.lower() == ".edf":
        return _stages(path, ids, cohort, reading, column)
    table = open_table(path, _ROLES)
    use_named_columns(table, reading.columns or {})
    if "stage" in (reading.columns or {}) or _is_a_hypnogram(table):
        _check_one_whole_model(table)
        own = (
            table.matches["prediction"][0] if "prediction" in table and "stage" not in (reading.columns or {}) else None
        )
        return _stages(path, ids, cohort, reading, own)
    if not table.matches.keys() & {"id", "step", "onset"} and suffix_of(path) in (".txt", ".json"):
        return _stages(path, ids, cohort, reading, None)
    table.require("id", advice=NAME_IT)
    _check_one_whole_model(table)
    if "probability" in table or "prediction" in table:
        return _probabilities(table, ids, cohort, scratch, reading)
    named = reading.columns or {}
    if all(role in named or candidates(table.header, role) for role in ("onset", "wakeup")):
        find_diary_columns(table, named)
        periods = by_recording(read_periods(table, reading, allow_steps=True)[0], cohort, path)
        strangers = refuse_misspelt(periods, cohort, path)
        if absent := [id_ for id_ in ids if id_ not in periods]:
            raise InputError(
                f"{path}: there is no row for {some(absent)}. A row with a blank onset and wakeup says none was found."
            )
        return Replays({id_: Periods(periods[id_]) for id_ in ids}, strangers)
    if "event" in table:
        return _submission(table, ids, cohort)
    raise InputError(
        f"{path}: its columns are {some(table.header, 12)}. Beside series_id, predictions need "
        "step and probability; or onset and wakeup; or step, event and score; or a stage and its epoch or timestamp. "
        "Name a column of stages with --column stage=NAME."
    )


def _is_a_hypnogram(table: Table) -> bool:
    """Whether its answers are stages, and not numbers for samples or frames."""
    if "probability" in table or "step" in table:
        return False
    if "prediction" not in table:
        return "stage" in table and any(role in table for role in ("time", "epoch", "duration", "end"))
    if "time" not in table:
        return "epoch" in table
    texts = (text for rows in table.batches("prediction") for text in rows.distinct("prediction")[0])
    return not all(as_key(text) in ("0", "1", "", "nan") for text in texts)


def _stages(
    path: Path, ids: Collection[str], cohort: Mapping[str, Clock], reading: Reading, column: str | None
) -> Replays:
    hypnograms = by_recording(read_hypnograms(path, reading, column)[0], cohort, path)
    strangers = refuse_misspelt(hypnograms, cohort, path)
    if hypnograms.keys().isdisjoint(ids):
        raise InputError(
            f"{path}: it has {some(hypnograms, 3)}, and the reference has {some(ids, 3)}. Name the reference's files "
            "by the id alone, as in P01.csv, and have that id in the name of each other file."
        )
    absent = [id_ for id_ in ids if id_ not in hypnograms]
    lacking = Absent(
        f"{path}: there are no stages for {some(absent)}. Every run is scored on the same people, "
        f'so add theirs, or make the study with --leave-out "{",".join(absent[:MOST_NAMED])}".'
    )
    parts = [part for id_ in ids if id_ in hypnograms for part in hypnograms[id_].parts]
    seconds = next(iter(cohort.values())).sample_seconds
    if reading.epoch_seconds is None and seconds != USUAL_EPOCH_SECONDS and any(part.unit > 1 for part in parts):
        raise InputError(f"{path}: say how long its epochs are, with --epoch-seconds. The study's are {seconds} s.")
    if any(part.is_coded for part in parts):
        found = set(np.unique(np.concatenate([part.codes for part in parts])).tolist()) - {UNSCORED}
        _check_codes_are_its_own(found, reading, f"{path}: {quoted(column) if column else 'it'}")
    replays: dict[str, Replay] = {
        id_: Stages(hypnograms[id_], reading.unscored == "wake") if id_ in hypnograms else lacking for id_ in ids
    }
    return Replays(replays, strangers)


def _check_codes_are_its_own(found: set[int], reading: Reading, whose: str) -> None:
    """Refuse a device whose stages, as they were `found`, suggest that `--stages` names another tool's codes."""
    stages = reading.stages or {}
    binary = {code_of(number, stages) for number in ("0", "1")}
    if len(stages) > 2 and binary == found and SLEEP not in binary:
        raise InputError(
            f"{whose} has only the stages that --stages calls 0 and 1, so those may mean wake and sleep. "
            "If they do, write those words."
        )
    named = {code_of(name): code for code, name in stages.items()}
    expected = {REM: "REM"} if reading.unscored == "wake" else {REM: "REM", WAKE: "wake"}
    for stage, name in expected.items():
        if not reading.trust_clock and len(found) > 2 and found < named.keys() and stage in named.keys() - found:
            raise InputError(
                f"{whose} never has the code {named[stage]}, which --stages calls {name}, so it may number its stages "
                "otherwise. Name just the codes that it has. In run, put its name first, as in ring:1=deep,2=light."
            )


def _check_one_whole_model(table: Table) -> None:
    if (
        "cleaning" in table
        and ("uncleaned" not in table or "_cleaned" in table.path.name)
        and "_full" not in table.path.name
    ):
        raise InputError(
            f"{table.path}: GGIR's cleaned night summary leaves out nights, which would count as wake. "
            "Give results/QC/part4_nightsummary_sleep_full.csv."
        )
    if "model" in table:
        models = {name for rows in table.batches("model") for name in rows.distinct("model")[0]} - {""}
        if len(models) > 1:
            column = quoted(table.matches["model"][0])
            raise InputError(
                f"{table.path}: its {column} has {some(sorted(models))}. Give one model's rows in each file."
            )


def _probabilities(
    table: Table, ids: Collection[str], cohort: Mapping[str, Clock], scratch: Path, reading: Reading
) -> Replays:
    role = "probability" if "probability" in table else "prediction"
    placing = ("time", "date") if "time" in table and "step" not in table else ("step",)
    table.require(placing[0])
    reader = TimeReader(table, placing, reading.date_format)
    replays, named = {id_: Probabilities(scratch / f"rows-{id_}") for id_ in ids}, set[str]()
    for rows in table.batches("id", *placing, "probability", "prediction"):
        values, series = rows.numbers(role), by_recording(dict(by_series(rows)), cohort, table.path)
        if "probability" in rows and "prediction" in rows:
            _check_agreement(rows, values)
        named |= series.keys()
        if "step" in rows:
            moments = Moments.of_steps(rows, "step", _steps(rows).astype(float))
        else:
            moments = Moments.of_times(rows, "time", timestamps(rows, reader))
        for id_ in filter(replays.__contains__, series):
            own, frames = _frames_of(moments.take(series[id_]), cohort[id_])
            at = series[id_][own]
            _check_values(rows, role, at, values[at])
            with replays[id_].scratch.open("ab") as file:
                file.write(np.rec.fromarrays([frames, values[at]], ROW).tobytes())
    return Replays(replays, refuse_misspelt(named, cohort, table.path))


def _frames_of(moments: Moments, clock: Clock) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Pair rows with frames. A timed row of a regular epoch answers each frame that ends within it."""
    frames = (moments.steps(clock) - (clock.frame - 1)) / clock.stride
    apart = np.diff(np.unique(frames.round(6)))
    length = round(float(apart.min()), 3) if len(apart) and not moments.stepped else 0
    if length not in (1, 2):
        rows = np.flatnonzero((frames >= 0) & (frames == np.floor(frames)))
        return rows, frames[rows].astype(np.int64)
    rows = np.repeat(np.arange(len(frames)), int(length))
    covered = np.ceil(frames.round(6))[rows] + np.arange(len(rows)) % int(length)
    return rows[covered >= 0], covered[covered >= 0].astype(np.int64)


def _check_agreement(rows: Rows, probability: NDArray[np.float64]) -> None:
    """A probability that contradicts the prediction beside it is rather the confidence in that."""
    predicted = sleep_or_wake(stage_codes(rows, "prediction"))
    rows.refuse_any(
        ((predicted == 0) & (probability > 0.5)) | ((predicted == 1) & (probability < 0.5)),
        "probability",
        f"contradicts the {quoted(rows.names['prediction'])} beside it. It must be the probability of sleep, and not "
        "the confidence in a prediction. Remove the column that should not be scored.",
    )


def _check_values(rows: Rows, role: str, at: NDArray[np.intp], values: NDArray[np.float64]) -> None:
    faulty = (values < 0) | (values > 1) | ((values > 0) & (values < 1) & (role == "prediction"))
    for first in at[faulty][:1].tolist():
        rows.refuse(first, role, "must be 0 or 1." if role == "prediction" else "must be from 0 to 1.")


def _submission(table: Table, ids: Collection[str], cohort: Collection[str]) -> Replays:
    table.require("step", "score")
    rows = table.read("id", "step", "event", "score")
    steps, names, scores = _steps(rows), event_names(rows), rows.numbers("score")
    rows.refuse_any(~np.isfinite(scores), "score", "must be a finite number.")
    moments = Moments.of_steps(rows, "step", steps.astype(float))
    events = {
        id_: Submission(list(map(Event, steps[at].tolist(), names[at].tolist(), scores[at].tolist())), moments.take(at))
        for id_, at in by_recording(dict(by_series(rows)), cohort, table.path).items()
    }
    strangers = refuse_misspelt(events, cohort, table.path)
    if events.keys().isdisjoint(ids):
        raise InputError(
            f"{table.path}: none of its recordings is in this partition, which has {some(ids)}. Check --partition."
        )
    if 2 * len(absent := [id_ for id_ in ids if id_ not in events]) > len(ids) + _FEW_RECORDINGS:
        raise InputError(
            f"{table.path}: it has no event in {len(absent):,} of the {len(ids):,} recordings that are scored "
            f"({some(absent, 3)}). Give the events of all folds in one file. To score only your held-out people, "
            "freeze just their recordings, and score with --partition all --trained-on none."
        )
    return Replays({id_: events.get(id_, Submission([], None)) for id_ in ids}, strangers)


def _steps(rows: Rows) -> NDArray[np.int64]:
    steps = rows.numbers("step", whole=True)
    rows.refuse_any(~((np.abs(steps) < 2**31) & (steps == np.floor(steps))), "step", "must be a whole number.")
    return steps.astype(np.int64)
