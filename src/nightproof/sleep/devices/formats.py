"""Read a device file with the reader of its kind, and name the file in every refusal."""

from pathlib import Path

from nightproof.errors import InputError
from nightproof.sleep.devices.actigraph import read_actigraph
from nightproof.sleep.devices.averaging import to_samples
from nightproof.sleep.devices.axivity import read_axivity
from nightproof.sleep.devices.geneactiv import read_geneactiv
from nightproof.sleep.devices.raw import AGAIN, Raw
from nightproof.sleep.devices.samples import DeviceSamples

_KINDS = {
    ".gt3x": ("an ActiGraph", b"PK\x03\x04", read_actigraph),
    ".cwa": ("an Axivity", b"MD", read_axivity),
    ".bin": ("a GENEActiv", b"Device Identity", read_geneactiv),
}
SUFFIXES = tuple(_KINDS)


def is_device_file(path: Path) -> bool:
    """Whether a file is a device's own, and no plain table."""
    return path.suffix.lower() in SUFFIXES


def read_device(path: Path) -> DeviceSamples:
    """Read a raw device file, calibrate it if it can be, and average it over 5 s. Safe to call from threads."""
    try:
        return to_samples(_read_raw(path))
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check its path and permissions.") from None


def _read_raw(path: Path) -> Raw:
    if path.suffix.lower() not in _KINDS:
        raise InputError(f"is not a device file. Give one whose name ends in {', '.join(SUFFIXES)}.")
    maker, signature, read = _KINDS[path.suffix.lower()]
    if path.stat().st_size == 0:
        raise InputError(f"is empty. {AGAIN}")
    with path.open("rb") as file:
        if file.read(len(signature)) != signature:
            raise InputError(f"is not {maker} file, whatever its name says. Give the raw file from the device.")
    return read(path)
