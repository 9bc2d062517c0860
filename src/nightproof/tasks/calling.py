"""Call a user's functions task by task, and keep each result on disk from the moment that it is known."""

import asyncio
import inspect
import json
import math
import os
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from nightproof.errors import InputError, counted, quoted, some
from nightproof.files.publishing import write_through
from nightproof.files.strict_json import read_json_lines

OUTAGE = 5
"""So many tasks in a row that raise for the first time are taken for an outage."""
Await = Callable[[Awaitable[Any]], Any]


class Callee:
    """One side's function, with its `scores` so far. A score of None is a task that was given up."""

    def __init__(
        self, name: str, function: Callable[[Any], Any], folder: Path, tasks: Mapping[str, Any], finish: Await
    ) -> None:
        self.name, self._function, self._tasks, self._finish = name, function, tasks, finish
        self._results, self._errors = folder / f"{name.lower()}.jsonl", folder / f"{name.lower()}-errors.jsonl"
        self.scores: dict[str, float | None] = {row["id"]: row["score"] for row in _rows(self._results)}
        self._have_raised = {row["id"] for row in _rows(self._errors)}
        self._in_a_row, self._last_error, self._lock = 0, Exception(), threading.Lock()

    def call(self, id_: str) -> bool:
        """Run one task, and say whether it gave a score."""
        try:
            given = self._function(self._tasks[id_])
            given = self._finish(given) if inspect.isawaitable(given) else given
            if given is None or (isinstance(given, float | np.floating) and not math.isfinite(given)):
                raise ValueError(f"it returned {given}")
        except Exception as error:
            with self._lock:
                _append(self._errors, {"id": id_, "error": type(error).__name__})  # A message may hold a key.
                self._in_a_row += id_ not in self._have_raised
                self._have_raised.add(id_)
                self._last_error = error
            if self._in_a_row >= OUTAGE:
                self.stop(f"raised for {OUTAGE} tasks in a row, which looks like an outage")
            return False
        if isinstance(given, str | bytes) or not hasattr(given, "__float__") or np.ndim(given):
            raise InputError(
                f"{self.name} returned {quoted(repr(given))} for task {quoted(id_)}. Return one number, or a boolean."
            )
        self._keep(id_, float(given))
        return True

    def settle(self, raised: Sequence[str], later: Sequence[str], *, may_give_up: bool) -> None:
        """Try some tasks once more. One is given up only if other tasks get scores both before and after that."""
        fresh = (id_ for id_ in later if id_ not in self.scores and id_ not in self._have_raised)
        was_up = may_give_up and self._is_up(fresh, len(raised))
        if not (failing := [id_ for id_ in raised if not self.call(id_)]):
            return
        fault = f"keeps raising for {counted(len(failing), 'task')} ({some(failing, 3)})"
        if not may_give_up:
            self.stop(
                fault, " If they can never be scored, say what they count as: --unscored fail or --unscored drop."
            )
        if not (was_up and self._is_up(fresh, len(failing))):
            self.stop(f"{fault}, and no other task shows that this is no outage")
        for id_ in failing:
            self._keep(id_, None)

    def stop(self, fault: str, advice: str = "") -> NoReturn:
        """End the trial without an answer."""
        last = f"{type(self._last_error).__name__}: {self._last_error}"
        raise InputError(
            f"{self.name} {fault}. The last error was {quoted(last)}. Nothing is decided, and every score is kept: "
            f"call trial again to go on.{advice}"
        ) from self._last_error

    def _is_up(self, fresh: Iterator[str], doubtful: int) -> bool:
        """Whether a further task gets a score. Where none is left to try, only a few may be in doubt."""
        if (first := next(fresh, None)) is None:
            return doubtful <= max(2, len(self._tasks) / 20)
        return self.call(first) or any(map(self.call, fresh))

    def _keep(self, id_: str, score: float | None) -> None:
        with self._lock:
            _append(self._results, {"id": id_, "score": score})
            self.scores[id_], self._in_a_row = score, 0


def call_all(calls: Sequence[tuple[Callee, str]], workers: int, report: Callable[[int], None]) -> None:
    """Make some calls in order, so many at a time. However this ends, those under way are finished and kept."""
    if workers == 1:
        for done, (callee, id_) in enumerate(calls, 1):
            callee.call(id_)
            report(done)
        return
    with ThreadPoolExecutor(workers) as pool:
        running: set[Future[bool]] = set()
        for started, (callee, id_) in enumerate(calls, 1):
            running.add(pool.submit(callee.call, id_))
            while len(running) == workers or (running and started == len(calls)):
                ended, running = wait(running, return_when=FIRST_COMPLETED)
                for future in ended:
                    future.result()
                report(started - len(running))


@contextmanager
def event_loop() -> Iterator[Await]:
    """A way to await from any thread, on one loop that has a thread of its own. A notebook's loop is already busy."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)

    async def awaited(awaitable: Awaitable[Any]) -> Any:
        try:
            return await awaitable
        except (KeyboardInterrupt, SystemExit) as stop:  # These would end the loop, and leave its callers waiting.
            return stop

    def finish(awaitable: Awaitable[Any]) -> Any:
        result = asyncio.run_coroutine_threadsafe(awaited(awaitable), loop).result()
        if isinstance(result, KeyboardInterrupt | SystemExit):
            raise result
        return result

    thread.start()
    try:
        yield finish
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def _rows(path: Path) -> list[dict[str, Any]]:
    """The rows of a journal. A last line that a crash cut short is taken off."""
    if not path.exists():
        return []
    if not (content := path.read_bytes()).endswith(b"\n"):
        os.truncate(path, content.rfind(b"\n") + 1)
    rows = list(read_json_lines(path))
    for number, row in rows:
        if not isinstance(row, dict) or "id" not in row or not row.keys() & {"score", "error"}:
            raise InputError(f"{path}, line {number}: this is not what trial wrote. Remove the line.")
    return [row for _, row in rows]


def _append(path: Path, row: Mapping[str, object]) -> None:
    with path.open("ab") as file:
        write_through(file, json.dumps(row).encode() + b"\n")
