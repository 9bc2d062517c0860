"""Per-series work: a plain function mapped over local threads, a Dask cluster or any executor."""

import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from nightproof.errors import InputError, check_whole

T = TypeVar("T")
R = TypeVar("R")

progress: ContextVar[Callable[[str, int, int], None]] = ContextVar("progress", default=lambda title, done, total: None)
"""Told the title of the current step, how much of it is done, and how much there is."""

_DEFAULT_THREADS = 8
_IN_FLIGHT = 2048
_CONNECT_SECONDS, _WORKER_SECONDS, _LOST_SECONDS = 3, 30, 20


class _Connection(NamedTuple):
    executor: futures.Executor
    check: Callable[[], None] | None = None
    """Called each second of waiting, to raise if no result can ever come."""


class _Watch:
    """Dask itself waits for ever for a worker to take the place of the last one."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address, self._missing_since = client, address, math.inf

    def __call__(self) -> None:
        try:
            has_workers = self._client.status == "running" and self._client.sync(
                self._client.scheduler.ncores, callback_timeout=_CONNECT_SECONDS
            )
        except (OSError, AttributeError):  # A client that has lost its scheduler has None in its place.
            has_workers = False
        self._missing_since = math.inf if has_workers else min(self._missing_since, time.monotonic())
        if time.monotonic() - self._missing_since > _LOST_SECONDS:
            raise InputError(
                f"the cluster at {self._address} has lost all its workers. Start some, and run this again."
            )


def _awaited(future: futures.Future[R], check: Callable[[], None]) -> futures.Future[R]:
    while not futures.wait([future], timeout=1).done:
        check()
    return future


@dataclass(frozen=True)
class Workers:
    """Where per-series work runs. The default is a thread per core: NumPy, Arrow and hashing all release the GIL."""

    workers: int | None = None
    scheduler: str | None = None
    executor: futures.Executor | None = None

    def __post_init__(self) -> None:
        if sum(option is not None for option in (self.workers, self.scheduler, self.executor)) > 1:
            raise InputError("give only one of --workers, --scheduler and executor.")
        if self.workers is not None:
            check_whole("--workers", self.workers, 1, 1024)

    def for_light_work(self) -> "Workers":
        """One thread, unless others were asked for. On a few thousand values, threads only wait for each other."""
        return Workers(1) if self == Workers() else self

    def map(self, work: Callable[[T], R], items: Sequence[T], title: str) -> Iterator[R]:
        """Yield the results in order. After a failure, no work is left running."""
        report, waiting = progress.get(), iter(items)
        if self.workers == 1:
            for done, item in enumerate(items):
                report(title, done, len(items))
                yield work(item)
            report(title, len(items), len(items))
            return
        with self._connected() as (executor, check):
            running: deque[futures.Future[R]] = deque()
            try:
                for done in range(len(items)):
                    running.extend(executor.submit(work, item) for item in islice(waiting, _IN_FLIGHT - len(running)))
                    report(title, done, len(items))
                    if check and _awaited(running[0], check).exception():
                        # Dask fails by itself if a worker dies while handing over a result. A true error comes again.
                        running[0] = _awaited(executor.submit(work, items[done]), check)
                    yield running.popleft().result()
                report(title, len(items), len(items))
            except (futures.BrokenExecutor, futures.CancelledError) as error:
                raise InputError(f"a worker was lost ({error or 'cancelled'}). Run the command again.") from error
            finally:
                futures.wait([future for future in running if not future.cancel()])

    def each(self, work: Callable[[T], object], items: Sequence[T], title: str) -> None:
        """Do work that has no result."""
        deque(self.map(work, items, title), maxlen=0)

    @contextmanager
    def _connected(self) -> Iterator[_Connection]:
        if self.executor is not None:
            yield _Connection(self.executor)
        elif self.scheduler is not None:
            with _cluster(self.scheduler) as connection:
                yield connection
        else:
            with futures.ThreadPoolExecutor(self.workers or min(cores(), _DEFAULT_THREADS)) as executor:
                yield _Connection(executor)


def cores() -> int:
    """The cores that this process may use, which under a batch system are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _cluster(address: str) -> Iterator[_Connection]:
    try:
        import distributed
    except ImportError:
        raise InputError('--scheduler needs Dask. In a clone of Nightproof, run: pip install ".[cluster]"') from None
    dask: Any = distributed
    with ExitStack() as stack:
        log = logging.getLogger("distributed")  # It would print tracebacks beside our one line of error.
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        try:
            client = stack.enter_context(dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address} ({error}). Check that it is running.") from None
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"the scheduler at {address} got no worker in {_WORKER_SECONDS} s. Start one.") from None
        try:
            yield _Connection(client.get_executor(pure=False), _Watch(client, address))
        except dask.KilledWorker as error:
            raise InputError("one recording killed several workers. Give them more memory, and run again.") from error
