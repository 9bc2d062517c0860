"""Tables that people laid out themselves, with a row for each task or for each of its repeats and conditions."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from nightproof.errors import InputError, counted, quoted
from nightproof.files.names import simplified
from nightproof.files.tables import Roles, Rows, Table, open_tables
from nightproof.files.tables.records import open_records_at
from nightproof.files.tables.table import WHOLE_TEXTS
from nightproof.tasks.long_table import Candidates, Column, Labels, LongTable, Transcript
from nightproof.tasks.names import named
from nightproof.tasks.readers import candidates, cells, winners
from nightproof.tasks.readers.derived import derived_metrics
from nightproof.tasks.readers.file import File, Hints

_OUTPUTS = "output actual_output response completion model_output model_answer generation prediction hypothesis answer"


def read(file: File) -> list[LongTable]:
    """Read every column of every sheet. Any of them may be a field, or a metric."""
    roles = roles_for(file.hints)
    if file.hints.records is not None:
        return [long_table(open_records_at(file.path, roles, file.hints.records))]
    tables = open_tables(file.path, roles)
    with_rows = [table for table in tables if len(tables) == 1 or table.has_rows()]
    if not with_rows:
        raise InputError(f"{file.path}: none of its sheets has rows under a header.")
    return [long_table(table) for table in with_rows]


def roles_for(hints: Hints) -> Roles:
    """The names by which a table's header is known, and whether its long texts are needed."""
    return {**candidates.USUAL_NAMES, "named": hints.named} | ({WHOLE_TEXTS: ()} if hints.needs_texts else {})


def long_table(table: Table, *, may_count_rows: bool = False) -> LongTable:
    """One sheet. Without ids, its rows are counted if that is allowed, or if labels can show that two files align."""
    rows, cautions = _without_repeated_headers(table.read_every_column(), table.header)
    has_sections = bool(cautions)
    _check_header(table, rows)
    _check_is_no_submission(table)
    if table.header_row > 1:
        cautions.insert(0, f"its header is row {table.header_row}, and what stands above that was not read.")
    derived = derived_metrics(rows)
    found = candidates.candidates_in(rows, list(derived))
    labels = candidates.answer_columns(list(rows.cells))[:1]
    if not found.task and (may_count_rows or labels):
        rows = replace(rows, cells={**rows.cells, "row": pa.array(np.arange(len(rows)))})
        found = replace(found, task=["row"], question=[*found.question, *labels])
        cautions.append("it has no ids, so its rows are paired by their order.")
    names = list(rows.cells)
    columns = {name: Column(partial(_labels, rows, name), partial(cells.scores_in, rows, name)) for name in names}
    metrics = columns | {
        name: Column(partial(_labels, rows, each.source), each.scores) for name, each in derived.items()
    }
    competitors, occasions = [], []
    if winner := winners.winner_column(rows):
        judgements = winners.Judgements(rows, winner)
        competitors, occasions = judgements.competitors, judgements.occasions
        for name in competitors:
            metrics[name] = Column(partial(_labels, rows, winner), partial(judgements.wins_of, name))
        cautions.append(f"its {quoted(winner)} gives each competitor a column, with 1 for a win and a half for a tie.")
    errors, statuses = candidates.error_columns(names)
    return LongTable(
        where=table.where,
        format="table",
        title=table.title,
        fields=columns,
        metrics=metrics,
        candidates=found,
        competitors=competitors,
        occasions=occasions,
        transcript=partial(_transcript, rows, found),
        derived={name: each.meaning for name, each in derived.items()},
        row_numbers=rows.row_numbers,
        errors={name: cells.errors_in(rows, name) for name in errors}
        | {name: cells.errors_among_statuses(rows, name) for name in statuses},
        has_common_repeats=True,
        cautions=cautions,
        remarks=table.above,
        has_sections=has_sections,
    )


def _check_header(table: Table, rows: Rows) -> None:
    """Refuse a header that begins with an id like those below it."""
    first = table.header[0]
    if first in rows and re.search(r"\d", first):
        shapes = {
            re.sub(r"\d+", "0", text) for text in (first, *rows.take(np.arange(min(len(rows), 3))).strings(first))
        }
        if len(shapes) == 1:
            raise InputError(f"{table.where}: its first row looks like a task. Add a header, such as id,score.")


def _check_is_no_submission(table: Table) -> None:
    """The `score` of a detected event is a confidence, and says nothing of whether it is right."""
    if {"seriesid", "step", "event", "score"} <= set(map(simplified, table.header)):
        raise InputError(
            f"{table.where}: these are detected events, which must be scored against the true ones first. "
            "Freeze the data with nightproof freeze, give each file to nightproof score, and compare those runs."
        )


def _without_repeated_headers(rows: Rows, header: list[str]) -> tuple[Rows, list[str]]:
    """Files that were joined end to end keep their headers."""
    is_header = np.full(len(rows), sum(map(rows.__contains__, header)) > 1)
    for name in filter(rows.__contains__, header):
        if not (is_header := is_header & rows.holds(name, name)).any():
            return rows, []
    if is_header.all():
        return rows, []
    left_out = f"left out {counted(int(is_header.sum()), 'row')} that only repeated the header."
    return rows.take(np.flatnonzero(~is_header)), [left_out]


def _transcript(rows: Rows, found: Candidates, row: int) -> Transcript:
    columns = found.question, named(list(rows.cells), _OUTPUTS, inner=True)
    return Transcript(*(rows.cells[names[0]][row].as_py() if names else "" for names in columns))


def _labels(rows: Rows, name: str) -> Labels:
    texts, codes = rows.distinct(name)
    return Labels(texts, codes.astype(np.intp))
