"""What a comparison, a ranking and a power analysis report. Differences are always B minus A."""

from typing import Literal

from nightproof.files.evidence import Record

Verdict = Literal["b_better", "a_better", "inconclusive", "descriptive"]
Method = Literal["exact_mcnemar", "exact_sign", "paired_t", "group_jackknife"]


class Interval(Record, frozen=True):
    """The limits of a 1 - alpha confidence interval."""

    low: float
    high: float


class Condition(Record, frozen=True):
    """One side of a comparison, and the files that it came from. Only a run has an `exposure`."""

    name: str
    format: str
    sha256: tuple[str, ...]
    exposure: str | None = None
    metric: str | None = None
    filter: str | None = None


class Scale(Record, frozen=True):
    """What is compared, and its bounds. Without a `metric` it is the mean score; a `high` of None is no bound."""

    low: float = 0.0
    high: float | None = 1.0
    lower_is_better: bool = False
    metric: str | None = None


class Change(Record, frozen=True):
    """The scores of one task or group, and the tasks or frames that it holds."""

    id: str
    a: float | None
    b: float | None
    size: int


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


class Decision(Record, frozen=True):
    """The answers to `--margin` and `--require`; None where they were not asked."""

    margin: float | None = None
    no_worse: bool | None = None
    equivalent: bool | None = None
    require: str | None = None
    passed: bool | None = None


class Comparison(Record, frozen=True, kw_only=True):
    """Whether B beats A. For two runs, the groups stand in for tasks and the pooled metrics for rates.

    `fixed` and `broken` are the tasks on which B did better and worse, and `groups` the groups, each with the
    largest changes first and at most 1,000 of them. `detectable` is the true difference that an inconclusive
    comparison would have shown four times in five. `meaning` says what the target of two runs is, and
    `cautions` are those of the `notes` that belong beside the answer.
    """

    verdict: Verdict
    delta: float
    interval: Interval
    p_value: float
    method: Method
    alpha: float
    reason: str | None
    n_tasks: int
    n_groups: int | None
    rate_a: float
    rate_b: float
    standard_error: float | None
    degrees_of_freedom: float | None
    detectable: float | None
    decision: Decision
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

    @property
    def passed(self) -> bool:
        """False only when `require` was given and is not met."""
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


class Ranking(Record, frozen=True, kw_only=True):
    """Conditions from best to worst, and every pair of them. There is a `reason` where none could have won."""

    conditions: tuple[Place, ...]
    pairs: tuple[Pair, ...]
    alpha: float
    adjustment: str = "holm"
    reason: str | None
    n_tasks: int
    n_groups: int | None
    scale: Scale
    simulated: bool
    meaning: str | None
    hashes: dict[str, str]
    notes: tuple[str, ...]


class Plan(Record, frozen=True, kw_only=True):
    """What `tasks` can detect, and how many are needed to detect `delta`, each with probability `target_power`.

    `power` is the chance that `tasks` show `delta`. An answer is None where it was not asked or is out of reach.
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
    scale: Scale
    notes: tuple[str, ...]
