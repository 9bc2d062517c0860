"""Per-series work: a plain function mapped over local threads, a Dask cluster or any executor."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from nightproof.errors import InputError, check_whole

T = TypeVar("T")
R = TypeVar("R")

progress: ContextVar[Callable[[str, int, int], None]] = ContextVar("progress", default=lambda title, done, total: None)
"""Told the title of the current step, how much of it is done, and how much there is."""

_DEFAULT_THREADS = 8
_IN_FLIGHT = 2048
_CONNECT_SECONDS, _WORKER_SECONDS = 3, 30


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

    def map(self, work: Callable[[T], R], items: Sequence[T], title: str) -> Iterator[R]:
        """Yield the results in order. After a failure, no work is left running."""
        report, waiting = progress.get(), iter(items)
        with self._connected() as executor:
            running: deque[futures.Future[R]] = deque()
            try:
                for done in range(len(items)):
                    running.extend(executor.submit(work, item) for item in islice(waiting, _IN_FLIGHT - len(running)))
                    report(title, done, len(items))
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
    def _connected(self) -> Iterator[futures.Executor]:
        if self.executor is not None:
            yield self.executor
        elif self.scheduler is not None:
            with _cluster(self.scheduler) as executor:
                yield executor
        else:
            # Once glibc has freed a block this large, it reuses smaller ones instead of paging each in afresh.
            bytes(30 << 20)
            with futures.ThreadPoolExecutor(self.workers or min(cores(), _DEFAULT_THREADS)) as executor:
                yield executor


def cores() -> int:
    """The cores that this process may use, which under a batch system are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _cluster(address: str) -> Iterator[futures.Executor]:
    try:
        import distributed
    except ImportError:
        raise InputError('--scheduler needs Dask. In a clone of Nightproof, run: pip install ".[cluster]"') from None
    dask: Any = distributed
    with ExitStack() as stack:
        try:
            client = stack.enter_context(dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address} ({error}). Check that it is running.") from None
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"the scheduler at {address} got no worker in {_WORKER_SECONDS} s. Start one.") from None
        try:
            yield client.get_executor(pure=False)
        except dask.KilledWorker as error:
            raise InputError("one series killed several workers. Give them more memory, and run again.") from error
