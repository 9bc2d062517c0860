"""Tell a file's format by its content."""

import re
from itertools import islice
from typing import Any

from nightproof.files.packing import suffix_of
from nightproof.files.strict_json import read_json_lines
from nightproof.tasks.readers.file import File

FORMATS = (
    "native",
    "table",
    "inspect",
    "lm-eval",
    "swebench",
    "promptfoo",
    "evalplus",
    "junit",
    "terminal-bench",
    "harbor",
    "deepeval",
    "helm",
    "oaieval",
    "braintrust",
)
SUFFIXES = (".json", ".jsonl", ".ndjson", ".eval", ".xml", ".csv", ".tsv", ".parquet", ".xlsx", ".xls", ".ods")
"""Of the files that are read from a folder."""
_BINARY_TABLES = (b"PAR1", b"\xd0\xcf\x11\xe0", b"\x89HDF")
# Logs can be huge. One that opens as its tool writes it is known unparsed, so that its reader can skip the transcripts.
_STARTS = {
    "inspect": r'\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":\s*\{',
    "promptfoo": r'\{\s*"evalId":\s*("[^"]*"|null),\s*"results":\s*\{\s*"version"',
    "braintrust": r'(?s)\[\s*\{(?=.*"span_parents":)(?=.*"root_span_id":)(?=.*"experiment_id":)',
    "helm": r'(?s)\[\s*\{\s*"instance_id":.{,500}?"train_trial_index":\s*\d+,\s*"stats":',
}


def format_of(file: File) -> str:
    """Name a file's format. A JSON object is native unless it has a shape that native outcomes cannot have."""
    suffix = suffix_of(file.path)
    if file.head.startswith(_BINARY_TABLES):
        return "table"
    if file.is_zip:
        is_workbook = suffix in (".xlsx", ".ods") or b"[Content_Types].xml" in file.head or b"xl/" in file.head[:100]
        return "table" if is_workbook else "inspect"
    if not file.start:
        file.refuse_unfinished("the file is empty.")
    if file.start.startswith("<") and suffix not in (".csv", ".tsv"):
        return "junit"
    if file.is_json_lines:
        return _of_row(next(read_json_lines(file.path))[1])
    if known := next((name for name, start in _STARTS.items() if re.match(start, file.start)), None):
        return known
    if file.start.startswith("{"):
        return _of_object(file, file.document)
    if suffix in (".json", ".eval", ".xml") and not re.match(r"\[\s*\{", file.start):
        file.refuse("this is not an object from id to score, a list of records or a known tool's log.")
    return "table"


def _of_row(row: object) -> str:
    if _has(row, "doc_id", "filtered_resps") or _has(row, "doc_id", "doc_hash"):
        return "lm-eval"
    if isinstance(row, dict) and _has(row.get("spec"), "eval_name"):
        return "oaieval"
    if _has(row, "root_span_id", "span_parents", "experiment_id"):
        return "braintrust"
    return "promptfoo" if _has(row, "promptIdx", "testIdx") else "table"


def _of_object(file: File, document: dict[str, Any]) -> str:
    if isinstance(document.get("outcomes"), dict):
        return "native"
    run, results = document.get("eval"), document.get("results")
    if _has(run, "task") and isinstance(document.get("status"), str):
        return "inspect"
    if _has(task := _first(run), "base") or _has(_first(task), "base_status"):
        return "evalplus"
    if _has(results, "results") or _has(_first(results), "promptIdx"):
        return "promptfoo"
    if _has(document, "results", "n-shot") and isinstance(results, dict):
        file.refuse(
            "this holds only lm-evaluation-harness's totals. Give the samples_*.jsonl files that --log_samples writes."
        )
    if _has(_first(results), "task_id", "trial_name", "is_resolved"):
        return "terminal-bench"
    if _has(document, "n_total_trials", "stats") or _has(document, "task_name", "trial_name", "task_checksum"):
        return "harbor"
    if _has(document, "testCases", "conversationalTestCases") or _has(document, "testRunData"):
        return "deepeval"
    if _has(_first(document.get("testCases")), "name", "metricsData"):
        return "deepeval"
    if _is_swebench(document):
        return "swebench"
    return "table" if _is_table(document) else "native"


def _is_table(document: dict[str, Any]) -> bool:
    """Whether an object holds a list of records, or is a data frame as pandas writes one.

    >>> by_column = {"id": {"0": "a", "1": "b", "2": "c"}, "score": {"0": 1, "1": 0, "2": 1}}
    >>> split = {"columns": ["id", "score"], "data": [["a", 1]]}
    >>> of_lists = {"id": ["a", "b", "c"], "score": [1, 0, 1]}
    >>> records, repeats = {"results": [{"id": "a", "score": 1}]}, {"a": [1, 0, 1], "b": [0, 0, 1]}
    >>> list(map(_is_table, [by_column, split, of_lists, records, repeats]))
    [True, True, True, True, False]
    """
    first, others = _first(document), list(islice(document.values(), 1, 100))
    # Anything smaller than three rows of two columns is more likely a few tasks with their details.
    if isinstance(first, dict) and first and "seeds" not in first and len(first) + len(document) > 4:
        return all(isinstance(held, dict) for held in others) or _holds_records(document)  # By column, or by id.
    is_split = isinstance(_first(document.get("columns")), str) and isinstance(_first(document.get("data")), list)
    are_columns = bool(others) and all(isinstance(held, list) and len(held) > 2 for held in (first, *others))
    return (
        is_split
        or _holds_records(document)
        or (are_columns and any(isinstance(_first(held), str) for held in (first, *others)))
    )


def _holds_records(document: dict[str, Any]) -> bool:
    outer = list(islice(document.values(), 100))
    inner = [value for held in outer if isinstance(held, dict) for value in held.values()]
    return any(isinstance(held, list) and isinstance(_first(held), dict) for held in (*outer, *inner))


def _is_swebench(document: dict[str, Any]) -> bool:
    """Whether it has details by instance, is the harness's report, or is a leaderboard's lists of ids."""
    if _has(details := _first(document), "resolved"):
        return not _has(details, "seeds")
    if _has(document, "submitted_ids", "resolved_ids"):
        return isinstance(_first(document["submitted_ids"]), str)
    if not isinstance(document.get("resolved"), list):
        return False
    firsts = {type(_first(ids)) for ids in document.values() if isinstance(ids, list) and ids}
    return firsts == {str} or (not firsts and "no_generation" in document)


def _has(value: object, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def _first(value: object) -> object:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(iter(members), None)
