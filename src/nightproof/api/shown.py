"""What every public result can do: print as the command does, and show in a notebook."""

from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

from nightproof.reporting.blocks import Block, as_html, as_markdown, as_text

R = TypeVar("R", bound=msgspec.Struct)


class Shown:
    """A result that can say itself."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """The plain data that `--json` prints."""
        raise NotImplementedError

    def to_markdown(self) -> str:
        """What `--markdown` prints."""
        return as_markdown(self._blocks())

    def __str__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _blocks(self) -> Iterable[Block]:
        raise NotImplementedError


def shown(record: msgspec.Struct, public: type[R], **changes: object) -> R:
    """The public form of a lower layer's record, which knows nothing of how it is shown."""
    return public(**msgspec.structs.asdict(record) | changes)
