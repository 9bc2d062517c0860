"""The results of the verbs that work on recordings."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nightproof.api.shown import Shown
from nightproof.reporting import studies
from nightproof.reporting.blocks import Block
from nightproof.reporting.looks import look_of_run
from nightproof.reporting.nights import nights_blocks
from nightproof.reporting.words import leak
from nightproof.sleep.metrics.tallies import Metrics
from nightproof.study import bundles, detecting, summary, verifying
from nightproof.study.looking import look_at, seen_in
from nightproof.study.runs import StoredRun


class Summary(summary.Summary, Shown, frozen=True):
    """What `ingest`, `audit` or `split` found."""

    def _blocks(self) -> Iterable[Block]:
        return studies.summary_blocks(self)


class Verification(verifying.Verification, Shown, frozen=True):
    """Whether everything is `ok`, and otherwise the `problems`. It is true if everything is."""

    def __bool__(self) -> bool:
        return self.ok

    def _blocks(self) -> Iterable[Block]:
        return studies.verification_blocks(self)


class Bundle(bundles.BundleRecord, Shown, frozen=True):
    """What a bundle says of its run."""

    def _blocks(self) -> Iterable[Block]:
        return studies.metrics_blocks(self.name, self)


class Nights(detecting.Nights, Shown, frozen=True):
    """The `nights` that a detector found, one for each day, and each person's `means` over the valid ones."""

    def _blocks(self) -> Iterable[Block]:
        return nights_blocks(self)


@dataclass(frozen=True, repr=False)
class Run(Shown):
    """A scored detector. It stands for its folder wherever a path is taken, as in `compare`."""

    stored: StoredRun
    others: tuple["Run", ...] = ()
    """Those that the same call scored after it."""

    @property
    def path(self) -> Path:
        """Its folder."""
        return self.stored.path

    @property
    def name(self) -> str:
        """Its name."""
        return self.stored.record.name

    @property
    def exposure(self) -> str:
        """`held_out` or `descriptive`."""
        return self.stored.record.exposure

    @property
    def metrics(self) -> Metrics:
        """Its metrics, pooled from the counts in its `metrics.json`."""
        return self.stored.metrics

    @cached_property
    def look(self) -> int | None:
        """The look at the frozen test at which its answers were first seen; None if it is free."""
        ledger = look_at(self.stored.study, [self.stored.record])
        standing = ledger.standing(seen_in(self.stored.record).answers_sha256) if ledger else None
        return standing.look if standing else None

    def to_dict(self) -> dict[str, Any]:
        others = {"others": [other.to_dict() for other in self.others]} if self.others else {}
        return {"name": self.name, "look": self.look, **self.metrics.to_dict(), **others}

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<Run {self.name} on {self.stored.record.partition}>"

    def _blocks(self) -> Iterable[Block]:
        for run in (self, *self.others):
            look = [look_of_run(run.look)] if run.look else []
            leaked = leak(run.stored.groups_seen, run.stored.groups)
            yield from studies.metrics_blocks(run.name, run.metrics, leaked, [*look, *run.stored.cautions])
