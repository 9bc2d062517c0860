"""Actiwatch's .AWD: seven lines of header, and then a line for each epoch."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nightproof.errors import InputError
from nightproof.files.text import open_text
from nightproof.sleep.actigraphs.export import Export, start_of

_HEADER_LINES = 7
_EPOCH_SECONDS = {"1": 15, "2": 30, "4": 60, "8": 120, "20": 300, "81": 2, "C1": 5, "C2": 10}
_SECOND_SENSOR = {"D": "light", "L": "light", "P": "light", "I": "pressure", "S": "sound", "T": "temperature"}
"""By the first letter of the serial number, which is that of the model."""
_EPOCH = r"^\s*(?P<counts>-?\d+)\s*(?:,\s*(?P<second>-?\d+(?:[.,]\d*)?))?[\s,]*M?\s*$"
"""An M says that the marker button was pressed. A count below zero is a missing epoch, as ClockLab writes one."""


def read_awd(path: Path, date_format: str | None) -> Export:
    """The header has the subject, the start's date and time, the epoch's code, the age, the serial number and sex."""
    with open_text(path) as file:
        text = pa.scalar(file.read().rstrip("\x1a\0 \t\n"), pa.large_string())
    lines = pc.split_pattern(text, "\n").values
    if len(lines) <= _HEADER_LINES:
        raise InputError(f"{path}: it ends within its header of seven lines. Copy it again.")
    _, date, time, code, _, serial, sex = (line.strip() for line in lines[:_HEADER_LINES].to_pylist())
    if re.match(_EPOCH, sex):
        raise InputError(
            f"{path}, row 7: this is a count, and not the sex. Put X for each line of the header that is gone."
        )
    start = start_of(date, time, path, date_format)
    if (seconds := _EPOCH_SECONDS.get(code.upper().lstrip("0"))) is None:
        raise InputError(f"{path}, row 4: this is no code for an epoch; those are {', '.join(_EPOCH_SECONDS)}.")
    epochs = pc.extract_regex(lines[_HEADER_LINES:], _EPOCH)
    if epochs.null_count:
        row = _HEADER_LINES + pc.index(epochs.is_null(), True).as_py()
        raise InputError(f"{path}, row {row + 1}: this is no count. Copy the file again, and join none to another.")
    counts = epochs.field("counts")
    return Export(
        maker="Actiwatch",
        read="Actiwatch's AWD",
        wall=start + seconds * np.arange(len(epochs)),
        columns={"counts": pc.if_else(pc.starts_with(counts, "-"), None, counts)},
        row_numbers=_HEADER_LINES + 1 + np.arange(len(epochs)),
        others={_SECOND_SENSOR.get(serial[:1], "light"): epochs.field("second")} if "," in str(lines[-1]) else {},
    )
