"""The files and values that have been opened, so that none is read twice."""

from collections.abc import Collection, Sequence
from pathlib import Path

from nightproof.errors import UnfinishedError
from nightproof.tasks.corpus import METRICS
from nightproof.tasks.growing import WholeLines
from nightproof.tasks.readers.file import Hints
from nightproof.tasks.selecting.choices import Choices, find
from nightproof.tasks.sources import Log
from nightproof.tasks.values import Value, value_of


class OpenSources:
    """What the selectors of all the metrics share. While a run `is_growing`, its files may still be being written."""

    def __init__(
        self,
        choices: Choices,
        manifest: Collection[str] | None = None,
        *,
        other_metrics: Sequence[str] = (),
        is_growing: bool = False,
    ) -> None:
        named = [*choices.named, *other_metrics]
        of_texts = [name for name, metric in METRICS.items() if metric.is_of_text]
        self.manifest, self.is_growing = manifest, is_growing
        self.unfinished: dict[Path, str] = {}
        """Why each file that is still being written was passed over."""
        self._hints = Hints(
            format=choices.format,
            manifest=manifest,
            records=choices.records,
            named=named,
            needs_texts=bool(choices.show) or any(find(name, of_texts) for name in named),
            is_growing=is_growing,
        )
        self._whole_lines = WholeLines() if is_growing else None
        self._logs: dict[Path, Log] = {}
        self._values: dict[int, tuple[object, Value]] = {}

    def log(self, path: Path) -> Log:
        """One file."""
        if path not in self._logs:
            self._logs[path] = Log(self._whole_lines.of(path) if self._whole_lines else path, self._hints)
        return self._logs[path]

    def readable(self, files: Sequence[Path]) -> list[Log]:
        """While a run goes on, a file that is not whole is passed over. Each is read once, so that it cannot change."""
        if not self.is_growing:
            return list(map(self.log, files))
        logs = []
        for file in (file for file in files if file not in self.unfinished):
            try:
                logs += [self.log(file)] if self.log(file).tables else []
            except UnfinishedError as error:
                self.unfinished[file] = error.for_command
        if not logs:
            raise UnfinishedError(self.unfinished[files[0]])
        return logs

    def value(self, given: object) -> Value:
        """A mapping, list or data frame from Python."""
        if id(given) not in self._values:
            self._values[id(given)] = given, value_of(given, self._hints)  # It is kept, so that its id is not reused.
        return self._values[id(given)][1]
