"""Put a command's result on standard output, and its progress and errors on standard error."""

import errno
import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

import click

from nightproof.errors import InputError, printable

if TYPE_CHECKING:
    from nightproof.api.shown import Shown


class Terminal:
    """Shows results as text, JSON or Markdown. Within its block, a refusal ends the process, with a line each."""

    def __init__(self, *, as_json: bool, as_markdown: bool) -> None:
        self._as_json, self._as_markdown = as_json, as_markdown
        self._progress = ExitStack()

    def __enter__(self) -> "Terminal":
        if self._as_json and self._as_markdown:
            _stop("give either --json or --markdown, not both.")
        self._progress.enter_context(_progress_bars())
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._progress.close()
        if isinstance(error, InputError):
            _stop(*error.faults)
        if isinstance(error, OSError):
            _stop(f"{error.filename}: {error.strerror}. Check the path." if error.filename else str(error))
        if isinstance(error, MemoryError):
            _stop("there is not enough memory. Use fewer --workers, or a larger machine.")
        if isinstance(error, KeyboardInterrupt):
            _stop("interrupted. Nothing is half-written; run the same command again to finish.", status=130)

    def show(self, result: "Shown") -> None:
        """Print a result in the form that was asked for."""
        self._progress.close()
        if self._as_json:
            _say(json.dumps(result.to_dict(), indent=2))
        else:
            _say(result.to_markdown() if self._as_markdown else str(result))

    def wrote(self, *paths: object, then: list[object] | None = None) -> None:
        """Say which of these were written, and which command may follow. Beside JSON or Markdown, that is an aside."""
        written = ", ".join(_near(path) for path in paths if path is not None)
        hint = f" Next: nightproof {_as_typed(list(map(_near, then)))}" if then else ""
        is_aside = self._as_json or self._as_markdown
        if written and (not is_aside or sys.stderr.isatty()):
            _say("\n" + printable(f"Wrote {written}.{hint}"), aside=is_aside)


def _say(text: str, *, aside: bool = False) -> None:
    """Print a result. A reader that stops reading changes no exit status, but any other failure is an error."""
    stream = sys.stderr if aside else sys.stdout
    if stream is None:
        _stop("standard output is closed, so the result cannot be shown.")
    try:
        click.echo(text, file=stream)
    except OSError as error:
        _discard(stream)
        # Windows reports a closed pipe as an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            _stop(f"the result cannot be written: {error.strerror}.")


def _discard(stream: TextIO) -> None:
    """Send the rest of a stream nowhere, or Python would fail again when it flushes that on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _stop(*messages: str, status: int = 2) -> NoReturn:
    try:
        for message in messages:
            click.echo(f"error: {printable(_near(message))}", err=True)
    except OSError:
        _discard(sys.stderr)
    sys.exit(status)


def _as_typed(words: list[str]) -> str:
    """A command line, quoted as this system's shells read it."""
    if sys.platform == "win32":
        from subprocess import list2cmdline

        return list2cmdline(words)
    return shlex.join(words)


def _near(text: object) -> str:
    """Paths as the user would type them."""
    here = Path.cwd()
    at_the_start_of_a_path = r"(?<![^\s\"'(])" + re.escape(f"{here}{os.sep}")
    return str(text) if here == here.parent else re.sub(at_the_start_of_a_path, "", str(text))


@contextmanager
def _progress_bars() -> Iterator[None]:
    """On a terminal, show a bar for each step that is under way. Rich is loaded only when there is one."""
    if not sys.stderr.isatty():
        yield
        return
    from nightproof.workers import progress

    bars: Any = None
    steps: dict[str, Any] = {}

    def show(title: str, done: int, total: int) -> None:
        nonlocal bars
        bars = bars or _started_bars()
        if title not in steps:
            steps[title] = bars.add_task(title, total=total)
        bars.update(steps[title], completed=done, total=total, visible=done < total)

    token = progress.set(show)
    try:
        yield
    finally:
        progress.reset(token)
        if bars:
            bars.stop()


def _started_bars() -> Any:
    from rich import progress
    from rich.console import Console

    title = progress.TextColumn("{task.description}", markup=False)
    columns = (
        progress.SpinnerColumn(),
        title,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    bars = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bars.start()
    return bars
