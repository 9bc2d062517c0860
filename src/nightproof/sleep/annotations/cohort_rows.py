"""A table of annotations beside a whole cohort: whose each row is, and what to say of how the two fit."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nightproof.errors import some
from nightproof.sleep.annotations import Annotated, Annotations
from nightproof.sleep.annotations.clock_check import Contrasts, check_clock
from nightproof.sleep.annotations.doubts import doubts_about
from nightproof.sleep.annotations.visits import rows_of_recordings
from nightproof.sleep.ids import unmatched
from nightproof.sleep.series import Clock


@dataclass(frozen=True)
class CohortRows:
    """The `rows` of each recording in a `file`, and the `strangers` in it that have no recording."""

    file: Path | None
    rows: Mapping[str, Annotated]
    strangers: list[str]

    @classmethod
    def of(
        cls, annotations: Annotations, file: Path | None, people: Mapping[str, str], left_out: Collection[str] = ()
    ) -> Self:
        """`people` says whose each recording is. The rows of those that were `left_out` are set aside."""
        rows = rows_of_recordings(annotations.series, people, file, left_out)
        return cls(file, rows, unmatched(rows, people, file))

    def checked_against(
        self, contrasts: Mapping[str, Contrasts | None], extents: Mapping[str, tuple[Clock, int]], *, trust_clock: bool
    ) -> list[str]:
        """Refuse rows that are on another clock than the recordings, and give notes on any that are in doubt."""
        notes = check_clock({id_: own for id_, own in contrasts.items() if own}, self.file, is_trusted=trust_clock)
        if self.strangers:
            notes.append(f"The rows for {some(self.strangers)} have no recording, and are ignored.")
        return [*notes, *doubts_about(self.rows, extents)]
