"""The nights that `detect` found, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from nightproof.errors import counted
from nightproof.reporting.blocks import Block, TextTable, paragraph
from nightproof.reporting.issues import issues_table
from nightproof.sleep.nights.means import Means
from nightproof.sleep.nights.table import Night
from nightproof.sleep.nights.validity import FRAGMENT, NOT_RECORDED
from nightproof.study.detecting import Nights

_ROWS_SHOWN = 30
MEANING = "Sleep is estimated from the movement of the wrist, and is not clinical sleep."


def nights_blocks(result: Nights) -> Iterator[Block]:
    """How many nights are valid, then one recording's nights, and each person's means."""
    yield paragraph(headline(result), problems(result), *result.read)
    if result.series == 1:
        yield _shortened(nights_table(result.nights))
    yield _shortened(means_table(result.means))
    yield from issues_table(result.issues, {})
    yield paragraph(MEANING, *result.notes)


def headline(result: Nights) -> str:
    """The answer in one sentence."""
    valid = counted(sum(night.valid for night in result.nights), "valid night")
    days, recordings = counted(len(result.nights), "day"), counted(result.series, "recording")
    return f"Found {valid} in the {days} of {recordings}, with the detector {result.detector}."


def problems(result: Nights) -> str | None:
    """Why the other days have no valid night."""
    counts = Counter(night.problem for night in result.nights if night.problem)
    causes = "; ".join(f"{problem} ({count:,})" for problem, count in counts.most_common())
    advice = " Try another --detector, or a diary as --events." if 10 * counts[FRAGMENT] > len(result.nights) else ""
    return f"Not valid, and in no mean: {causes}.{advice}" if counts else None


def problems_table(nights: Sequence[Night]) -> TextTable:
    """The days of any recordings that have no valid night, but for those whose night was not recorded."""
    rows = [
        (night.series_id, night.night_of, night.problem)
        for night in nights
        if night.problem and night.problem != NOT_RECORDED
    ]
    return TextTable("<<<", ("recording", "night of", "problem"), rows)


def nights_table(nights: Sequence[Night]) -> TextTable:
    """The nights of one recording."""
    rows = [
        (
            str(night.night),
            (night.onset or "")[:16].replace("T", " "),
            (night.wakeup or "")[11:16],
            *_measures(night),
            night.problem or "",
        )
        for night in nights
    ]
    return TextTable("><<>>>>><", ("night", "onset", "wakeup", *_MEASURES, "problem"), rows).without_empty_columns()


def means_table(people: Sequence[Means]) -> TextTable:
    """Each person's means over their valid nights."""
    rows = [
        (
            each.person,
            f"{each.valid_nights:,} of {each.nights:,}",
            each.onset or "",
            each.wakeup or "",
            *_measures(each),
        )
        for each in people
    ]
    return TextTable("<><<>>>>>", ("mean of", "valid", "onset", "wakeup", *_MEASURES), rows).without_empty_columns()


_MEASURES = ("latency (min)", "sleep (min)", "wake (min)", "awakenings", "efficiency")


def _measures(of: Night | Means) -> list[str]:
    values = (
        of.sleep_onset_latency,
        of.total_sleep_time,
        of.wake_after_sleep_onset,
        of.awakenings,
        of.sleep_efficiency,
    )
    formats = ("{:.0f}", "{:.0f}", "{:.0f}", "{:.1f}" if isinstance(of, Means) else "{}", "{:.0f}%")
    return ["" if value is None else text.format(value) for value, text in zip(values, formats, strict=True)]


def _shortened(table: TextTable) -> TextTable:
    if (more := len(table.rows) - _ROWS_SHOWN) <= 1:
        return table
    return table._replace(rows=[*table.rows[:_ROWS_SHOWN], [f"{more:,} more", *[""] * (len(table.header) - 1)]])
