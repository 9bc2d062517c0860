"""What reading recordings and annotations rejected or noticed, by cause."""

from collections.abc import Iterator, Mapping

from nightproof.reporting.blocks import Block, TextTable

_REJECTIONS = {
    "missing_step_or_timestamp": "nights without both times",
    "missing_or_repeated_event": "nights without exactly one onset and one wakeup",
    "wakeup_not_after_onset": "nights whose wakeup is not after their onset",
    "conflicts_with_another_night": "nights that overlap another or are out of order",
    "outside_the_recording": "nights outside their recording",
    "series_with_step_outside_it": "recordings with a step that is no whole number within them",
    "series_with_timestamp_but_no_step": "recordings with a timestamp that has no step",
    "series_with_timestamp_off_its_step": "recordings with a timestamp that is not its step's",
    "series_without_annotations": "recordings without annotations",
    "epochs_outside_the_recording": "epochs outside their recording",
}
_OBSERVATIONS = {
    "missing_samples": "missing samples",
    "repeated_rows": "repeated rows, dropped",
    "unusual_lengths": "diary nights under 2 or over 14 hours long, kept",
    "naps": "naps, set aside",
    "other_rows": "diary rows of another kind than a night or a nap, set aside",
    "guided_nights": "diary nights, which guided the search",
    "diary_nonwear": "times without the device, by the diary",
    "unusable_diary_rows": "unused diary nights, which lack a time, pass 16 hours or lie outside their recording",
    "offset_changes": "changes of UTC offset",
    # Only studies of the first release have these two.
    "onsets_read_on_their_own_date": "onsets after midnight, read as on their own date (see --diary-date)",
    "nights_read_as_utc": "diary nights read as UTC, the clock of their recording (see --timezone)",
}


def issues_table(issues: Mapping[str, int], series: Mapping[str, tuple[str, ...]]) -> Iterator[Block]:
    """What was rejected or noticed, with the first series that each is in."""

    def where(ids: tuple[str, ...]) -> str:
        return f" (in {', '.join(ids[:3])}{', ...' if len(ids) > 3 else ''})" if ids else ""

    causes = {cause: f"rejected: {text}" for cause, text in _REJECTIONS.items()} | _OBSERVATIONS
    rows = [
        (f"{issues[cause]:,}", text + where(series.get(cause, ()))) for cause, text in causes.items() if cause in issues
    ]
    if rows:
        yield TextTable("><", ("", ""), rows)
