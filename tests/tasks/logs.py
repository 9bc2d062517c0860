"""Small made-up files in each tool's layout."""

import json
import math
import sys

import numpy as np

from nightproof.files.packing import open_archive
from nightproof.tasks.selecting import Choices, OpenSources, Selector

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

STAMP = "2025-01-31T12-00-00.000001"


def read(source, manifest=None, condition=None, **choices):
    chosen = Choices(**choices)
    return Selector(chosen, OpenSources(chosen, manifest)).outcomes(f"{source}::{condition}" if condition else source)


def scores_in(outcomes):
    """Each task's score or list of repeats, with None for the unscored so that they can be compared."""
    each = np.split(outcomes.values, outcomes.repeats.cumsum()[:-1]) if outcomes.ids else []
    lists = ([None if math.isnan(score) else score for score in repeats.tolist()] for repeats in each)
    return {id_: held if len(held) > 1 else held[0] for id_, held in zip(outcomes.ids, lists, strict=True)}


def scores(source, manifest=None, **choices):
    return scores_in(read(source, manifest, **choices))


def read_member(path, name):
    with open_archive(path) as archive:
        return archive.read(name)


def write(path, content):
    """Write bytes or text as they are, a list as JSON Lines if the suffix says so, and anything else as JSON."""
    if not isinstance(content, str | bytes):
        content = "".join(json.dumps(row) + "\n" for row in (content if path.suffix == ".jsonl" else [content]))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def inspect_sample(id, epoch=1, metadata=None, **values):
    return {"id": id, "epoch": epoch, "metadata": metadata, "scores": {k: {"value": v} for k, v in values.items()}}


def inspect_log(path, samples, status="success", task="sums", method=zipfile.ZIP_ZSTANDARD, **more):
    header = {"version": 2, "status": status, "eval": {"task": task}} | more
    if path.suffix == ".json":
        return write(path, header | {"samples": samples})
    with zipfile.ZipFile(path, "w", method) as archive:
        archive.writestr("summaries.json", samples if isinstance(samples, str) else json.dumps(samples))
        archive.writestr("header.json", json.dumps(header))
    return path


def lm_row(doc_id, filter="none", **metrics):
    row = {"doc_id": doc_id, "doc": {"level": doc_id % 2}, "target": 4, "filtered_resps": ["4"], "filter": filter}
    return row | {"metrics": list(metrics), "doc_hash": f"doc{doc_id}", "prompt_hash": "p"} | metrics


def promptfoo_row(column, position, description, success, variables=None, **more):
    return {
        "promptIdx": column,
        "testIdx": position,
        "provider": {"id": f"model-{column // 2}"},
        "prompt": {"label": ("terse", "polite")[column % 2]},
        "testCase": {"description": description, "vars": variables or {}},
        "success": success,
        "score": 0.75 if success else 0.25,
        "failureReason": 0 if success else 1,
    } | more


def promptfoo_output(rows):
    return {"evalId": "e", "results": {"version": 3, "results": rows}}


def swebench_report(**more):
    lists = {"resolved_ids": ["a"], "unresolved_ids": ["b"], "empty_patch_ids": ["c"], "error_ids": ["d"]}
    return {"total_instances": 5, "submitted_ids": ["a", "b", "c", "d"], "incomplete_ids": ["e"]} | lists | more


def junit(*cases, suite="pytest"):
    """Each case is a name, or a name and the XML within it."""
    pairs = [(case, "") if isinstance(case, str) else case for case in cases]
    body = "".join(f'<testcase classname="m" name="{name}">{inner}</testcase>' for name, inner in pairs)
    return f'<?xml version="1.0"?><testsuites><testsuite name="{suite}">{body}</testsuite></testsuites>'


def one_of_each(folder):
    """A file of every layout that reads without any choice."""
    samples = [inspect_sample(n, epoch, {"g": "x"}, match="CI"[n % 2]) for n in (1, 2) for epoch in (1, 2)]
    tests = [promptfoo_row(0, n, f"t{n}", n == 1, {"q": "é"}) for n in range(3)]
    records = [{"task_id": n // 2, "trial": n % 2, "reward": n % 3 / 2} for n in range(6)]
    contents = {
        "native.json": {"outcomes": {"é": [1, 0], "b": {"seeds": [0, 0.5]}}, "model": "m"},
        "table.csv": "id,trial,score,error\né,1,0.5,\né,2,1,\nb,1,0,\nb,2,,down\nc,1,1,\nc,2,0.25,\n",
        "records.json": records,
        "lines.jsonl": records,
        "lm.jsonl": [lm_row(n, acc=n % 2) for n in range(3)],
        "details.json": {"a__b-1": {"resolved": True, "cost": 0.5}, "a__b-2": {"resolved": False, "cost": 1}},
        "report.json": swebench_report(),
        "results.json": {"generated": ["a", "b"], "resolved": ["a"]},
        "promptfoo.json": promptfoo_output(tests),
        "promptfoo.jsonl": tests,
        "evalplus.json": {"eval": {"H/0": [{"base_status": "pass"}, {"base_status": "fail"}]}},
        "older.json": {"eval": {"H/0": {"base": [["success", [1]]], "plus": []}}},
        "junit.xml": junit("é", ("b", "<failure/>"), ("c", "<skipped/>"), "d[1-2]", "d[2-2]"),
    }
    logs = [inspect_log(folder / name, samples) for name in ("inspect.eval", "inspect.json")]
    return logs + [write(folder / name, content) for name, content in contents.items()]
