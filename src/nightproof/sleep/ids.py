"""Series ids: what they may be, which columns hold them, and how a user's table is matched to a cohort."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from nightproof.errors import InputError, quoted, some
from nightproof.files.tables import Rows
from nightproof.protocol.spelling import refuse_misspelt
from nightproof.sleep.naming import VALID_ID, full_id, short_id, stem_of

T = TypeVar("T")
ID_COLUMNS = (
    *("series_id", "series", "recording_id", "recording", "subject_id", "subject"),
    *("participant_id", "participant", "patient_id", "patient", "person_id", "person", "pid", "id"),
)


def check_names(names: Iterable[str], what: str, where: object, advice: str = "Use") -> None:
    """Refuse names that cannot name a file on every system, or that would name the same one."""
    seen: dict[str, str] = {}
    for name in names:
        if not isinstance(name, str) or not VALID_ID.fullmatch(name):
            raise InputError(
                f"{where}: {quoted(name)} cannot be a {what}, which names a file. "
                f"{advice} up to 128 letters, digits, _ and -, beginning with a letter or digit."
            )
        if (other := seen.setdefault(name.lower(), name)) != name:
            raise InputError(f"{where}: the {what}s {some([other, name])} differ only in letter case. Rename one.")


def is_reserved(name: str) -> bool:
    """Whether Windows keeps a name for a device, whatever suffix follows it."""
    return bool(re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", name))


def stored_path(cohort: Path, id_: str) -> Path:
    """The HDF5 file of a series. A reserved name takes a `+`, which no id has; the first release wrote none."""
    plain, marked = cohort / f"{id_}.h5", cohort / f"{id_}+.h5"
    return marked if is_reserved(id_) and (marked.exists() or not plain.is_file()) else plain


def id_of_stored(path: Path) -> str:
    """The id of the series in an HDF5 file."""
    return path.stem.removesuffix("+")


def recording_named(name: str, recorded: Collection[str]) -> str:
    """The id of the recording that a table names by its file, as GGIR does; any other name stays as it is."""
    if name in recorded:
        return name
    guesses = [full_id(name), short_id(name)]
    if stem_of(name) != name:  # As in P01_hypnogram.csv, hypnogram_P01.csv or sub-P01_stages.csv.
        breaks = [match.start() for match in re.finditer("[_-]", guesses[0])]
        guesses += [*(guesses[0][:at] for at in reversed(breaks)), *(guesses[0][at + 1 :] for at in breaks)]
        within = [word for word in re.split("[_-]", guesses[0]) if word in recorded and not word.isdigit()]
        guesses += within if len(within) == 1 else []
    return next((id_ for id_ in guesses if id_ in recorded), name)


def by_recording(rows: Mapping[str, T], recorded: Collection[str], where: object) -> dict[str, T]:
    """A table's rows of each series, under the ids of the recordings."""
    if len(rows) == len(recorded) == 1 and _names_nobody(next(iter(rows))):
        return dict(zip(recorded, rows.values(), strict=True))
    names: dict[str, str] = {}
    for name in rows:
        if (other := names.setdefault(recording_named(name, recorded), name)) != name:
            raise InputError(
                f"{where}: {some([other, name])} name one recording. Spell them alike, or join their files."
            )
    return {id_: rows[name] for id_, name in names.items()}


def _names_nobody(name: str) -> bool:
    """Whether it is a file's name, and says only what kind of file that is."""
    kinds = r"(?i)(sleep)?[ _-]?(diary|log|hypnogram|stages|scoring|psg|events|labels|nights)"
    return stem_of(name) != name and bool(re.fullmatch(kinds, stem_of(name)))


def by_series(rows: Rows) -> Iterator[tuple[str, NDArray[np.intp]]]:
    """Each series in a batch, with the positions of its rows."""
    ids, codes = series_codes(rows)
    return zip(ids, np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1]), strict=True)


def series_codes(rows: Rows) -> tuple[list[str], NDArray[np.int32]]:
    """The ids in a batch, and each row's position among them."""
    ids, codes = rows.distinct("id")
    if "" in ids:
        rows.refuse_any(codes == ids.index(""), "id", "is blank. Every row needs the id of its recording.")
    return ids, codes


def unmatched(named: Collection[str], recorded: Collection[str], where: object) -> list[str]:
    """The ids in a table that have no recording. They are refused wherever they may be misspellings."""
    strangers = refuse_misspelt(named, recorded, where)
    if strangers and (unnamed := [id_ for id_ in recorded if id_ not in named]):
        advice = (
            "Correct the ids, or remove those rows. If a diary names people, say whose each recording is with --groups."
        )
        if stem_of(strangers[0]) != strangers[0]:
            advice = (
                "Name the column of ids with --column id=NAME. If a file has none, begin its name with the id, "
                f"as in {unnamed[0]}_{strangers[0]}."
            )
        raise InputError(
            f"{where}: there is no recording for {some(strangers)}, and no row for {some(unnamed)}. {advice}"
        )
    return strangers
