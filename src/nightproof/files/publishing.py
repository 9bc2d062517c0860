"""The one way to write a result: in a hidden draft beside its destination, then all at once."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from nightproof.errors import InputError


@contextmanager
def publishing(destination: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yield a path at which to make a file or folder, and move that to `destination` if the block succeeds.

    The move fails if the destination exists by then, so of two writers one wins whole and the other is refused.
    The draft's parent is scratch space, and is removed whatever happens.
    """
    if not replace:
        refuse_existing(destination)
    target = Path(os.path.abspath(destination))  # noqa: PTH100 (resolve() would follow a link)
    made = list(takewhile(lambda folder: not folder.exists(), target.parents))
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}.draft") / target.name
    try:
        draft.parent.mkdir(parents=True)
        yield draft
        _move(draft, target, replace)
    except Exception as error:
        if not replace:
            refuse_existing(destination)  # The winner clears away the drafts of the others.
        if isinstance(error, OSError) and str(error.filename or draft).startswith((str(draft.parent), *map(str, made))):
            reason = os.strerror(error.errno) if error.errno else error
            raise InputError(f"cannot write {destination}: {reason}. Nothing was changed.") from error
        raise
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)
        for folder in made:
            with suppress(OSError):
                folder.rmdir()
    clear_drafts(target)


def publish(destination: Path, content: bytes, *, replace: bool = False) -> None:
    """Publish one file."""
    with publishing(destination, replace=replace) as draft, draft.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def settling(scratch: Path, file: Path) -> Iterator[BinaryIO]:
    """Write a file within a draft in one step, so that a task may be killed and run again on another worker."""
    with (scratch / os.urandom(8).hex()).open("xb") as opened:
        yield opened
    Path(opened.name).replace(file)


def refuse_existing(destination: Path) -> None:
    """Refuse a destination that is taken."""
    if os.path.lexists(destination):
        raise InputError(f"{destination} already exists, and nothing is overwritten. Choose another name.") from None


def clear_drafts(published: Path) -> None:
    """Remove the drafts that killed commands left of something that has now been published."""
    for draft in published.parent.glob(f".{glob.escape(published.name)}.{'[0-9a-f]' * 12}.draft"):
        shutil.rmtree(draft, ignore_errors=True)


def _move(draft: Path, target: Path, replace: bool) -> None:
    if replace:
        draft.replace(target)
    elif draft.is_dir():
        draft.rename(target)  # Fails on a folder that holds anything.
    else:
        os.link(draft, target)  # Unlike a rename, a link never replaces a file.
