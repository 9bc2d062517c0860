"""SWE-bench: per-instance details, the harness's report, and a leaderboard's results.json."""

import math
from typing import Any

from msgspec import Struct

from nightproof.errors import some
from nightproof.outcomes.file import File
from nightproof.outcomes.ids import check_ids
from nightproof.outcomes.record import Outcomes
from nightproof.outcomes.shapes import shaped
from nightproof.outcomes.tally import Tally


class _Report(Struct):
    submitted_ids: list[str]
    resolved_ids: list[str]
    unresolved_ids: list[str]
    empty_patch_ids: list[str] = []
    infra_failure_ids: list[str] = []


class _Results(Struct):
    resolved: list[str]


def read(file: File) -> Outcomes:
    """Read any of the three layouts."""
    document = shaped(file.document, dict[str, Any], file.path)
    if "submitted_ids" in document:
        return _from_report(file, shaped(document, _Report, file.path))
    if isinstance(document.get("resolved"), list):
        return _from_results(file, shaped(document, _Results, file.path))
    return _from_details(file, shaped(document, dict[str, dict[str, Any]], file.path))


def _from_details(file: File, details: dict[str, dict[str, Any]]) -> Outcomes:
    numeric = {name: 0 for fields in details.values() for name in fields if isinstance(fields[name], int | float)}
    metric = file.pick("metric", numeric, default="resolved")
    tally = Tally(file)
    for task, fields in details.items():
        tally.add(task, None if fields.get("infra_failure") else fields.get(metric))
        tally.group(task, fields)
    return tally.outcomes("swebench")


def _from_report(file: File, report: _Report) -> Outcomes:
    file.pick("metric", ["resolved"])
    check_ids(report.submitted_ids, file.path)
    failed = {*report.unresolved_ids, *report.empty_patch_ids}
    if stray := sorted(failed.union(report.resolved_ids).difference(report.submitted_ids)):
        file.refuse(f"it has results for {some(stray)}, which submitted_ids lacks.")
    if both := sorted(failed.intersection(report.resolved_ids)):
        file.refuse(f"it lists {some(both)} as both resolved and failed.")
    scores: dict[str, float | list[float]] = dict.fromkeys(report.submitted_ids, math.nan)
    scores |= dict.fromkeys(failed.difference(report.infra_failure_ids), 0.0)
    scores |= dict.fromkeys(report.resolved_ids, 1.0)
    return file.outcomes("swebench", scores)


def _from_results(file: File, results: _Results) -> Outcomes:
    file.pick("metric", ["resolved"])
    if results.resolved:
        check_ids(results.resolved, file.path)
    return file.outcomes("swebench", dict.fromkeys(results.resolved, 1.0), unlisted_fail=True)
