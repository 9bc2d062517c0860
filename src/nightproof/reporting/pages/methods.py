"""A study's methods, as a paragraph for a paper."""

from collections.abc import Iterator, Sequence

from nightproof.comparison.results import Ranking
from nightproof.errors import counted
from nightproof.protocol.splitting import EVERYONE
from nightproof.reporting.pages.rendering import VERSION
from nightproof.reporting.words import METHODS, leak, listed, people, recordings
from nightproof.sleep.metrics.headlines import HEADLINES
from nightproof.sleep.metrics.tallies import shared_level
from nightproof.sleep.stages import written
from nightproof.study.folder import Folder
from nightproof.study.runs import StoredRun

_DETECTORS = {
    "nightproof.clock": "the class rate by time of day in training",
    "nightproof.inactivity": "sustained inactivity bouts, van Hees et al. 2015",
    "nightproof.hdcza": "HDCZA, van Hees et al. 2018",
    "nightproof.sadeh": "Sadeh et al. 1994, as in ActiLife",
    "nightproof.cole-kripke": "Cole et al. 1992, as in ActiLife",
    "nightproof.oakley": "Oakley 1997, at a threshold of 40",
    "nightproof.device": "the scoring in each device's export",
    "nightproof.trees": "gradient-boosted trees",
}
_NAMED = 12


def methods(folder: Folder, runs: Sequence[StoredRun], ranking: Ranking | None) -> str:
    """What was done, from the recordings to the verdicts on one partition."""
    return " ".join(
        [
            *_data(folder),
            *_left_out(folder),
            *(_scoring(folder, runs) if runs else ()),
            *(_testing(ranking) if ranking else ()),
        ]
    )


def _data(folder: Folder) -> Iterator[str]:
    coverage, protocol = folder.coverage, folder.frozen.protocol
    seconds = coverage.sample_seconds
    series = counted(
        len(coverage.subjects), "simulated recording" if folder.manifest.request.simulated else "recording"
    )
    if not coverage.channels:
        grouping = "as we supplied them" if protocol.supplied_groups_sha256 else "one for each recording"
        yield f"We analysed the hypnograms of {series}, in {seconds} s epochs, with Nightproof {VERSION}."
        yield f"Epochs that the reference left unscored were left out. The units were people ({grouping})."
        return
    layout = coverage.layout
    movement = "wrist accelerometry" if layout.has_angles else f"{listed(layout.makers)} activity counts".strip()
    yield (
        f"We analysed {series} of {listed([movement, *layout.further_channels], _NAMED)}, in {seconds} s samples, "
        f"with Nightproof {VERSION}."
    )
    yield (
        "The target was membership of a night's annotated period, which is not clinical sleep; time that was neither "
        "in a complete night nor between two consecutive ones was unknown."
        if coverage.target.nightly
        else "The target was sleep or wake as the supplied labels record it; time without a label was unknown."
    )
    yield from epochs(folder)
    sizes = listed([f"{name} ({people(each.groups)})" for name, each in protocol.partitions.items()])
    grouping = "as we supplied them" if protocol.supplied_groups_sha256 else "one for each recording"
    yield f"People ({grouping}) were split by a hash with seed {protocol.seed} into {sizes}, and the split was frozen."


def _left_out(folder: Folder) -> Iterator[str]:
    if left_out := folder.coverage.reading.leave_out:
        yield f"Before freezing, we chose to leave out {counted(len(left_out), 'further recording')}."


def epochs(folder: Folder) -> Iterator[str]:
    """What an epoch is in a study, and which are scored."""
    seconds, policy, context = folder.coverage.sample_seconds, folder.coverage.context_policy, folder.coverage.context
    if policy.window_samples > 1:
        length, apart = policy.window_samples * seconds, policy.stride_samples * seconds
        yield f"Epochs of {length} s, {apart} s apart, took the label of their last sample."
    else:
        yield f"Epochs were {seconds} s long."
    if context > 1:
        yield f"They were scored in whole blocks of {context:,}, wherever a block had all its labels and sensor data."
    else:
        yield "They were scored wherever they had a label and any sensors had data."


def _scoring(folder: Folder, runs: Sequence[StoredRun]) -> Iterator[str]:
    first = runs[0].metrics
    where = "the whole cohort" if first.partition in EVERYONE else f"the {first.partition} partition"
    frames = sum(tally.eligible_frames for tally in first.series.values())
    yield (
        f"We scored {listed(list(map(_described, runs)), _NAMED)} on {where} "
        f"({recordings(first.n_series)}, {counted(frames, 'epoch')})."
    )
    if first.partition == "folds":
        yield from _folds(folder, runs)
    if filled := [f"{run.record.filled_in:,} of {run.record.name}" for run in runs if run.record.filled_in]:
        yield f"Epochs without a stage were counted as wake: {listed(filled, _NAMED)}."
    if empty := len(first.series) - first.n_series:
        yield f"We left out {recordings(empty)} with nothing to score."
    descriptive = [run for run in runs if run.record.exposure == "descriptive"]
    for run in descriptive:
        if known := leak(run.groups_seen, run.groups):
            yield f"Results for {run.record.name} are descriptive: {known}."
    if unknown := [run.record.name for run in descriptive if not run.groups_seen]:
        yield f"Results for {listed(unknown, _NAMED)} are descriptive: overlap with training data was not ruled out."
    if declared := [run.record.name for run in runs if run.record.origin.declared]:
        yield f"The training data of {listed(declared, _NAMED)} was declared, and not verified."
    yield (
        f"The primary metric, {HEADLINES[folder.manifest.request.metric].label}, was chosen when the split was frozen. "
        "Metrics were pooled over recordings, with 95% jackknife intervals over people."
    )
    if any(run.metrics.agreement for run in runs):
        yield (
            "Agreement is given as bias and 95% limits of agreement (Menghini et al. 2021), "
            "which include the variance within a person (Bland and Altman 2007). Differences, and their absolute "
            "residuals, were regressed on the reference, with jackknife intervals for the slopes."
        )
    if not folder.coverage.target.nightly:
        yield from _measures(runs)


def _folds(folder: Folder, runs: Sequence[StoredRun]) -> Iterator[str]:
    learners = [run.record for run in runs if run.is_cross_validated]
    if fitted := [record.name for record in learners if not record.origin.declared]:
        yield (
            f"People were dealt into {folder.frozen.protocol.folds} folds, and for each fold we fitted "
            f"{listed(fitted, _NAMED)} afresh on the others."
        )
    if brought := [record.name for record in learners if record.origin.declared]:
        yield f"The predictions of {listed(brought, _NAMED)} were made out of fold beforehand."
    if len(learners) > 1:
        yield "Between two learners, the standard error was multiplied by the square root of 2."


def _measures(runs: Sequence[StoredRun]) -> Iterator[str]:
    if level := shared_level(run.metrics.series for run in runs):
        classes = listed(list(map(written, level.classes)), _NAMED)
        yield f"Stage metrics were compared over {classes}; the others are of sleep against wake."
    yield (
        "Measures are over each recording's scored epochs only. Total sleep time is the epochs of sleep, and sleep "
        "efficiency their share of all. Sleep onset latency is the epochs before the first sleep. Wake after sleep "
        "onset is all other wake, the final wake included; wake within sleep leaves that out. A stage's share is of "
        "total sleep time."
    )


def _testing(ranking: Ranking) -> Iterator[str]:
    if ranking.look:
        looks = counted(ranking.look, "look")
        yield f"The test people had {looks}, and look k after the first had a level of alpha / (k(k − 1))."
    if ranking.pairs:
        tests = listed(sorted({METHODS[pair.method] for pair in ranking.pairs}))
        adjusted = f", with Holm's adjustment for {ranking.adjusted_for:,} pairs" if ranking.adjusted_for > 1 else ""
        yield f"Runs were compared by two-sided paired tests ({tests}) at alpha {ranking.alpha:g}{adjusted}."


def _described(run: StoredRun) -> str:
    known = _DETECTORS.get(str(run.record.origin.detector.get("kind")).partition("/")[0])
    return f"{run.record.name} ({known})" if known else run.record.name
