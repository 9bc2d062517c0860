"""Raw device files (ActiGraph, Axivity, GENEActiv) as 5 s samples of anglez and ENMO."""

from nightproof.sleep.devices.epochs import Epochs
from nightproof.sleep.devices.reading import SUFFIXES, read_device

__all__ = ["SUFFIXES", "Epochs", "read_device"]
