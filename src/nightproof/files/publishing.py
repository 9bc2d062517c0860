"""The one way to write a result: in a hidden draft beside its destination, then all at once."""

import errno
import glob
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from nightproof.errors import InputError

_LOCK = ".lock"
_WORTH_KEEPING_SECONDS = 60
_FORMATS = (
    ".csv .tsv .xlsx .xls .ods .parquet .json .jsonl .html .htm .md .pdf .png .svg .docx .zip .gz .tar .h5 .sav .mat"
)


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
    scratch = target.with_name(f".{target.name}.{os.urandom(6).hex()}.draft")
    draft = scratch / target.name
    clear_drafts(target)  # They may fill the very space that this needs.
    try:
        scratch.mkdir(parents=True)
        with held(scratch):
            yield draft
            _move(draft, target, replace)
        clear_drafts(target)
    except Exception as error:
        if not replace:
            refuse_existing(destination)
        if isinstance(error, OSError) and str(error.filename or draft).startswith((str(scratch), *map(str, made))):
            reason = os.strerror(error.errno) if error.errno else error
            raise InputError(f"cannot write {destination}: {reason}. Nothing was changed.") from error
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def kept_for_another_try(destination: Path) -> Iterator[Path | None]:
    """A hidden folder beside a destination, for work that need not be done twice. None if another command has it.

    It stays if the command is interrupted or killed, or fails after long work.
    """
    folder, began = destination.with_name(f".{destination.name}.resume"), time.monotonic()
    was_there = folder.exists()
    folder.mkdir(exist_ok=True)
    is_free, stays = None, True
    try:
        with held(folder) as is_free:
            yield None if is_free is False else folder
        stays = False
    except Exception:
        stays = was_there or time.monotonic() - began > _WORTH_KEEPING_SECONDS
        raise
    finally:
        if is_free is not False and not (stays and any(folder.glob("[!.]*"))):
            shutil.rmtree(folder, ignore_errors=True)


def publish(destination: Path, content: bytes, *, replace: bool = False) -> None:
    """Publish one file."""
    with publishing(destination, replace=replace) as draft, draft.open("xb") as file:
        write_through(file, content)


def write_through(file: BinaryIO, content: bytes) -> None:
    """Write so that a crash of the machine loses nothing."""
    file.write(content)
    file.flush()
    try:
        os.fsync(file.fileno())
    except OSError as error:  # Some network shares cannot.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise


@contextmanager
def writing_whole(scratch: Path, file: Path) -> Iterator[BinaryIO]:
    """Write a file within a draft in one step, so that a task may be killed and run again on another worker."""
    with (scratch / os.urandom(8).hex()).open("xb") as opened:
        yield opened
    _patiently(Path(opened.name).replace, file)


def refuse_existing(destination: Path) -> None:
    """Refuse a destination that is taken."""
    if os.path.lexists(destination):
        raise InputError(f"{destination} already exists, and nothing is overwritten. Choose another name.") from None


def check_replaceable(destination: Path, is_ours: Callable[[Path], bool], *, overwrite: bool) -> None:
    """Refuse a destination that is taken, unless the same command wrote it and is now asked to overwrite it."""
    if not os.path.lexists(destination):
        return
    if not destination.is_file() or not is_ours(destination):
        raise InputError(f"{destination} already exists, and is not as this command writes it. Choose another name.")
    if not overwrite:
        raise InputError(f"{destination} already exists. Add --overwrite, or choose another name.")


def check_page(destination: Path | None, kind: str, *, overwrite: bool) -> None:
    """Refuse a page that could not be written. Its title ends in its `kind`."""

    def is_ours(path: Path) -> bool:
        with path.open("rb") as file:
            return f"| Nightproof {kind}</title>".encode() in file.read(1 << 16)

    if destination is not None:
        check_suffix(destination, ".html", ".htm")
        check_replaceable(destination, is_ours, overwrite=overwrite)


def check_suffix(destination: Path, *written: str) -> None:
    """Refuse a name that promises another format than those that can be `written`."""
    if (suffix := destination.suffix.lower()) in _FORMATS.split() and suffix not in written:
        raise InputError(f"{destination} would not be a {suffix} file. End its name with {' or '.join(written)}.")


def clear_drafts(destination: Path) -> None:
    """Remove the drafts of a destination that killed commands left. A command at work holds its draft's lock."""
    for scratch in destination.parent.glob(f".{glob.escape(destination.name)}.{'[0-9a-f]' * 12}.draft"):
        if not os.path.lexists(destination) and not any(scratch.glob("[!.]*")):
            continue  # It takes no space, and its command may be just about to lock it.
        with held(scratch) as is_abandoned:
            is_finished = os.path.lexists(destination) and is_abandoned is None
        if is_abandoned or is_finished:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def held(scratch: Path) -> Iterator[bool | None]:
    """Hold the lock of a folder, and say whether it was free. None means that the filesystem has no locks."""
    from filelock import FileLock, Timeout

    lock, was_free = FileLock(scratch / _LOCK, timeout=0), None
    try:
        lock.acquire()
        was_free = True
    except Timeout:
        was_free = False
    except (OSError, NotImplementedError):
        pass
    try:
        yield was_free
    finally:
        lock.release()


def _move(draft: Path, target: Path, replace: bool) -> None:
    if replace:
        _patiently(draft.replace, target)
    elif draft.is_dir():
        _patiently(draft.rename, target)  # Fails on a folder that holds anything.
    else:
        _move_file(draft, target)


def _move_file(draft: Path, target: Path) -> None:
    """Unlike a rename, a link never replaces a file. On exFAT and shares without links, the name is claimed first."""
    try:
        os.link(draft, target)
    except FileExistsError:
        raise
    except (OSError, NotImplementedError):
        target.touch(exist_ok=False)
        try:
            _patiently(draft.replace, target)
        except BaseException:
            target.unlink()
            raise


def _patiently(move: Callable[[Path], object], target: Path) -> None:
    """On Windows, a virus scanner or a syncing program may hold a new file open for a moment."""
    for seconds in (0.05, 0.2, 1.0):
        with suppress(PermissionError):
            move(target)
            return
        time.sleep(seconds)
    move(target)
