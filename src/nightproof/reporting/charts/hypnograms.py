"""The hypnogram of one series: the reference, and each run under it."""

from collections.abc import Sequence

import numpy as np

from nightproof.reporting.charts.axes import around
from nightproof.reporting.charts.model import Axis, Key, Mark, Plane, mark
from nightproof.reporting.charts.runs import label_of, tones_of
from nightproof.sleep.spans import Spans, runs_of
from nightproof.sleep.stages import Codes, finest_level, written
from nightproof.study.overview import Timeline
from nightproof.study.runs import StoredRun

_ROW, _GAP = 13, 14


def hypnogram_chart(line: Timeline, runs: Sequence[StoredRun]) -> Plane | None:
    """Each side at its own level of detail, over the time that is scored. None where no run has stages."""
    if line.reference is None or not line.staged or not len(scored := np.flatnonzero(line.reference >= 0)):
        return None
    sides = {Key("line", "ink", "reference"): line.reference} | {
        Key("line", tone, label_of(run)): line.staged[run.record.name]
        for run, tone in tones_of(runs)
        if run.record.name in line.staged
    }
    hours, top = line.trace.clock.minutes(line.trace.clock.stride) / 60, 0
    marks: list[Mark] = []
    ticks: list[tuple[float, str]] = []
    for key, codes in sides.items():
        for name, stretches in _rows(codes[scored[0] : scored[-1] + 1]).items():
            marks.append(
                mark("box", key.tone, hours * stretches[:, 0], top + 2, hours * stretches[:, 1], top + _ROW - 2)
            )
            ticks.append((top + _ROW / 2, written(name)))
            top += _ROW
        top += _GAP
    x = around([0, length := hours * (scored[-1] + 1 - scored[0])], "hours from the first scored epoch")
    x = x._replace(low=0, high=length, ticks=[tick for tick in x.ticks if 0 <= tick[0] <= length])
    return Plane(title=line.trace.id, x=x, y=Axis(top, 0, ticks), marks=marks, legend=list(sides), height=top, grid="x")


def _rows(codes: Codes) -> dict[str, Spans]:
    """The stretches of each class, with REM under wake as is usual."""
    level = finest_level(np.unique(codes).tolist())
    stretches = {name: runs_of(level.positions(codes) == place) for place, name in enumerate(level.classes)}
    return dict(sorted(stretches.items(), key=lambda item: (item[0] != "wake", item[0] != "rem")))
