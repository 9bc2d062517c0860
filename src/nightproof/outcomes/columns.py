"""Which columns of a table of outcomes play which role."""

import re
from typing import NoReturn

from nightproof.errors import quoted, some
from nightproof.files.tables import Roles, Table, open_table
from nightproof.outcomes.file import File, refuse_choice

_IDS = "task_id instance_id question_id problem_id example_id item_id case_id test_id doc_id id sample_id qid uid"
_LOOSE_IDS = "task task_name test test_name test_case case problem item example instance name question"
_SCORES = "score reward passed pass success correct is_correct resolved solved accuracy acc exact_match grade"
_LOOSE_SCORES = "outcome result verdict value status"
_REPEATS = "repeat trial epoch seed run attempt rep repetition replicate rollout iteration sample_index run_id"
_CONDITIONS = "condition model model_name model_id system variant arm treatment agent provider method config experiment"
_SCOPES = "task task_name benchmark dataset suite subset subject split category language filter group"
_SCORE_LIKE = re.compile(r"(?i)(?!(max|min)\w*.score)[^.]*(score|reward|accuracy|grade)")


def opened(file: File) -> Table:
    """Open a table with a role for each column that may matter."""
    table = open_table(file.path, _roles(file))
    table.require(*(role for role in table.roles if role.startswith("named ")))
    if not roles_of(table, "id"):
        file.refuse(f"no column holds the task's id. Name one with --id-column from {some(table.header, 30)}.")
    return table


def roles_of(table: Table, kind: str) -> list[str]:
    """The roles of one kind (id, repeat, condition or scope) that have a column which nothing else has claimed."""
    roles = [role for role in table.matches if role.removeprefix("named ").split()[0] == kind]
    taken = {table.matches[role][0] for role in table.matches if role.startswith("named ") or role in ("id", "chosen")}
    return [role for role in roles if role.startswith("named ") or kind == "id" or table.matches[role][0] not in taken]


def score_role(file: File, table: Table) -> str:
    """The role that holds the scores: a condition's own column, the chosen metric's, or the one with a usual name."""
    role = next((role for role in ("chosen", "score", "loose score") if role in table), None)
    if "wide" in table and not (role and roles_of(table, "condition")):
        file.choice("condition")
        return "wide"
    metric = file.choice("metric")
    if role is None or (metric is not None and role != "chosen" and "metric" not in table):
        _refuse_without_score(file, table)
    names = [name for name in table.matches[role] if name.lower() != "status"] or table.matches[role]
    if metric is None:
        names += [name for name in table.header if _SCORE_LIKE.fullmatch(name) and name not in names]
    if len(names) > 1:
        refuse_choice(file.path, "metric", None, names)
    file.picked["metric"] = names[0]
    if role == "loose score":
        file.note(f"scores are read from its column {quoted(names[0])}. --metric names another.")
    return role


def _refuse_without_score(file: File, table: Table) -> NoReturn:
    ids = {table.matches[role][0] for role in roles_of(table, "id")}
    wanted = file.choices.metric or file.choices.condition
    fault = f"there is no column {quoted(wanted)}" if wanted else "no column has a usual name for a score"
    if not (others := [name for name in table.header if name and name not in ids]):
        file.refuse(f"{fault}. Add a column of scores.")
    file.refuse(
        f"{fault}. Choose with --metric, or with FILE::NAME if each condition has a column, from {some(others, 30)}."
    )


def _roles(file: File) -> Roles:
    choices = file.choices
    roles: dict[str, list[str]] = {
        "score": _SCORES.split(),
        "loose score": _LOOSE_SCORES.split(),
        "metric": ["metric", "metric_name", "scorer"],
        "question": ["question"],
        "status": ["status", "state", "outcome", "result"],
        "error": ["error", "errored", "is_error", "error_message", "exception"],
    }
    for kind, usual in (("id", ""), ("repeat", _REPEATS), ("condition", _CONDITIONS)):
        if (named := file.choice(f"{kind}_column")) is not None:
            roles |= {f"named {kind} {name}": [name] for name in named.split(",")}
        elif kind == "id":
            roles["id"] = [*_IDS.split(), *_LOOSE_IDS.split()]
        else:
            roles |= {f"{kind} {name}": [name] for name in usual.split()}
    if choices.task is not None:
        roles["benchmark"] = ["benchmark", "dataset", "task_name", "task", "suite"]
    roles |= {f"scope {name}": [name] for name in _SCOPES.split()}
    if choices.group_by is not None:
        roles["group"] = [choices.group_by, f"metadata.{choices.group_by}"]
    return roles | {role: [name] for role, name in (("chosen", choices.metric), ("wide", choices.condition)) if name}
