"""The sleep stages among the annotations of an EDF+ file, as a table of bouts."""

import warnings
from datetime import date, datetime, timedelta
from pathlib import Path

import pyarrow as pa

from nightproof.errors import InputError
from nightproof.files.tables.in_memory import InMemoryTable
from nightproof.files.tables.table import Roles
from nightproof.sleep.stages import is_a_stage

_ANONYMOUS_DATE = date(1985, 1, 1)
"""What the standard puts in the header of a file whose date is withheld."""


class EdfStages(InMemoryTable):
    """Other annotations, such as arousals and lights, are left out and counted."""

    def __init__(self, path: Path, roles: Roles) -> None:
        import edfio

        try:
            with warnings.catch_warnings(action="ignore"):
                edf = edfio.read_edf(path)
                annotations, time = edf.annotations, edf.starttime
                try:
                    start = datetime.combine(edf.startdate, time)
                except edfio.AnonymizedDateError:
                    start = datetime.combine(_ANONYMOUS_DATE, time)
        except (ValueError, IndexError, ArithmeticError) as error:
            raise InputError(f"{path}: this is not a whole EDF+ file ({error}).") from None
        bouts = [each for each in annotations if is_a_stage(each.text)]
        if not bouts:
            raise InputError(f"{path}: none of its annotations is a sleep stage. Export the scoring as EDF+ or text.")
        columns = {
            "timestamp": pa.array(
                [(start + timedelta(seconds=each.onset)).isoformat(" ", "seconds") for each in bouts]
            ),
            "stage": pa.array([each.text for each in bouts]),
        }
        if all(each.duration for each in bouts):  # Otherwise they must be regular epochs.
            columns["duration"] = pa.array([each.duration for each in bouts])
        self.other_annotations = len(annotations) - len(bouts)
        super().__init__(path, roles, columns)
