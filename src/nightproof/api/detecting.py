"""The verb that needs no labels: `detect`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from nightproof.api.entry import Groups, PathLike, located, located_groups, verb
from nightproof.api.results import Nights
from nightproof.api.shown import shown
from nightproof.errors import InputError
from nightproof.reporting.pages import nights_page
from nightproof.sleep.reading import Reading
from nightproof.sleep.sources.finding import find_source
from nightproof.study.bundles import read_bundle
from nightproof.study.detecting import Search, detect_nights
from nightproof.study.night_files import Outputs
from nightproof.workers import Workers

if TYPE_CHECKING:
    from concurrent.futures import Executor


@verb
def detect(
    source: PathLike,
    output: PathLike,
    *,
    means: PathLike | None = None,
    epochs: PathLike | None = None,
    html: PathLike | None = None,
    overwrite: bool = False,
    detector: str | None = None,
    bundle: PathLike | None = None,
    events: PathLike | None = None,
    groups: Groups | None = None,
    parquet: PathLike | None = None,
    timezone: str | None = None,
    date_format: str | None = None,
    enmo_unit: str | None = None,
    angle_unit: str | None = None,
    columns: Mapping[str, str] | None = None,
    diary_date: str | None = None,
    twelve_hour: bool = False,
    trust_clock: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
) -> Nights:
    """Find each night in some recordings, say whether it is valid, and measure its sleep.

    Args:
        source: A table of recordings, or a folder of tables, device files or stored series.
        output: The file for the table of nights, which ends in `.csv`, `.tsv`, `.xlsx` or `.parquet`.
        means: A file for each person's means over their valid nights.
        epochs: A file for the state of every epoch: sleep, wake, nonwear or missing.
        html: A file for a page with an actogram of each recording.
        overwrite: Whether to replace such files from an earlier call. No other file is ever replaced.
        detector: The name of a built-in rule. The default is the usual one for the recordings.
        bundle: Or a bundle, whose detector is used.
        events: A diary, to guide the search and to give sleep latency.
        groups: The person behind each recording: a mapping, or a file. Without it, each is another person's.
        parquet: The file that sleepkit's HDF5 files came from, unless it lies beside them.
        timezone: Where recordings without local offsets were made, such as `"Europe/Berlin"` or `"-05:00"`.
        date_format: `"dmy"`, `"mdy"`, `"ymd"` or a pattern such as `"%d/%m/%Y"`, where dates are ambiguous.
        enmo_unit: `"g"` or `"mg"`, for ENMO in tables. The default is g.
        angle_unit: `"deg"` or `"rad"`, for anglez in tables. The default is degrees.
        columns: The column for each role that has an unusual name, such as `{"onset": "Fell asleep"}`.
        diary_date: Whose date stands beside times of day: `"night"`, `"onset"`, `"wakeup"` or `"calendar"`.
        twelve_hour: Whether a diary's onsets such as 11:30 are at night.
        trust_clock: Whether to keep nights that would fit the recordings' movement better at other times.
        workers: How many local threads to use. The default is one for each core, up to 8.
        scheduler: The address of a Dask cluster to work on instead, which shares this filesystem.
        executor: Or any `concurrent.futures` executor.

    >>> import nightproof
    >>> result = nightproof.detect(nightproof.simulate("recordings"), "nights.csv", html="nights.html")
    >>> result.means[0].person, result.means[0].nights
    ('sim000', 4)
    """
    if detector is not None and bundle is not None:
        raise InputError("give either --detector or --bundle, not both.")
    outputs = Outputs(
        nights=located(output), means=located(means), epochs=located(epochs), page=located(html), overwrite=overwrite
    )
    diary, people = located(events), located_groups(groups)
    besides = [file for file in (*outputs.paths, diary, people) if isinstance(file, Path)]
    search = Search(
        source=find_source(located(source), besides=besides, parquet=located(parquet)),
        detector=detector if bundle is None else read_bundle(located(bundle)),
        diary=diary,
        groups=people,
        reading=Reading(
            timezone=timezone,
            date_format=date_format,
            enmo_unit=enmo_unit,
            angle_unit=angle_unit,
            columns=columns,
            diary_date=diary_date,
            twelve_hour=twelve_hour,
            trust_clock=trust_clock,
        ),
    )
    return shown(detect_nights(search, outputs, nights_page, Workers(workers, scheduler, executor)), Nights)
