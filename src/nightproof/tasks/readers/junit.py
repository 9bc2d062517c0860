"""JUnit XML, read as a stream."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from nightproof.errors import InputError, counted, quoted
from nightproof.files.packing import open_bytes
from nightproof.tasks.long_table import Candidates, LongTable, as_score, columns_of
from nightproof.tasks.readers.file import File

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

    @property
    def passed(self) -> bool | None:
        """A failure stands, even where another part of the test was skipped."""
        if "failure" in self.marks:
            return False
        return None if self.marks & _UNSCORED else True


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str]
    first_case: int


def read(file: File) -> list[LongTable]:
    """Read whether each test passed, with its time and its numeric properties."""
    parser = _Parser(file)
    cases = _last_attempts(parser.cases())
    repeated = _repeated_by_pytest(cases)
    runs: Counter[str] = Counter()
    fields = []
    for case in cases:
        runs[task := repeated.get(case.task, case.task)] += 1
        fields.append(case.fields | {"test": task, "run": runs[task]})
    numeric = {name for case in cases for name, value in case.fields.items() if math.isfinite(as_score(value))}
    scored = [{} if case.passed is None else {**case.fields, "passed": case.passed} for case in cases]
    metrics = columns_of(scored, always=["passed"])
    table = LongTable(
        where=str(file.path),
        format="junit",
        fields=columns_of(fields, always=["test"]),
        metrics={name: column for name, column in metrics.items() if name in numeric or name == "passed"},
        candidates=Candidates(task=["test"], score=["passed"], repeat=["run"] if repeated else []),
        cautions=parser.cautions,
    )
    return [table]


def _last_attempts(cases: list[_Case]) -> list[_Case]:
    """pytest writes a case for each rerun and for a teardown error, and its last is the verdict."""
    return list({(case.task, case.pytest_run or -index): case for index, case in enumerate(cases)}.values())


def _repeated_by_pytest(cases: list[_Case]) -> dict[str, str]:
    """The task of each case that pytest-repeat ran, which it names `test[1-3]` to `test[3-3]`.

    Stacked parameters give such names too, but never only whole sets of one size for all the cases of a function.
    """
    by_function: dict[str, set[str]] = defaultdict(set)
    for case in cases:
        if case.pytest_run:
            by_function[case.task.partition("[")[0]].add(case.task)
    tasks: dict[str, str] = {}
    for names in by_function.values():
        matches = [match for name in names if (match := _PYTEST_REPEAT.search(name))]
        sizes = {int(match[2]) for match in matches}
        if (
            len(matches) < len(names)
            or len(sizes) > 1
            or not all(1 <= int(match[1]) <= min(sizes) for match in matches)
        ):
            continue
        stems = {match.string: match.string[: match.start()] + ("" if match[0][0] == "[" else "]") for match in matches}
        if set(Counter(stems.values()).values()) == sizes != {1}:
            tasks |= stems
    return tasks


class _Parser:
    def __init__(self, file: File) -> None:
        self._file = file
        self._cases: list[_Case] = []
        self._open: list[_Element] = []
        self.cautions: list[str] = []
        self._suites_seen = 0

    def cases(self) -> list[_Case]:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self._refuse_declaration
        with open_bytes(self._file.path) as stream:
            try:
                while block := stream.read(1 << 22):
                    parser.Parse(block)
                parser.Parse(b"", True)
            except InputError:
                raise
            except (expat.ExpatError, LookupError, ValueError) as error:
                is_cut = str(error).startswith(("no element found", "unclosed", "partial character"))
                refuse = self._file.refuse_unfinished if is_cut else self._file.refuse
                refuse(f"this is not valid XML ({error}). Is it cut short?")
        return self._cases

    def _refuse_declaration(self, *_: object) -> NoReturn:
        self._file.refuse("the XML declares entities or attributes, which can expand without bound; the limit is none.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._open and tag not in ("testsuites", "testsuite"):
            self._file.refuse(f"this is not JUnit XML, which opens with testsuites or testsuite, not {quoted(tag)}.")
        if len(self._open) == _MOST_DEPTH:
            self._file.refuse(f"the XML is nested too deeply; the limit is {_MOST_DEPTH} levels.")
        parents = [element.tag for element in self._open[-2:]]
        if tag == "testsuite":
            self._suites_seen += 1
        elif tag == "testcase":
            self._cases.append(self._case(attributes))
        elif parents[-1:] == ["testcase"]:
            self._cases[-1].marks.add(tag)
        elif tag == "property" and parents == ["testcase", "properties"]:
            self._cases[-1].fields[attributes.get("name", "")] = attributes.get("value", "")
        self._open.append(_Element(tag, attributes, len(self._cases)))

    def _end(self, tag: str) -> None:
        element = self._open.pop()
        # Jest's reporter writes suites only as the children of its root.
        if tag == "testsuite" and [parent.tag for parent in self._open] == ["testsuites"]:
            self._mark_todos(element, self._cases[element.first_case :])

    def _mark_todos(self, suite: _Element, cases: list[_Case]) -> None:
        """Jest writes a todo as if it had passed in no time. Only its suite's count of tests leaves it out."""
        stated = suite.attributes.get("tests", "")
        is_flat = all(case.fields["suite"] == suite.attributes.get("name", "") for case in cases)
        if not stated.isdecimal() or len(stated) > 9 or not is_flat or any(case.pytest_run for case in cases):
            return
        if (todos := len({case.task for case in cases}) - int(stated)) <= 0:
            return
        passes = [case for case in cases if case.passed]
        instant = [case for case in passes if as_score(case.fields.get("time", "0")) == 0]
        suspects = instant if len(instant) >= todos else passes
        for case in suspects:
            case.marks.add("notrun")
        if len(suspects) > todos:
            self.cautions.append(
                f"the suite {quoted(suite.attributes.get('name', ''))} has {counted(todos, 'todo')} among "
                f"{len(suspects):,} tests that look alike, so all those are unscored."
            )

    def _case(self, attributes: dict[str, str]) -> _Case:
        if not (name := attributes.get("name", "")).strip():
            self._file.refuse(f"test case {len(self._cases) + 1:,} has no name.")
        titles = (element.attributes.get("name") for element in self._open if element.tag == "testsuite")
        suite = "::".join(filter(None, titles))
        if len(suite) > _MOST_SUITE_CHARACTERS:  # Each of its tasks' ids holds a copy.
            self._file.refuse(f"a suite's path is too long; the limit is {_MOST_SUITE_CHARACTERS:,} characters.")
        classname = attributes.get("classname", "")
        by_pytest = suite == "pytest" or self._open[0].attributes.get("name") == "pytest tests"
        fields = {"suite": suite, "classname": classname} | {
            k: attributes[k] for k in ("file", "time") if k in attributes
        }
        task = "::".join(filter(None, (suite, classname, name)))
        return _Case(task, self._suites_seen if by_pytest else None, fields, {attributes.get("status", "")})
