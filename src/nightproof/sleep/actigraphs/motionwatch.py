"""MotionWatch's .mtn: an XML log of changes, among which are the start and lists of values for each sensor.

The modes, epochs and units are those of CamNtech's MotionWatch 8 User Guide, issue 1.2.1, pages 20, 76 and 77.
Edits and the adjusted zone are read as the R package MW8process reads them.
"""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nightproof.errors import InputError
from nightproof.files.packing import read_bytes
from nightproof.sleep.actigraphs.export import Export, check_epochs, start_of

_AS_TEXT = "Export it from MotionWare as a table, with a date, a time and the activity."
_ONE_AXIS, _THREE_AXES = "MotionWatch", "tri-axial MotionWatch"
_MISSING = -1
_MOST_TAGS = 1_000_000


def read_motionwatch(path: Path, date_format: str | None) -> Export:
    """A sensor's first list is what was recorded, and its later ones are edits."""
    log, read = _parsed(path), "MotionWatch's log"
    sensors: dict[str, list[Element]] = {}
    for channel in log.iter("channel"):
        sensors.setdefault(channel.findtext("name", ""), []).append(channel)
    motion = sensors.pop("motion", [])
    epoch = motion[0].findtext("epoch", "") if motion else ""
    if (counts := _edited(motion, epoch, path)) is None:
        raise InputError(f"{path}: it does not hold its counts as plain lists in epochs of one length. {_AS_TEXT}")
    if len(motion) > 1:
        read += ", with the edits that were made in MotionWare"
    start, moved = _start(log, path, date_format)
    if moved:
        read += f", with its clock moved by {moved // 60} minutes as was set in MotionWare"
    others = {name: _beside(channels, int(epoch), len(counts), path) for name, channels in sensors.items()}
    return Export(
        maker=maker_of_unit(motion[0].findtext("units", "")) or _ONE_AXIS,
        read=read,
        wall=start + moved + int(epoch) * np.arange(len(counts)),
        columns={"counts": pa.array(counts)},
        others={name: pa.array(own) for name, own in others.items() if own is not None},
    )


def maker_of_unit(unit: str) -> str | None:
    """Whose counts a unit of MotionWare's names, if it is one. Only those of one axis are like the Actiwatch's.

    >>> maker_of_unit("Activity (MW counts)"), maker_of_unit("Triaxial-Counts"), maker_of_unit("counts")
    ('MotionWatch', 'tri-axial MotionWatch', None)
    """
    if re.search(r"(?i)tri\W?axial\Wcounts", unit):
        return _THREE_AXES
    return _ONE_AXIS if re.search(r"(?i)\bMW counts", unit) else None


def _parsed(path: Path) -> Element:
    content = read_bytes(path)
    check_epochs(content.count(b",") // max(content.count(b"<data"), 1), path)
    if content.count(b"<") > _MOST_TAGS:
        raise InputError(f"{path}: it is over the limit of {_MOST_TAGS:,} tags. {_AS_TEXT}")
    try:
        if b"<!DOCTYPE" in content.replace(b"\0", b""):
            raise ElementTree.ParseError("it declares a document type")
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: this is not a whole MotionWatch file ({error}). Copy it again.") from None


def _start(log: Element, path: Path, date_format: str | None) -> tuple[int, int]:
    """The start that was recorded, and the seconds by which its zone was last adjusted."""

    def values_of(name: str) -> list[str]:
        return [each.findtext("content", "") for each in log.iter("property") if each.findtext("name") == name]

    minutes = (values_of("=TimeZoneAdjusted") or ["0"])[-1].strip() or "0"
    if not re.fullmatch(r"[+-]?[0-9]{1,4}", minutes):
        raise InputError(f"{path}: the adjustment of its time zone is no number of minutes. {_AS_TEXT}")
    texts = [text.partition(" ") for text in values_of("=StartTime") or [""]]
    starts, moved = [start_of(date, time, path, date_format) for date, _, time in texts], 60 * int(minutes)
    if starts[-1] not in (starts[0], starts[0] + moved):
        raise InputError(f"{path}: it has two different starts. {_AS_TEXT}")
    return starts[0], moved


def _beside(channels: list[Element], seconds: int, epochs: int, path: Path) -> NDArray[np.float64] | None:
    """A further sensor's value for each epoch of motion. Its own epochs may be longer, and may end elsewhere."""
    own = channels[0].findtext("epoch", "")
    if (values := _edited(channels, own, path)) is None or int(own) % seconds:
        return None
    return np.append(values, np.nan).take(np.arange(epochs) * seconds // int(own), mode="clip")


def _edited(channels: list[Element], epoch: str, path: Path) -> NDArray[np.float64] | None:
    """One sensor's values, with each list laid over the earlier ones. It is None if they cannot be placed."""
    if not re.fullmatch(r"[1-9][0-9]{0,5}", epoch) or any(each.get("edit") != "true" for each in channels[1:]):
        return None
    values = np.empty(0)
    for channel in channels:
        offset, listed = channel.findtext("offset", "0"), _values(channel)
        is_on_the_grid = re.fullmatch(r"[0-9]{1,12}", offset) and int(offset) % int(epoch) == 0
        if listed is None or channel.findtext("epoch") != epoch or not is_on_the_grid:
            return None
        first = int(offset) // int(epoch)
        check_epochs(first + len(listed), path)
        values = np.pad(values, (0, max(first + len(listed) - len(values), 0)), constant_values=_MISSING)
        values[first : first + len(listed)] = listed
    return np.where(values == _MISSING, np.nan, values)


def _values(channel: Element) -> NDArray[np.float64] | None:
    data = channel.find("data")
    if data is None or data.get("encoding") != "text":
        return None
    try:
        values = np.fromstring((data.text or "").strip().removesuffix(","), sep=",")
    except ValueError:
        return None
    return values if len(values) else None
