"""SWE-bench: per-instance details, the harness's report, and a leaderboard's results.json."""

from typing import Any

from msgspec import Struct

from nightproof.errors import counted, some
from nightproof.tasks.ids import check_ids
from nightproof.tasks.long_table import Candidates, LongTable, columns_of
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.shapes import shaped


class _Report(Struct):
    submitted_ids: list[str]
    resolved_ids: list[str]
    unresolved_ids: list[str]
    total_instances: int | None = None
    empty_patch_ids: list[str] = []
    error_ids: list[str] = []
    incomplete_ids: list[str] = []
    infra_failure_ids: list[str] = []


class _Results(Struct):
    resolved: list[str]


def read(file: File) -> list[LongTable]:
    """Read any of the three layouts."""
    document = shaped(file.document, dict[str, Any], file.path)
    if "submitted_ids" in document:
        return [_from_report(file, shaped(document, _Report, file.path))]
    if isinstance(document.get("resolved"), list):
        resolved = shaped(document, _Results, file.path).resolved
        return [_table(file, {task: {"resolved": True} for task in resolved}, unlisted_fail=True)]
    return [_table(file, shaped(document, dict[str, dict[str, Any]], file.path))]


def _from_report(file: File, report: _Report) -> LongTable:
    """The tasks are those that were both submitted and asked for: `--instance_ids` narrows only the second."""
    check_ids(report.submitted_ids, file.path)
    failed = {*report.unresolved_ids, *report.empty_patch_ids}
    if stray := sorted(failed.union(report.resolved_ids).difference(report.submitted_ids)):
        file.refuse(f"it has results for {some(stray)}, which submitted_ids lacks.")
    if both := sorted(failed.intersection(report.resolved_ids)):
        file.refuse(f"it lists {some(both)} as both resolved and failed.")
    tasks, cautions = report.submitted_ids, []
    run = failed.union(report.resolved_ids, report.error_ids, report.infra_failure_ids)
    if len(run) + len(report.incomplete_ids) == report.total_instances and (others := len(set(tasks) - run)):
        tasks = [task for task in tasks if task in run]
        cautions.append(f"left out {counted(others, 'prediction')} that the harness was not asked to run.")
    if unfinished := len(report.incomplete_ids):
        cautions.append(f"left out {unfinished:,} of {unfinished + len(tasks):,} instances, which have no prediction.")
    verdicts = dict.fromkeys(failed.difference(report.infra_failure_ids), False) | dict.fromkeys(
        report.resolved_ids, True
    )
    return _table(file, {task: {"resolved": verdicts.get(task)} for task in tasks}, cautions=cautions)


def _table(
    file: File, details: dict[str, dict[str, Any]], *, unlisted_fail: bool = False, cautions: list[str] | None = None
) -> LongTable:
    numeric = {name for fields in details.values() for name in fields if isinstance(fields[name], int | float)}
    scored = columns_of(
        [{} if fields.get("infra_failure") else fields for fields in details.values()], always=["resolved"]
    )
    return LongTable(
        where=str(file.path),
        format="swebench",
        fields=columns_of([fields | {"instance_id": task} for task, fields in details.items()], always=["instance_id"]),
        metrics={name: column for name, column in scored.items() if name in numeric or name == "resolved"},
        candidates=Candidates(task=["instance_id"], score=["resolved"]),
        unlisted_fail=unlisted_fail,
        cautions=cautions or (),
    )
