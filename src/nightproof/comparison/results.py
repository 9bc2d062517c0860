"""What a comparison, a ranking and a power analysis report. Differences are always B minus A."""

from typing import Literal

from nightproof.files.evidence import Record
from nightproof.stats.paired import Method
from nightproof.stats.sequential import State

Verdict = Literal["b_better", "a_better", "inconclusive", "descriptive"]
UnitKind = Literal["tasks", "people"]
SINGULAR = {"tasks": "task", "people": "person"}


class Interval(Record, frozen=True):
    """The limits of a 1 - alpha confidence interval."""

    low: float
    high: float


class Condition(Record, frozen=True):
    """One side of a comparison, and the files that it came from. Only a run has an `exposure`.

    `metric`, `filter` and `id_column` say what was read, where the files held a choice. A run learned from
    `groups_seen` of the `groups` in its partition, where that is known. On a frozen test, a candidate was first seen
    at some `look`, as one of `seen_with` candidates.
    """

    name: str
    format: str
    sha256: tuple[str, ...]
    exposure: str | None = None
    metric: str | None = None
    filter: str | None = None
    id_column: str | None = None
    groups_seen: int | None = None
    groups: int | None = None
    look: int | None = None
    seen_with: int = 1


class Scale(Record, frozen=True):
    """What is compared, and its bounds. Without a `metric` it is the mean score; a `high` of None is no bound.

    An amount, such as a cost or a time, is told in its own `unit`, which is empty where the files do not name it.
    """

    low: float = 0.0
    high: float | None = 1.0
    lower_is_better: bool = False
    metric: str | None = None
    unit: str | None = None
    label: str | None = None
    """The metric as people write it."""

    @property
    def sign(self) -> int:
        """The factor that turns a difference into a gain."""
        return -1 if self.lower_is_better else 1


class Change(Record, frozen=True):
    """The scores of one task or group, and the tasks or frames that it holds."""

    id: str
    a: float | None
    b: float | None
    size: int
    slice: str | None = None


class McNemar(Record, frozen=True):
    """The 2×2 table of single 0/1 scores. `chi2` has no continuity correction, and `p_exact` decides."""

    n: int
    both_success: int
    a_only: int
    b_only: int
    both_fail: int
    chi2: float
    p_chi2: float
    p_exact: float
    significant: bool


class Bootstrap(Record, frozen=True):
    """The percentile bootstrap of the difference. It never decides."""

    n_boot: int
    seed: int
    alpha: float
    low: float
    high: float
    mean: float


class Repeat(Record, frozen=True):
    """The rates at one position of the repeat lists. This is descriptive."""

    seed_index: int
    rate_a: float
    rate_b: float
    delta: float


class Bin(Record, frozen=True):
    """The number of units whose difference is nearest to `delta`."""

    delta: float
    count: int


class Unscored(Record, frozen=True):
    """Each condition's score if the unscored `fail`, and if they are left out. `policy` was followed."""

    policy: str
    fail: tuple[float, ...]
    drop: tuple[float, ...]


class Decision(Record, frozen=True):
    """The answers to `--margin` and to a gate; None where they were not asked.

    `possible_loss` is the most by which B may be worse, and `shown_loss` the least. Either is negative for a gain.
    """

    margin: float | None = None
    no_worse: bool | None = None
    equivalent: bool | None = None
    require: str | None = None
    passed: bool | None = None
    fail_if: str | None = None
    possible_loss: float | None = None
    shown_loss: float | None = None
    worse_slices: tuple[str, ...] = ()
    """Those that are shown worse in the first metric, beyond any margin. They fail any gate."""


class Cell(Record, frozen=True, kw_only=True):
    """One slice under one metric, or one metric over all slices.

    Its interval is at the `level` at which Holm's method tested it. `of_metric` counts the metrics from 0.
    """

    name: str
    metric: str
    of_metric: int = 0
    n_tasks: int
    rate_a: float | None
    rate_b: float | None
    delta: float
    interval: Interval
    level: float
    p_value: float
    p_adjusted: float
    verdict: Verdict
    method: Method
    widened: bool = False
    scale: Scale


class Average(Record, frozen=True):
    """The overall answer by the `macro` or the `pooled` average."""

    name: str
    delta: float
    verdict: Verdict


class Example(Record, frozen=True):
    """A broken task's input and both outputs. Each is empty where the log does not have it."""

    id: str
    input: str
    a: str
    b: str


class Interim(Record, frozen=True):
    """One look of a plan: the difference after so many `tasks`, and its interval at twice the one-sided `level`."""

    tasks: int
    level: float
    delta: float
    interval: Interval


class Stopping(Record, frozen=True, kw_only=True):
    """Where a plan stands. The answer rests on the first `tasks_used` of its order, and the `next_look` on so many.

    `waiting_for` are the first of the tasks that the next look lacks, and `n_waiting` is their number.
    """

    state: State
    tasks_used: int
    next_look: int | None
    n_planned: int
    margin: float | None
    looks: tuple[Interim, ...]
    n_waiting: int = 0
    waiting_for: tuple[str, ...] = ()


class Expected(Record, frozen=True):
    """At a true difference, the `chance` that a plan makes its claim, and the mean number of `tasks` that it uses."""

    delta: float
    chance: float
    tasks: float


class Outlook(Record, frozen=True, kw_only=True):
    """What to expect of a plan, whose `looks` come after so many tasks, each with one of the one-sided `levels`.

    No claim is possible before the `earliest`. What is `expected` is simulated, for passes and fails with this share
    of `disagreement`.
    """

    n_tasks: int
    seed: int
    alpha: float
    margin: float | None
    looks: tuple[int, ...]
    levels: tuple[float, ...]
    earliest: int | None
    disagreement: float
    expected: tuple[Expected, ...]


class Comparison(Record, frozen=True, kw_only=True):
    """Whether B beats A. Where the `units` are people, they stand in for tasks, and pooled metrics for rates.

    `fixed` and `broken` are the tasks on which B did better and worse, and `groups` the groups, each with the
    largest changes first and at most 1,000 of them. `detectable` is the true difference that an inconclusive
    comparison would have shown four times in five. `meaning` says what the target of two runs is, and
    `cautions` are those of the `notes` that belong beside the answer. `worst_case_interval` holds for any scores
    on the scale; an open scale and a pooled metric have none. `relative_change` is `delta` as a share of A's amount.
    The verdict and `interval` are at `level`: `alpha`, or what is left of it at this `look` at a frozen test.
    """

    verdict: Verdict
    delta: float
    interval: Interval
    widened: bool = False
    worst_case_interval: Interval | None
    relative_change: float | None
    p_value: float
    method: Method
    alpha: float
    level: float
    look: int | None
    reason: str | None
    units: UnitKind
    n_tasks: int
    n_groups: int | None
    rate_a: float
    rate_b: float
    standard_error: float | None
    degrees_of_freedom: float | None
    detectable: float | None
    decision: Decision
    unscored: Unscored | None
    mcnemar: McNemar | None = None
    bootstrap: Bootstrap | None
    per_seed: tuple[Repeat, ...] = ()
    seed_mean_delta: float | None = None
    seed_sd_delta: float | None = None
    a: Condition
    b: Condition
    aa: bool = False
    scale: Scale
    simulated: bool
    meaning: str | None
    hashes: dict[str, str]
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    refused: bool = False
    refuse_reason: str = ""
    n_fixed: int
    n_broken: int
    fixed: tuple[Change, ...]
    broken: tuple[Change, ...]
    groups: tuple[Change, ...]
    differences: tuple[Bin, ...]
    sliced_by: str | None = None
    average: str | None = None
    other_average: Average | None = None
    slices: tuple[Cell, ...] = ()
    metrics: tuple[Cell, ...] = ()
    examples: tuple[Example, ...] = ()
    stopping: Stopping | None = None

    @property
    def passed(self) -> bool:
        """False only when a gate was given, and has not passed."""
        return self.decision.passed is not False


class Place(Record, frozen=True):
    """A condition's own score and unadjusted interval, and the others that it cannot be told apart from."""

    rank: int
    name: str
    value: float
    low: float | None
    high: float | None
    exposure: str | None
    tied_with: tuple[str, ...]
    sha256: tuple[str, ...]


class Pair(Record, frozen=True):
    """Two conditions, with B the one ranked higher. The interval is at the `level` at which Holm's method tested it."""

    a: str
    b: str
    delta: float
    interval: Interval
    level: float
    p_value: float
    p_adjusted: float
    verdict: Verdict
    method: Method
    widened: bool = False
    """Whether too few units differ for a verdict, so that the interval only says how little they rule out."""


class Ranking(Record, frozen=True, kw_only=True):
    """Conditions from best to worst, and every pair of them. There is a `reason` where none could have won.

    `read` says what was read for each condition, in the order in which they were given. The p-values are
    `adjusted_for` so many pairs: those that can have a verdict.
    """

    conditions: tuple[Place, ...]
    pairs: tuple[Pair, ...]
    alpha: float
    adjustment: str = "holm"
    adjusted_for: int
    look: int | None
    reason: str | None
    units: UnitKind
    n_tasks: int
    n_groups: int | None
    scale: Scale
    simulated: bool
    meaning: str | None
    hashes: dict[str, str]
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    read: tuple[Condition, ...]
    unscored: Unscored | None

    @property
    def contenders_first(self) -> list[Place]:
        """The conditions in order, with the descriptive ones last."""
        return sorted(self.conditions, key=lambda place: place.exposure == "descriptive")


class Plan(Record, frozen=True, kw_only=True):
    """What `tasks` can detect, and how many are needed to detect `delta`, each with probability `target_power`.

    `power` is the chance that `tasks` show `delta`. An answer is None where it was not asked or is out of reach.
    With a `margin`, `unchanged_passes` is the chance that unchanged code passes `--require no-worse` on `tasks`, and
    `tasks_to_pass` the number at which that chance reaches `target_power`.
    """

    method: Method
    alpha: float
    target_power: float
    disagreement: float | None
    tasks: int | None
    detectable: float | None
    delta: float | None
    tasks_needed: int | None
    power: float | None
    margin: float | None
    unchanged_passes: float | None
    tasks_to_pass: int | None
    scale: Scale
    notes: tuple[str, ...]
