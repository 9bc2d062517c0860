"""Raw device files (ActiGraph, Axivity, GENEActiv) as 5 s samples of anglez and ENMO."""

from nightproof.sleep.devices.averaging import DeviceSamples
from nightproof.sleep.devices.formats import SUFFIXES, read_device

__all__ = ["SUFFIXES", "DeviceSamples", "read_device"]
