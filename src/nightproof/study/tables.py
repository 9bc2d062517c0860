"""A study's results as plain tables, for a paper's supplement or for another program."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from nightproof.files.publishing import publishing
from nightproof.files.tables.writing import write_table
from nightproof.sleep.metrics.estimates import Estimate
from nightproof.sleep.metrics.headlines import HEADLINES
from nightproof.sleep.metrics.stages import OF_ONE_STAGE
from nightproof.stats.jackknife import defined
from nightproof.study.overview import Overview
from nightproof.study.runs import StoredRun

Row = dict[str, object]


def write_tables(overview: Overview, output: Path) -> None:
    """Make a folder of CSV files. A table without any row is left out."""
    runs = [run for scored in overview.partitions for run in scored.runs]
    makers = {"series": _series, "metrics": _metrics, "agreement": _agreement, "stages": _stages, "matrix": _matrix}
    tables = {
        name: [{"partition": run.record.partition, "run": run.record.name, **row} for run in runs for row in rows(run)]
        for name, rows in makers.items()
    }
    with publishing(output) as draft:
        draft.mkdir()
        for name, rows in tables.items():
            if rows:
                _write(draft / f"{name}.csv", rows)


def _write(path: Path, rows: Sequence[Row]) -> None:
    header = list(dict.fromkeys(name for row in rows for name in row))
    write_table(path, header, [[row.get(name) for name in header] for row in rows])


def _series(run: StoredRun) -> Iterator[Row]:
    """Each recording alone. Where it has several nights, a measure is their mean."""
    series, pairs = run.metrics.series, run.metrics.pairs()
    alone = run.metrics.by_series()
    metrics = {name: pooled.alone for name in HEADLINES if (pooled := alone.pooled(name))}
    if matrices := alone.matrices:
        for stage in matrices.classes:
            metrics |= {f"{stage}_{name}": matrices.of_stage(stage, name).alone for name in OF_ONE_STAGE}
    for at, id_ in enumerate(alone.names):
        row: Row = {"series_id": id_, "group": series[id_].group, "frames": series[id_].eligible_frames}
        row |= {name: defined(values[at]) for name, values in metrics.items()}
        for name, nights in pairs.get(id_, {}).items():
            reference, observed = np.mean(nights, axis=0).tolist() if nights else (None, None)
            row |= {f"{name}_reference": reference, f"{name}_observed": observed}
        yield row


def _metrics(run: StoredRun) -> Iterator[Row]:
    for name in HEADLINES:
        if found := run.metrics.headline(name):
            mean, sd = run.metrics.by_group(name)
            yield {"metric": name, **found.to_dict(), "group_mean": mean, "group_sd": sd}


def _agreement(run: StoredRun) -> Iterator[Row]:
    for name, limits in (run.metrics.agreement.measures if run.metrics.agreement else {}).items():
        row: Row = {"measure": name, "unit": limits.unit, "n": limits.n}
        for side, spread in (("reference", limits.reference), ("observed", limits.observed)):
            row |= {f"{side}_mean": spread and spread.mean, f"{side}_sd": spread and spread.sd}
        row |= (
            _columns("bias", limits.bias) | _columns("loa_low", limits.loa_low) | _columns("loa_high", limits.loa_high)
        )
        if trend := limits.trend:
            row |= _columns("bias_slope", trend.bias_slope) | _columns("spread_slope", trend.spread_slope)
            for part, line in (("bias_line", trend.bias), ("half_width_line", trend.half_width)):
                row |= {f"{part}_intercept": line and line.intercept, f"{part}_slope": line and line.slope}
        yield row


def _stages(run: StoredRun) -> Iterator[Row]:
    for stage, figures in (run.metrics.stages.by_stage if run.metrics.stages else {}).items():
        for name, figure in figures.items():
            by_group = {"group_mean": figure.mean, "group_sd": figure.sd}
            yield {"stage": stage, "metric": name, **figure.pooled.to_dict(), **by_group}


def _matrix(run: StoredRun) -> Iterator[Row]:
    if stages := run.metrics.stages:
        for reference, counts, shares in zip(stages.classes, stages.confusion, stages.shares, strict=True):
            for observed, frames, share in zip(stages.classes, counts, shares, strict=True):
                by_group = {"share": share.pooled.value, "group_mean": share.mean, "group_sd": share.sd}
                yield {"reference": reference, "observed": observed, "frames": frames, **by_group}


def _columns(name: str, estimate: Estimate) -> Row:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
