"""Raw device files (ActiGraph, Axivity, GENEActiv) as 5 s samples of anglez and ENMO."""

from nightproof.sleep.devices.formats import SUFFIXES, is_device_file, read_device

__all__ = ["SUFFIXES", "is_device_file", "read_device"]
