"""The command that is most likely to be wanted next."""

import nightproof


def after_freezing(study: "nightproof.Study") -> list[object]:
    """Score something: without sensors, only a hypnogram can be."""
    if study.summary.lead == "all":
        return ["score", study.path, "--predictions", "FILE", "--trained-on", "none"]
    partition = ["--partition", "folds"] if study.summary.lead == "folds" else []
    return ["score", study.path, "--detector", _rule_to_beat(study), *partition]


def after_report(report: "nightproof.Report") -> list[object]:
    """Score more people if those are too few, or else compare the best two."""
    from nightproof.stats.paired import units_needed

    partition = next(iter(report.rankings), "validation")
    ranking, study = report.rankings.get(partition), report.study.path
    runs = study / "runs" / partition
    if ranking and ranking.n_tasks < units_needed(0.05) and partition not in ("folds", "all"):
        return ["score", study, "--detector", _rule_to_beat(report.study), "--partition", "folds"]
    if ranking and len(ranking.conditions) > 1:
        best, second = ranking.conditions[:2]
        return ["compare", "--a", runs / second.name, "--b", runs / best.name]
    if not (runs / "trees").exists() and report.study.folder.coverage.channels:
        return ["score", study, "--detector", "trees", "--partition", partition]
    return ["verify", study]


def _rule_to_beat(study: "nightproof.Study") -> str:
    """In a laboratory's single nights, `hdcza` often finds nothing."""
    from nightproof.sleep.detectors.builtin import usual_rule

    rule = usual_rule(study.folder.coverage.layout)
    return "inactivity" if rule == "hdcza" and not study.folder.coverage.target.nightly else rule
