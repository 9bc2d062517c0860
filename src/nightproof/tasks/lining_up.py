"""From sources to the tasks of a comparison: which tasks, in which groups, and on what scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nightproof.comparison.results import Scale
from nightproof.errors import InputError, check_choice, quoted, some
from nightproof.files.hashing import sha256
from nightproof.protocol.grouping import GroupsSource, read_grouping, spelled_alike
from nightproof.protocol.looks import Seen, Standing
from nightproof.protocol.splitting import checked_groups
from nightproof.tasks import pairing
from nightproof.tasks.baseline import within_the_baseline
from nightproof.tasks.lineup import Lineup
from nightproof.tasks.manifest import TaskList
from nightproof.tasks.means import without_mean_row
from nightproof.tasks.names import is_cost
from nightproof.tasks.naming import told_apart
from nightproof.tasks.outcomes import Outcomes
from nightproof.tasks.placeholders import with_codes_unscored, with_errors_unscored
from nightproof.tasks.reducing import Reducer
from nightproof.tasks.repositories import repositories
from nightproof.tasks.selecting import Choices, Selector
from nightproof.tasks.selecting.scale import Scoring, scoring_of, scoring_of_corpus
from nightproof.tasks.slicing import FEWEST_IN_A_BENCHMARK, Slicing, merged, slicing_of, unscored_slices
from nightproof.tasks.sources import Source


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How the selected scores are to be taken. Each field is the flag of that name."""

    range: Sequence[float] | None = None
    lower_is_better: bool | None = None
    allow_graded: bool = False
    unscored: str | None = None
    ignore_new: bool = False
    groups: GroupsSource = None
    reduce: str | None = None
    slices: Mapping[str, str] | None = None
    """`by`, where Python gives a mapping."""

    def __post_init__(self) -> None:
        check_choice("--unscored", self.unscored or "fail", ("fail", "drop"))
        Reducer.named(self.reduce)


def line_up(
    sources: Sequence[Source], names: Sequence[str | None], selector: Selector, listed: TaskList, rules: Rules
) -> Lineup:
    """Read and pair conditions. `names` replace their own where given."""
    choices = selector.choices
    conditions = [selector.outcomes(source) for source in sources]
    _check_flags_had_effect(conditions, choices)
    chosen = told_apart([name or each.name for name, each in zip(names, conditions, strict=True)], sources)
    conditions = [replace(outcomes, name=name) for outcomes, name in zip(conditions, chosen, strict=True)]
    if not selector.is_first_metric:
        conditions = list(map(_of_a_further_metric, conditions))
    if rules.unscored and all(outcomes.strict for outcomes in conditions):
        raise InputError("native outcomes have no unscored tasks, and take no --unscored. Give every task a score.")
    conditions = pairing.by_question(conditions, ids_were_named=choices.id_column is not None)
    if listed.every is None:
        conditions = without_mean_row(conditions)
    conditions = [_narrowed(outcomes, listed) for outcomes in conditions]
    if rules.unscored is not None:
        conditions = [with_codes_unscored(outcomes, rules.range) for outcomes in conditions]
    scoring = _scoring(conditions, rules)
    conditions = [with_errors_unscored(outcomes, scoring) for outcomes in conditions]
    reducer = Reducer.named(rules.reduce)
    if rules.ignore_new:
        if listed.every is not None:
            raise InputError("a manifest, a frozen split or a plan says which tasks there are. Leave out --ignore-new.")
        conditions = within_the_baseline(
            conditions, unscored=rules.unscored, repeats_needed=reducer.k if reducer else 1
        )
    ids = pairing.task_ids(conditions, listed.compared, allow_absent=rules.unscored is not None)
    sides = pairing.lined_up(conditions, ids, scoring.worst)
    slicing = slicing_of(sides, choices.by, rules.slices) if selector.slices else None
    if slicing and not selector.sources.is_growing and (empty := unscored_slices(sides, slicing)):
        sides, slicing = _with_empty_slices(sides, slicing, empty, rules, is_first_metric=selector.is_first_metric)
    groups, hashes = _groups(sides, choices, listed, rules)
    if choices.group_by and groups and (respelled := spelled_alike(groups)):
        groups = [respelled.get(name, name) for name in groups]
        name, first = next(iter(respelled.items()))
        caution = f"Groups that differ only in spelling, such as {quoted(first)} and {quoted(name)}, are taken as one."
        sides = _with_caution(sides, caution)
    if reducer:
        for side in sides:
            reducer.check(side)
    totals = [] if slicing and slicing.average == "macro" else _other_totals(sides, scoring)
    cautions = [*scoring.cautions, *(caution for side in sides for caution in side.cautions)]
    standings: list[Standing | None] = [None for _ in sides]
    if listed.ledger is not None:
        seen = [Seen(side.name, _answers_sha256(side)) for side in sides]
        ledger = listed.ledger.after("test", seen)
        standings = [ledger.standing(each.answers_sha256) for each in seen]
        cautions += ledger.cautions
    return Lineup(
        standings=standings,
        sides=sides,
        groups=groups,
        scoring=scoring,
        slicing=slicing,
        reducer=reducer,
        unscored=rules.unscored
        or ("fail" if all(side.unscored_fail or not side.unscored.any() for side in sides) else None),
        hashes=listed.hashes | hashes,
        cautions=tuple(dict.fromkeys([*cautions, *totals])),
        notes=tuple(dict.fromkeys([*listed.notes, *(note for side in sides for note in side.notes)])),
    )


def _check_flags_had_effect(conditions: Sequence[Outcomes], choices: Choices) -> None:
    """A flag may be meant for only one side's files, but one that changes no side is a mistake."""
    if choices.task is not None and not any(outcomes.heeds_task for outcomes in conditions):
        raise InputError(
            f"--task {quoted(choices.task)} chooses nothing in {conditions[0].name}. Name one value of a column of "
            "benchmarks exactly, or slice with --by."
        )
    place = conditions[0].sliced_by
    if (
        choices.as_repeats
        and place in ("file", "sheet")
        and all(len(each.values) == len(each.ids) for each in conditions)
    ):
        raise InputError(
            f"--by {place} takes each {place} for a benchmark, so none is a repeat. Leave out that or --as-repeats."
        )


def _answers_sha256(side: Outcomes) -> str:
    """The same for the same scores, whatever file and order they came in."""
    scores = sorted(zip(side.ids, side.means().round(12).tolist(), strict=True))
    return sha256(repr([side.answers.get(id_) for id_, _ in scores] if side.answers else scores).encode())


def _scoring(conditions: Sequence[Outcomes], rules: Rules) -> Scoring:
    if any(outcomes.answers for outcomes in conditions):
        if rules.range is not None or rules.reduce is not None:
            raise InputError(f"{conditions[0].metric.name} has a scale of its own. Leave out --range and --reduce.")
        return scoring_of_corpus(conditions, rules.lower_is_better)
    scoring = scoring_of(
        conditions, bounds=rules.range, lower_is_better=rules.lower_is_better, allow_graded=rules.allow_graded
    )
    if (reducer := Reducer.named(rules.reduce)) is None:
        return scoring
    if scoring.scale != Scale():
        raise InputError(
            f"{reducer} takes scores of 1 for a pass and 0 for a fail, where higher is better. Leave out --reduce."
        )
    return scoring._replace(scale=Scale(label=str(reducer)))


def _with_empty_slices(
    sides: list[Outcomes], slicing: Slicing, empty: dict[str, list[str]], rules: Rules, *, is_first_metric: bool
) -> tuple[list[Outcomes], Slicing]:
    """A benchmark without a score must not pass for one that did not change. A further metric goes without it."""
    lacking_any = list(dict.fromkeys(name for names in empty.values() for name in names))
    caution = f"There is no score at all in {some(empty)} for {' or '.join(lacking_any)}."
    if is_first_metric:
        for name, lacking in empty.items():
            would_vanish = rules.unscored != "fail" or len(lacking) == len(sides)
            if would_vanish and slicing.each.count(name) >= FEWEST_IN_A_BENCHMARK:
                advice = "Run it again" + (", or if it is new add --ignore-new" if lacking == [sides[0].name] else "")
                raise InputError(
                    f"{lacking[0]} has no score in all of {quoted(name)}. {advice}. --task chooses benchmarks."
                )
    else:
        kept = [at for at, name in enumerate(slicing.each) if name not in empty]
        sides = [side.within(kept) for side in sides]
        slicing, caution = slicing._replace(each=[slicing.each[at] for at in kept]), f"{caution} Those are left out."
    return _with_caution(sides, caution), slicing


def _with_caution(sides: Sequence[Outcomes], caution: str) -> list[Outcomes]:
    return [replace(sides[0], cautions=(*sides[0].cautions, caution)), *sides[1:]]


def _of_a_further_metric(outcomes: Outcomes) -> Outcomes:
    """A cost or a time after the first metric needs no flag: it gates nothing, and its row gives the direction."""
    metric = outcomes.metric._replace(is_further=True)
    if metric.lower_is_better is None and is_cost(metric.name or ""):
        metric = metric._replace(lower_is_better=True, is_recorded=True)
    return replace(outcomes, metric=metric)


def _narrowed(outcomes: Outcomes, listed: TaskList) -> Outcomes:
    """Without the tasks of other partitions."""
    if listed.every is listed.compared:
        return outcomes
    others = set(listed.every or ()).difference(listed.compared or ())
    kept = [position for position, id_ in enumerate(outcomes.ids) if id_ not in others]
    return outcomes.narrowed(kept)


def _other_totals(sides: Sequence[Outcomes], scoring: Scoring) -> list[str]:
    """Say where the logs state totals that are not the mean of the tasks, and whether those have another leader."""
    stating = [(side, side.other_totals[0]) for side in sides if side.other_totals]
    if not stating:
        return []
    found = "; ".join(f"{side.name} has {total.value:.4g}" for side, total in stating[:6])
    logs = "logs state other totals" if len(stating) > 1 else "log states another total"
    caution = f"Here every task and repeat counts alike. The {logs}, from {stating[0][1].method}: {found}."
    means = np.array([np.nanmean(side.means()) for side in sides])
    stated = np.array(
        [side.other_totals[0].value if side.other_totals else mean for side, mean in zip(sides, means, strict=True)]
    )
    sign = scoring.scale.sign
    leader = int((sign * stated).argmax())
    if sign * means[leader] < (sign * means).max() and (stated == stated[leader]).sum() == 1:
        caution += f" By those totals, {sides[leader].name} is ahead."
    return [caution]


def _groups(
    sides: Sequence[Outcomes], choices: Choices, listed: TaskList, rules: Rules
) -> tuple[list[str] | None, dict[str, str]]:
    ids, field = sides[0].ids, choices.group_by
    if rules.groups is not None and field is not None:
        raise InputError("give either --groups or --group-by, not both.")
    if rules.groups is not None:
        grouping = read_grouping(rules.groups, ids, exact=False)
        return list(grouping.groups.values()), {"groups": grouping.supplied_sha256 or ""}
    if field is not None:
        found = merged([(side.name, side.groups) for side in sides], field) or (
            repositories(ids) if field == "repo" else {}
        )
        if not found:
            raise InputError(f'no task has a field "{field}" to group by. Name another, or give a file with --groups.')
        return list(checked_groups(found, ids, f"--group-by {field}", exact=False).values()), {}
    return None if listed.groups is None else [listed.groups[id_] for id_ in ids], {}
