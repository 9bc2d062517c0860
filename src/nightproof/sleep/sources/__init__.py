"""From users' recordings to checked series, in memory that depends on the longest series and not on the cohort."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from operator import call
from pathlib import Path

from nightproof.errors import InputError
from nightproof.sleep.ids import check_names
from nightproof.sleep.reading import Reading
from nightproof.sleep.sources.assembling import ScannedSeries
from nightproof.sleep.sources.columns import open_recording
from nightproof.sleep.sources.resuming import KeptScan
from nightproof.sleep.sources.scanning import Pieces, Scan
from nightproof.workers import Workers


def scan(
    files: Mapping[Path, str],
    scratch: Path,
    reading: Reading,
    labels: str | None,
    workers: Workers,
    kept: Path | None = None,
) -> dict[str, ScannedSeries]:
    """Read tables and device files, and give each series in them ready to be assembled.

    Each file comes with the id for a recording that holds none. What is read may be `kept` in a folder for another try.
    """
    # Only a Parquet file can be read from the middle. With many files there is no need to.
    divisible = {file for file in files if file.suffix.lower() == ".parquet" and len(files) < 32}
    parts = [
        (file, part)
        for file in files
        for part in (open_recording(file, labels, reading).table.parts() if file in divisible else [None])
    ]
    scans = [
        Scan(source=file, id=files[file], part=part, scratch=scratch / f"{number}.rows", reading=reading, labels=labels)
        for number, (file, part) in enumerate(parts)
    ]
    series: dict[str, list[Pieces]] = defaultdict(list)
    work: list[Callable[[], dict[str, Pieces]]] = [each if kept is None else KeptScan(each, kept) for each in scans]
    for found in workers.map(call, work, "Reading recordings"):
        for id_, pieces in found.items():
            series[id_].append(pieces)
    read = {pieces.source for found in series.values() for pieces in found}
    if empty := [file for file in files if file not in read]:
        raise InputError(f"{empty[0]}: the table has no rows.")
    single = [id_ for id_, found in series.items() if sum(pieces.rows for pieces in found) == 1]
    if len(single) > max(10, len(series) / 2):
        source = series[single[0]][0].source
        raise InputError(f"{source}: its id column seems to number the rows, not the recordings. Rename or remove it.")
    first = next(iter(files))
    check_names(series, "recording id", first if len(files) == 1 else first.parent)
    return {id_: ScannedSeries(id_, series[id_], reading) for id_ in sorted(series)}
