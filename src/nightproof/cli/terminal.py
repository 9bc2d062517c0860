"""Call a verb, and put its result on standard output and its progress and errors on standard error."""

import errno
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TextIO

import click

import nightproof
from nightproof.errors import InputError, printable


def perform(verb: str, flags: Mapping[str, Any], *arguments: object) -> Any:
    """Call the API with the flags that were given, and print the result in the form that was asked for."""
    keywords = {name: value for name, value in flags.items() if value is not None and value != ()}
    as_json, as_markdown = keywords.pop("json", False), keywords.pop("markdown", False)
    try:
        if as_json and as_markdown:
            raise InputError("give either --json or --markdown, not both.")
        with _progress_bars():
            result = getattr(nightproof, verb)(*arguments, **keywords)
    except InputError as error:
        _stop(str(error))
    except OSError as error:
        _stop(f"{error.filename}: {error.strerror}. Check the path." if error.filename else str(error))
    except MemoryError:
        _stop("there is not enough memory. Use fewer --workers, or a larger machine.")
    except KeyboardInterrupt:
        _stop("interrupted. Nothing is half-written; run the same command again to finish.", 130)
    if as_json:
        import json

        _say(json.dumps(result.to_dict(), indent=2))
    else:
        _say(result.to_markdown() if as_markdown else str(result))
    return result


def wrote(flags: Mapping[str, Any], path: object, *following: object) -> None:
    """Say what was written, and which command may follow. With `--json` or `--markdown` this goes to standard error."""
    hint = f" Next: nightproof {_as_typed(list(map(_near, following)))}" if following else ""
    aside = bool(flags.get("json") or flags.get("markdown"))
    if not aside or sys.stderr.isatty():
        _say("\n" + printable(f"Wrote {_near(path)}.{hint}"), aside=aside)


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


def _stop(message: str, status: int = 2) -> NoReturn:
    try:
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
    return str(text) if here == here.parent else str(text).replace(f"{here}{os.sep}", "")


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
