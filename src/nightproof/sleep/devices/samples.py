"""What any device's file comes to: regular samples of some channels."""

from dataclasses import dataclass, field

from nightproof.sleep.series import SAMPLE_SECONDS, Channels
from nightproof.sleep.spans import Spans, as_spans


@dataclass(frozen=True, eq=False, kw_only=True)
class DeviceSamples:
    """Samples of so many `seconds` each, with NaN where the device recorded nothing.

    `start` is the wall clock at the first sample, and `set_up` when the device was set up, in seconds since 1970.
    `offset` is the UTC offset in seconds, if the file states one. `nonwear` is in samples. `read` says in words what
    the file is, and `notes` are sentences for the user.
    """

    start: int
    channels: Channels
    read: str
    seconds: int = SAMPLE_SECONDS
    offset: int | None = None
    set_up: int | None = None
    nonwear: Spans = field(default_factory=lambda: as_spans(()))
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(next(iter(self.channels.values())))
