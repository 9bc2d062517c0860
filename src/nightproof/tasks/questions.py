"""Hold the ids against the questions: one id must stand for one question in every condition."""

import os
from dataclasses import replace

from nightproof.errors import InputError, counted, quoted, some
from nightproof.files.names import simplified
from nightproof.tasks.ids import ROW_NUMBER
from nightproof.tasks.outcomes import Outcomes, Questions

_PROMPTS = ("input", "inputs", "prompt", "text", "instruction", "request")
"""Columns that may hold the whole prompt, which may well be what differs between the conditions."""


def aligned(reference: Outcomes, other: Outcomes, *, ids_were_named: bool) -> Outcomes:
    """`other`, under the reference's ids wherever the same questions came in another order."""
    if reference.questions is None or other.questions is None or reference.format != other.format:
        return other
    if simplified(reference.questions.column) != simplified(other.questions.column):
        return other
    ours, theirs = reference.questions.asked, other.questions.asked
    if not ours or not theirs or ours == theirs:
        return other
    # A new template changes every text, so also look at what is left without it.
    for asked, asked_there in ((ours, theirs), (_without_template(ours), _without_template(theirs))):
        if asked.keys() & asked_there.keys() and all(asked.get(id_, text) == text for id_, text in asked_there.items()):
            return other
        ids = {text: id_ for id_, text in asked.items()}
        is_one_each = len(ids) == len(reference.ids) == len(set(asked_there.values())) == len(other.ids)
        if is_one_each and ids.keys() == set(asked_there.values()):
            return _renamed(other, {id_: ids[text] for id_, text in asked_there.items()}, other.questions.column)
        if moved := [id_ for id_, text in asked_there.items() if asked.get(id_, text) != text and text in ids]:
            raise InputError(
                f"{other.name} asks another question under {counted(len(moved), 'id')} ({some(moved)}), which "
                f"{reference.name} has under other ids. "
                "Run every condition on one list of tasks, with ids that name them."
            )
    return _checked_rewording(reference.questions, other, other.questions, ids_were_named=ids_were_named)


def by_other_names(reference: Outcomes, other: Outcomes) -> Outcomes:
    """`other`, under the reference's ids where a column such as `file` shows that its rows are in another order."""
    for column in filter(reference.other_names.__contains__, other.other_names):
        ours, theirs = reference.other_names[column], other.other_names[column]
        ids = {text: id_ for id_, text in ours.items()}
        moved = [id_ for id_, text in theirs.items() if ids.get(text, id_) != id_]
        if moved and ids.keys() == set(theirs.values()):
            return _renamed(other, {id_: ids[text] for id_, text in theirs.items()}, column)
        if len(moved) > len(theirs) / 4:
            raise InputError(
                f"{other.name}: its ids only count the rows, and {counted(len(moved), 'value')} of {quoted(column)} "
                f"have other ids in {reference.name}. Pair the tasks with --id-column {quoted(column)}."
            )
    return other


def _checked_rewording(reference: Questions, other: Outcomes, theirs: Questions, *, ids_were_named: bool) -> Outcomes:
    """A text that changed is the same task if it holds the old text, or expects the same answer."""
    is_prompt = simplified(theirs.column.rpartition(".")[2]) in _PROMPTS
    ids_are_names = not all(map(ROW_NUMBER.fullmatch, other.ids))
    unexplained, doubtful = [], []
    for id_, text in theirs.asked.items():
        known = reference.asked.get(id_, text)
        if known == text or (is_prompt and (known in text or text in known)):
            continue
        answers = [questions.expected.get(id_) for questions in (reference, theirs)]
        if is_prompt and all(answers) and answers[0] == answers[1]:
            continue
        unexplained.append(id_)
        if not is_prompt or all(answers) or not ids_are_names:
            doubtful.append(id_)
    if doubtful and not ids_were_named:
        raise InputError(
            f"{other.name} asks another question under {counted(len(doubtful), 'id')} ({some(doubtful)}): its "
            f"{quoted(theirs.column)} differs. Run every condition on one version of the tasks. "
            f"If only the wording changed, vouch for the ids with --id-column {other.id_column or 'id'}."
        )
    if not unexplained:
        return other
    tasks = counted(len(unexplained), "task")
    caution = f"{other.name}: {quoted(theirs.column)} differs in {tasks}, which are paired by id all the same."
    return replace(other, cautions=(*other.cautions, caution))


def _without_template(asked: dict[str, str]) -> dict[str, str]:
    """The texts without the start and the end that they all share."""
    if len(asked) < 3:
        return asked
    start = len(os.path.commonprefix(list(asked.values())))  # noqa: RUF071 (These are texts, and no paths.)
    reversed_rests = {id_: text[start:][::-1] for id_, text in asked.items()}
    end = len(os.path.commonprefix(list(reversed_rests.values())))  # noqa: RUF071
    return {id_: rest[end:][::-1] for id_, rest in reversed_rests.items()}


def _renamed(outcomes: Outcomes, new_ids: dict[str, str], column: str) -> Outcomes:
    caution = f"{outcomes.name} has the same tasks under other ids, so tasks are paired by {quoted(column)}."
    return replace(outcomes.renamed(new_ids), cautions=(*outcomes.cautions, caution))
