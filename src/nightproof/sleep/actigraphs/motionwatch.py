"""MotionWatch's .mtn: an XML log of changes, among which are the start and a list of values for each sensor."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from nightproof.errors import InputError
from nightproof.files.packing import read_bytes
from nightproof.sleep.actigraphs.export import Export, start_of

_AS_TEXT = "Export it from MotionWare as a table, with a date, a time and the activity."


def read_motionwatch(path: Path, date_format: str | None) -> Export:
    """Of a property that was changed, the last value holds."""
    content = read_bytes(path)
    try:
        if b"<!DOCTYPE" in content.replace(b"\0", b""):
            raise ElementTree.ParseError("it declares a document type")
        log = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: this is not a whole MotionWatch file ({error}). Copy it again.") from None
    properties = {each.findtext("name"): each.findtext("content", "") for each in log.iter("property")}
    date, _, time = properties.get("=StartTime", "").partition(" ")
    start, channels = start_of(date, time, path, date_format), list(log.iter("channel"))
    motions = [channel for channel in channels if channel.findtext("name") == "motion"]
    if len(motions) != 1 or not (counts := _values(motions[0])) or not motions[0].findtext("epoch", "").isdecimal():
        raise InputError(f"{path}: it does not hold its counts as one plain list from its start. {_AS_TEXT}")
    epoch = motions[0].findtext("epoch", "")
    others = {each.findtext("name", ""): _values(each) for each in channels if each.findtext("epoch") == epoch}
    return Export(
        maker="MotionWatch",
        read="MotionWatch's log",
        wall=start + int(epoch[:6]) * np.arange(len(counts)),
        columns={"counts": pa.array(counts)},
        others={name: pa.array(values) for name, values in others.items() if len(values) == len(counts)},
    )


def _values(channel: ElementTree.Element) -> list[str]:
    data = channel.find("data")
    if data is None or data.get("encoding") != "text" or channel.findtext("offset", "0") != "0":
        return []
    text = "".join((data.text or "").split()).removesuffix(",")
    return text.split(",") if text else []
