"""Subgroups of people, from the further columns of the table of groups that a study was frozen with."""

from collections.abc import Mapping
from typing import ClassVar

from nightproof.errors import InputError, quoted, some
from nightproof.files.evidence import Evidence
from nightproof.files.hashing import read_checked
from nightproof.files.names import simplified
from nightproof.protocol.grouping import GroupsSource, read_subgroups
from nightproof.study.folder import read_study_file
from nightproof.study.runs import StoredRun

SUBGROUPS = "subgroups.json"


class Subgroups(Evidence, frozen=True):
    """`subgroups.json`: for each column, each person's value."""

    schema: ClassVar[str] = "nightproof.subgroups/v1"
    columns: dict[str, dict[str, str]]


def subgroups_of(run: StoredRun, column: str, table: GroupsSource) -> Mapping[str, str]:
    """Each person's value of a column: as it was frozen, or in a table that is given now."""
    columns, path = {}, run.study / SUBGROUPS
    if table is not None:
        columns = read_subgroups(table, {id_: tally.group for id_, tally in run.tallies.series.items()})
    elif path.is_file():
        columns = Subgroups.decode(
            read_checked(path, read_study_file(run.study).files.get(SUBGROUPS, "")), path
        ).columns
    for name, values in columns.items():
        if simplified(name) == simplified(column):
            return values
    others = f"Choose from {some(columns, 12)}." if columns else "Give a table of id, group and that with --groups."
    raise InputError(
        f"the table of groups has no column {quoted(column)} with one value for each person, and 2 to 12 in all, "
        f"each of two people on average. {others}"
    )
