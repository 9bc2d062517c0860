"""The record that every reader yields, and the choices that a user can pass to one."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What to take from a file that holds more than one condition's scores. Each field is the flag of that name."""

    format: str | None = None
    condition: str | None = None
    """The NAME of `FILE::NAME`."""
    metric: str | None = None
    filter: str | None = None
    task: str | None = None
    group_by: str | None = None
    id_column: str | None = None
    repeat_column: str | None = None
    condition_column: str | None = None


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """One condition's results, as its files state them. Pairing decides what a missing score means."""

    name: str
    """What to call the condition in output: a file name, with any chosen condition. Never an absolute path."""
    format: str
    scores: dict[str, float | list[float]]
    """Each task's score, or its repeats in order. NaN is unscored: errored or skipped."""
    sha256: tuple[str, ...] = ()
    """The hash of each file that was read."""
    groups: dict[str, str] = field(default_factory=dict)
    """Each task's value of `Choices.group_by`, where the file has one."""
    questions: dict[str, str] = field(default_factory=dict)
    """Fingerprints of each task's question, between spaces. Two questions differ if they share none."""
    chosen: dict[str, str] = field(default_factory=dict)
    """The metric and filter that were read, where the format names them."""
    percentages: bool = False
    """Whether scores were written with a percent sign, and so read as shares of 1."""
    unlisted_fail: bool = False
    """Whether the file lists only some tasks, so that a manifest is needed and the others have failed."""
    notes: tuple[str, ...] = ()

    @property
    def strict(self) -> bool:
        """Whether this is the native format, which has no unscored tasks and no silent grading."""
        return self.format == "native"
