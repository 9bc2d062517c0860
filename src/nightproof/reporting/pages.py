"""Single-file HTML pages."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from nightproof.comparison.results import Comparison, Ranking
from nightproof.files.hashing import UNSEALED, sealed
from nightproof.reporting.blocks import as_html
from nightproof.reporting.comparisons import comparison_blocks, ranking_blocks

if TYPE_CHECKING:
    from nightproof.study.folder import Folder
    from nightproof.study.runs import StoredRun


def comparison_page(result: Comparison) -> str:
    """The page of `compare --html`."""
    return as_html(comparison_blocks(result))


def ranking_page(result: Ranking) -> str:
    """The page of `rank --html`."""
    return as_html(ranking_blocks(result))


def study_page(folder: "Folder", runs: "Mapping[str, Sequence[StoredRun]]", rankings: Mapping[str, Ranking]) -> bytes:
    """A study's `report.html`. Its last line seals it."""
    body = "".join(as_html(ranking_blocks(ranking, partition)) for partition, ranking in rankings.items())
    return sealed(f'{body}\n<!-- "schema": "nightproof.report/v1", "self_sha256": "{UNSEALED}" -->\n'.encode())
