"""A study's steps, runs, checks and bundles, in words."""

from collections.abc import Iterator, Sequence

from nightproof.errors import counted, some
from nightproof.reporting.agreement import agreement_table, cells, trends
from nightproof.reporting.blocks import Block, TextTable, as_markdown, paragraph
from nightproof.reporting.issues import issues_table
from nightproof.reporting.words import SIMULATED, people, recordings
from nightproof.sleep.metrics.agreement import Agreement
from nightproof.sleep.metrics.events import is_silent
from nightproof.sleep.metrics.headlines import HEADLINES
from nightproof.sleep.metrics.tallies import Metrics
from nightproof.sleep.stages import written
from nightproof.study.bundles import BundleRecord
from nightproof.study.runs import left_out_in_words
from nightproof.study.summary import Summary
from nightproof.study.verifying import Verification


def summary_blocks(summary: Summary) -> Iterator[Block]:
    """What was read, what was rejected, and how it was split."""
    if summary.series is not None:
        line = f"{recordings(summary.series)}, {summary.samples:,} samples"
        if counts := summary.counts:
            known = 1 - counts.unknown_samples / counts.samples
            line += f", {known:.0%} of them labelled. "
            scored = counts.retained_sleep_targets + counts.retained_wake_targets
            line += f"{scored:,} of {counts.feature_windows:,} epochs can be scored"
        yield paragraph(f"{line}.", *summary.read, SIMULATED if summary.simulated else None)
    yield from issues_table(summary.issues, summary.issue_series)
    if summary.partitions:
        yield _partitions(summary)
    yield paragraph(summary.target.in_words if summary.target else None, *summary.notes)


def metrics_blocks(
    name: str, metrics: Metrics | BundleRecord, leaked: str | None = None, cautions: Sequence[str] = ()
) -> Iterator[Block]:
    """One run's headline metrics and agreement, and what is known to have `leaked` into its training."""
    scored = f"{recordings(metrics.n_series)} of {people(metrics.n_groups)}"
    frames = f", {counted(metrics.frames.n, 'epoch')}" if metrics.frames else ""
    exposure = "Held out: on record, it learned nothing from these people."
    if metrics.exposure != "held_out":
        why = leaked or "it may have learned from these people"
        exposure = f"Descriptive: {why}, so no comparison names it a winner."
    yield paragraph(f"{name} on {metrics.partition}: {scored}{frames}.", exposure, *cautions)
    found = {metric.label: metric.estimate(metrics) for metric in HEADLINES.values() if not metric.measure}
    yield TextTable(
        "<>>",
        ("metric", "value", "95% interval"),
        [(label, *cells(value)) for label, value in found.items() if value],
    )
    if metrics.target.nightly and metrics.events is None:
        yield "For an event AP, give a probability for every epoch that has data, and not only for the scored ones."
    if metrics.events and metrics.events.series_without_predictions:
        yield f"It has no event at all in {recordings(metrics.events.series_without_predictions)}{_silent(metrics)}."
    if any(value and value.value is not None and value.low is None for value in found.values()):
        yield "An interval is n/a where the people are too few, or their recordings too uneven in length."
    if metrics.stages and len(metrics.stages.classes) > 2:
        yield f"Stage metrics are over {', '.join(map(written, metrics.stages.classes))}. Others are of sleep and wake."
    if agreement := metrics.agreement:
        yield agreement_table(agreement)
        yield paragraph(*trends(agreement))
        if agreement.nights is not None:
            yield nights_missed(agreement)
    yield paragraph(SIMULATED if metrics.simulated else None, metrics.target.in_words)


def _silent(metrics: Metrics | BundleRecord) -> str:
    """The recordings without a predicted event. A bundle names nobody."""
    if isinstance(metrics, BundleRecord):
        return ""
    return f" ({some([id_ for id_, tally in metrics.series.items() if tally.events and is_silent(tally.events)])})"


def nights_missed(agreement: Agreement) -> str:
    """How many annotated nights had no period to pair with."""
    missed, unanswered = agreement.nights_missed or 0, agreement.nights_unanswered
    unjudged = f" {unanswered:,} lie too near epochs without a prediction to judge." if unanswered else ""
    return f"It missed {missed:,} of {counted(agreement.nights or 0, 'night')}.{unjudged}"


def verification_blocks(result: Verification) -> Iterator[Block]:
    """Whether everything is as it was written."""
    if result.ok:
        recomputed = " Its counts, split, indexes and metrics recompute." if result.kind == "study" else ""
        looks = None
        if result.looks is not None:
            looks = (
                f"Its test has had {counted(result.looks, 'look')}. To show that no record is missing from the end, "
                f"publish the hash of the last: {result.last_record_sha256}"
            )
        unchanged = f"This {result.kind} is unchanged ({counted(result.checked, 'file')})."
        yield paragraph(unchanged + recomputed, looks, *result.notes)
    else:
        yield paragraph(f"This {result.kind} fails verification:", *(f"  {problem}" for problem in result.problems))


def model_card(public: BundleRecord) -> str:
    """The page that a bundle opens with."""
    origin = public.origin
    learned = {
        "train": "the training partition",
        "none": "nothing in this cohort",
        "listed": "a list of ids",
        "out-of-fold": "the other folds of a cross-validation by person",
    }
    declared = ", as declared and not verified" if origin.declared else ""
    said = f"It learned from {learned.get(origin.trained_on, 'data that is unknown')}{declared}."
    runnable = str(origin.detector.get("kind")).startswith("nightproof.") and origin.trained_on != "out-of-fold"
    use = (
        "Apply it with: nightproof detect SOURCE --bundle BUNDLE.zip --output nights.csv"
        if runnable
        else "The model itself is not in this bundle."
    )
    hashes = [*public.frozen.items(), (f"index of {public.partition}", public.index_sha256)]
    blocks: list[Block] = [
        *metrics_blocks(public.name, public),
        paragraph(
            f"Detector: {origin.detector.get('kind')}. {said}",
            left_out_in_words(public.left_out) if public.left_out else None,
            use,
            "Its accuracy on other people or devices is unknown.",
        ),
        f"Target: {public.target.kind}, with classes {' and '.join(public.target.classes)}. Intervals are over people.",
        TextTable("<<", ("frozen file", "SHA-256"), hashes),
    ]
    return f"# Model card\n\n{as_markdown(blocks)}\n"


def _partitions(summary: Summary) -> TextTable:
    header = ["partition", "tasks", "groups"]
    if summary.target:
        classes = ("in a night", "between nights") if summary.target.nightly else ("asleep", "awake")
        header = ["partition", "recordings", "people", *(f"epochs {name}" for name in classes)]
    rows = []
    for name, partition in summary.partitions.items():
        if not partition.subjects:
            continue
        counts = partition.counts
        frames = (counts.retained_sleep_targets, counts.retained_wake_targets) if counts else ()
        rows.append(
            (
                "all" if summary.lead == "all" else name,
                *(f"{n:,}" for n in (partition.subjects, partition.groups, *frames)),
            )
        )
    return TextTable("<".ljust(len(header), ">"), header, rows)
