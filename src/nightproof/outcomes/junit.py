"""JUnit XML, read as a stream."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from nightproof.errors import InputError, counted, quoted
from nightproof.outcomes.file import File
from nightproof.outcomes.record import Outcomes
from nightproof.outcomes.tally import Tally, as_score

_MOST_DEPTH = 100
_MOST_SUITE_CHARACTERS = 2000
_UNSCORED = {"error", "skipped", "notrun", "disabled"}
_PYTEST_REPEAT = re.compile(r"(?:\[|-)(\d{1,6})-(\d{1,6})\]$")


@dataclass
class _Case:
    task: str
    pytest_run: int | None
    """Which of the file's pytest suites it is in."""
    fields: dict[str, str]
    marks: set[str] = field(default_factory=set)


def read(file: File) -> Outcomes:
    """Read whether each test passed, or else a chosen property or its time."""
    cases = _last_attempts(_Parser(file).cases())
    numeric = {name: 0 for case in cases for name, value in case.fields.items() if as_score(value) is not None}
    metric = file.pick("metric", {"passed": 0} | numeric, default="passed")
    tasks = _without_repeat_numbers(cases)
    tally = Tally(file)
    for case in cases:
        value = "failure" not in case.marks if metric == "passed" else case.fields.get(metric)
        tally.add(tasks[case.task], None if case.marks & _UNSCORED else value)
        tally.group(tasks[case.task], case.fields)
    outcomes = tally.outcomes("junit")
    if repeated := sum(isinstance(score, list) for score in outcomes.scores.values()):
        file.note(f"{counted(repeated, 'test')} ran more than once; the runs are read as repeats, not as more tasks.")
    return outcomes


def _last_attempts(cases: list[_Case]) -> list[_Case]:
    """pytest writes a case for each rerun and for a teardown error, and its last is the verdict."""
    return list({(case.task, case.pytest_run or -index): case for index, case in enumerate(cases)}.values())


def _without_repeat_numbers(cases: list[_Case]) -> dict[str, str]:
    """Each case's task. pytest-repeat names its runs `test[1-3]` to `test[3-3]`, so a whole such set is one task."""
    tasks = {case.task: case.task for case in cases}
    runs: dict[tuple[str, int], dict[int, str]] = defaultdict(dict)
    for case in cases:
        if case.pytest_run and (match := _PYTEST_REPEAT.search(case.task)):
            task = case.task[: match.start()] + ("" if match[0].startswith("[") else "]")
            runs[task, int(match[2])][int(match[1])] = case.task
    for (task, count), names in runs.items():
        if len(names) == count == max(names) > 1 and min(names) == 1:
            tasks |= dict.fromkeys(names.values(), task)
    return tasks


class _Parser:
    def __init__(self, file: File) -> None:
        self._file = file
        self._cases: list[_Case] = []
        self._open: list[tuple[str, str]] = []
        self._suites_seen = 0

    def cases(self) -> list[_Case]:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, lambda _: self._open.pop()
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self._refuse_declaration
        with self._file.path.open("rb") as stream:
            try:
                while block := stream.read(1 << 22):
                    parser.Parse(block)
                parser.Parse(b"", True)
            except InputError:
                raise
            except (expat.ExpatError, LookupError, ValueError) as error:
                self._file.refuse(f"this is not valid XML ({error}). Is it cut short?")
        return self._cases

    def _refuse_declaration(self, *_: object) -> NoReturn:
        self._file.refuse("the XML declares entities or attributes, which can expand without bound; the limit is none.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._open and tag not in ("testsuites", "testsuite"):
            self._file.refuse(f"this is not JUnit XML, which opens with testsuites or testsuite, not {quoted(tag)}.")
        if len(self._open) == _MOST_DEPTH:
            self._file.refuse(f"the XML is nested too deeply; the limit is {_MOST_DEPTH} levels.")
        parents = [tag for tag, _ in self._open[-2:]]
        if tag == "testsuite":
            self._suites_seen += 1
        elif tag == "testcase":
            self._cases.append(self._case(attributes))
        elif parents[-1:] == ["testcase"]:
            self._cases[-1].marks.add(tag)
        elif tag == "property" and parents == ["testcase", "properties"]:
            self._cases[-1].fields[attributes.get("name", "")] = attributes.get("value", "")
        self._open.append((tag, attributes.get("name", "")))

    def _case(self, attributes: dict[str, str]) -> _Case:
        if not (name := attributes.get("name", "")).strip():
            self._file.refuse(f"test case {len(self._cases) + 1:,} has no name.")
        suite = "::".join(title for tag, title in self._open if tag == "testsuite" and title)
        if len(suite) > _MOST_SUITE_CHARACTERS:  # Each of its tasks' ids holds a copy.
            self._file.refuse(f"a suite's path is too long; the limit is {_MOST_SUITE_CHARACTERS:,} characters.")
        classname = attributes.get("classname", "")
        by_pytest = suite == "pytest" or self._open[0] == ("testsuites", "pytest tests")
        fields = {"suite": suite, "classname": classname} | {
            k: attributes[k] for k in ("file", "time") if k in attributes
        }
        task = "::".join(filter(None, (suite, classname, name)))
        return _Case(task, self._suites_seen if by_pytest else None, fields, {attributes.get("status", "")})
