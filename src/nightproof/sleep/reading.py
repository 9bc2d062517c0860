"""What a user may have to say about their files before those can be read."""

from collections.abc import Mapping

from nightproof.errors import InputError, check_choice, check_whole, quoted
from nightproof.files.evidence import Record
from nightproof.files.names import simplified
from nightproof.files.spellings import date_order
from nightproof.files.zones import zone_named
from nightproof.sleep.stages import NAMES, code_of, means_in_bed

DIARY_DATES = ("night", "onset", "wakeup", "calendar")
COLUMN_ROLES = ("id", "onset", "wakeup", "date", "latency", "kind", "time", "stage", "duration", "end", "epoch")
MOST_CHANNELS = 16


class Reading(Record, frozen=True, kw_only=True):
    """Each field is the flag of that name. None leaves it to the file, which is refused if it is ambiguous."""

    timezone: str | None = None
    date_format: str | None = None
    diary_date: str | None = None
    enmo_unit: str | None = None
    angle_unit: str | None = None
    columns: Mapping[str, str] | None = None
    twelve_hour: bool = False
    trust_clock: bool = False
    stages: Mapping[str, str] | None = None
    epoch_seconds: int | None = None
    unscored: str | None = None
    channels: tuple[str, ...] | None = None
    mix_makers: bool = False
    leave_out: tuple[str, ...] | None = None

    def given(self) -> dict[str, object]:
        """The flags that were given."""
        return {name: value for name, value in self.to_dict().items() if value}

    def __post_init__(self) -> None:
        if self.timezone is not None:
            zone_named(self.timezone)
        if self.date_format is not None:
            date_order(self.date_format)
        check_choice("--diary-date", self.diary_date or "night", DIARY_DATES)
        for role in self.columns or ():
            check_choice("the role in --column ROLE=NAME", role, COLUMN_ROLES)
        if any(":" in code for code in self.stages or ()):
            raise InputError("only run takes --stages for one device by its name. Leave out the name and its colon.")
        for name in (self.stages or {}).values():
            if (code_of(name) is None and not means_in_bed(name)) or name.isdigit():
                raise InputError(f"--stages: {quoted(name)} is no stage. Use {', '.join(NAMES)} or inbed.")
        if self.epoch_seconds is not None:
            check_whole("--epoch-seconds", self.epoch_seconds, 1, 120)
        if len(self.channels or ()) > MOST_CHANNELS or not all(map(simplified, self.channels or ())):
            raise InputError(f"--channels must name up to {MOST_CHANNELS} columns, as in heart_rate,temperature.")
        check_choice("--unscored", self.unscored or "wake", ("wake",))
        check_choice("--enmo-unit", self.enmo_unit or "g", ("g", "mg"))
        check_choice("--angle-unit", self.angle_unit or "deg", ("deg", "rad"))
