import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score, f1_score

import nightproof
from nightproof import InputError

SRI = {0: "wake", 1: "light", 2: "deep", 3: "rem"}
MODELS = {
    "DeepSleepNet": 0.815498,
    "SimpleNet": 0.815109,
    "SeqSleepNet": 0.775677,
    "MixedNeuralNetwork": 0.762069,
    "Chambon_et_al": 0.720267,
    "Tsinalis_et_al": 0.542866,
}
COARSE = {"W": "wake", "N1": "light", "N2": "light", "N3": "deep", "REM": "rem"}


@pytest.fixture
def epochs():
    """Simulated: eight people, a five-stage model and a four-stage ring."""
    random, names = np.random.default_rng(0), np.array(list(COARSE))
    psg = np.repeat(random.choice(names, 8 * 20), 4)
    model, ring = (np.where(random.random(640) < right, psg, random.choice(names, 640)) for right in (0.8, 0.5))
    ids, epoch = np.repeat([f"p{n}" for n in range(8)], 80), np.tile(np.arange(1, 81), 8)
    return pd.DataFrame({"id": ids, "epoch": epoch, "psg": psg, "model": model, "ring": list(map(COARSE.get, ring))})


def run(source, folder, *predictions, labels="psg", **options):
    return nightproof.run(
        source, folder / "study", labels=labels, predictions=predictions, trained_on="none", **options
    )


def saved(table, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False, **options)
    return path


def test_runs_are_compared_at_the_finest_level_that_both_have(epochs, tmp_path):
    report = run(saved(epochs, tmp_path / "e.csv"), tmp_path, "model", "ring")
    runs, psg = report.study.runs("all"), epochs.psg.map(COARSE)
    own = runs["model"].metrics.stages
    assert own.kappa.value == pytest.approx(cohen_kappa_score(epochs.psg, epochs.model))
    assert own.macro_f1.value == pytest.approx(f1_score(epochs.psg, epochs.model, average="macro"))
    result = nightproof.compare(runs["ring"], runs["model"])
    expected = cohen_kappa_score(psg, epochs.ring), cohen_kappa_score(psg, epochs.model.map(COARSE))
    assert ((result.rate_a, result.rate_b), result.verdict) == (pytest.approx(expected), "b_better")
    error = nightproof.compare(runs["ring"], runs["model"], metric="total_sleep_time")
    minutes = ((epochs.model != "W") * 0.5 - (epochs.psg != "W") * 0.5).groupby(epochs.id).sum()
    assert error.rate_b == pytest.approx(minutes.abs().mean())
    assert nightproof.verify(report.study).ok
    assert nightproof.bundle(runs["model"], tmp_path / "model.zip").stages == own


def bouts(table):
    own = table.groupby(((table.stage != table.stage.shift()) | (table.id != table.id.shift())).cumsum().to_numpy())
    return own.first().assign(duration=30 * own.size())


def timed(table):
    times = pd.Timestamp("2024-03-05 23:40") + pd.to_timedelta(30 * table.epoch, "s")
    return table.assign(timestamp=times).drop(columns="epoch")


LAYOUTS = {
    "numbered": lambda table: table,
    "shuffled": lambda table: table.sample(frac=1, random_state=0),
    "timed": timed,
    "times of day": lambda table: timed(table).assign(timestamp=timed(table).timestamp.dt.time),
    "timed bouts": lambda table: bouts(timed(table)),
    "bouts alone": lambda table: bouts(table).drop(columns="epoch"),
    "bouts in seconds": lambda table: bouts(table.assign(onset=30 * table.epoch - 30)).drop(columns="epoch"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kept_as", ["tables", "folders", "one folder", "a folder each"])
def test_every_layout_gives_the_same_matrix(epochs, tmp_path, layout, kept_as):
    for name in ("psg", "model"):
        table = LAYOUTS[layout](epochs[["id", "epoch"]].assign(stage=epochs[name]))
        saved(table, tmp_path / f"{name}.csv", sep=";")
        for id_, own in table.groupby("id"):
            saved(own.drop(columns="id"), tmp_path / name / f"{id_}.csv")
            saved(own.drop(columns="id"), tmp_path / "both" / f"{id_}_{name}.csv")
            saved(own.drop(columns="id"), tmp_path / "people" / id_ / f"{name}.csv")
    source, predictions, labels = {
        "tables": (tmp_path / "psg.csv", tmp_path / "model.csv", "stage"),
        "folders": (tmp_path / "psg", tmp_path / "model", "stage"),
        "one folder": (tmp_path / "both", "model", "psg"),
        "a folder each": (tmp_path / "people", "model", "psg"),
    }[kept_as]
    metrics = run(source, tmp_path, predictions, labels=labels).study.runs("all")["model"].metrics
    expected = pd.crosstab(epochs.psg, epochs.model).loc[list(COARSE), list(COARSE)]
    assert (metrics.stages.confusion, list(metrics.series)) == (expected.to_numpy().tolist(), sorted(set(epochs.id)))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.assign(model=table.model.mask(table.index == 5)), {}, "no stage in 1 of the 80.*epoch 6"),
        (lambda table: table.assign(model=table.index % 4), {}, "name each code"),
        (lambda table: table.assign(model=table.index % 2), {"stages": SRI}, "may mean wake and sleep"),
        (lambda table: table.assign(id=table.id.replace("p1", "p0")), {}, "two different stages"),
        (lambda table: table.assign(epoch=table.epoch + 2880 * (table.epoch > 40)), {}, "several nights"),
    ],
)
def test_doubtful_hypnograms_are_refused_and_leave_nothing(epochs, tmp_path, change, options, message):
    with pytest.raises(InputError, match=message):
        run(saved(change(epochs), tmp_path / "e.csv"), tmp_path, "model", **options)
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(epoch=table.epoch - 1), "counts from 0, and the reference from 1"),
        (lambda table: pd.concat([table, table.assign(epoch=table.epoch + 80)]), "2.00 times as long"),
        (lambda table: table.drop(columns="epoch").assign(duration=30_000), "times as long"),
    ],
)
def test_rows_that_count_otherwise_are_not_laid_on_the_references(epochs, tmp_path, change, message):
    other = saved(change(epochs[["id", "epoch"]].assign(stage=epochs.model)), tmp_path / "model.csv")
    with pytest.raises(InputError, match=message):
        run(saved(epochs, tmp_path / "e.csv"), tmp_path, other)


def test_each_device_may_have_its_own_codes_and_columns_in_one_look(epochs, tmp_path):
    codes = {"wake": 4, "light": 2, "deep": 1, "rem": 3}
    ring = saved(epochs[["id", "epoch"]].assign(phase=epochs.ring.map(codes)), tmp_path / "ring.csv")
    source = saved(epochs.assign(psg=epochs.psg.map(list(COARSE).index)), tmp_path / "e.csv")
    stages = ["0=W,1=N1,2=N2,3=N3,4=REM", "ring:4=wake,2=light,1=deep,3=rem"]
    report = run(source, tmp_path, "model", ring, stages=stages, columns={"ring:stage": "phase"})
    kappa = report.study.runs("all")["ring"].metrics.stages.kappa.value
    assert (kappa, len(report.looks)) == (pytest.approx(cohen_kappa_score(epochs.psg.map(COARSE), epochs.ring)), 1)
    with pytest.raises(InputError, match='one of the predictions, "model"; got "rnig"'):
        run(source, tmp_path / "other", "model", stages=[stages[0], "rnig:1=deep"])


def test_what_a_device_leaves_out_counts_as_wake_only_when_asked(epochs, tmp_path):
    table, source = timed(epochs), saved(timed(epochs), tmp_path / "e.csv")
    ring = saved(table[epochs.epoch > 10][["id", "timestamp"]].assign(stage=table.ring), tmp_path / "ring.csv")
    with pytest.raises(InputError, match='unscored="wake"'):
        run(source, tmp_path, ring)
    scored = run(source, tmp_path, ring, unscored="wake").study.runs("all")["ring"]
    expected = cohen_kappa_score(epochs.psg.map(COARSE), epochs.ring.where(epochs.epoch > 10, "wake"))
    assert scored.metrics.stages.kappa.value == pytest.approx(expected)
    late = table[["id"]].assign(stage=table.ring, timestamp=table.timestamp + pd.Timedelta(days=1))
    with pytest.raises(InputError, match="Check its dates"):
        nightproof.score(tmp_path / "study", predictions=saved(late, tmp_path / "l.csv"), name="l", unscored="wake")


def test_times_of_day_line_up_a_device_that_starts_earlier(epochs, tmp_path):
    table = timed(epochs)
    psg = table[epochs.epoch > 10].assign(time=table.timestamp.dt.time, epoch=epochs.epoch - 10)
    ring = saved(table[["id", "timestamp"]].assign(stage=table.ring), tmp_path / "ring.csv")
    report = run(saved(psg[["id", "epoch", "time", "psg"]], tmp_path / "e.csv"), tmp_path, ring)
    kappa = report.study.runs("all")["ring"].metrics.stages.kappa.value
    assert kappa == pytest.approx(cohen_kappa_score(psg.psg.map(COARSE), psg.ring))


def test_a_study_with_sensors_takes_stages_stamped_at_the_start_of_their_epochs(epochs, tmp_path):
    table, random = timed(epochs), np.random.default_rng(1)
    when = table[["id", "timestamp"]]
    samples = when.loc[when.index.repeat(6)].reset_index(drop=True)
    samples["timestamp"] += pd.to_timedelta(5 * (samples.index % 6), "s")
    sensors = samples.assign(enmo=0.01, anglez=random.uniform(-40, 40, len(samples)))
    psg, model = (saved(when.assign(stage=table[name]), tmp_path / f"{name}.csv") for name in ("psg", "model"))
    study = nightproof.freeze(saved(sensors, tmp_path / "raw.csv"), tmp_path / "study", labels=psg)
    scored = table[epochs.epoch > 1]  # The first frame ends in the second epoch.
    stages = study.score(predictions=model, name="model", partition="all").metrics.stages
    assert stages.kappa.value == pytest.approx(cohen_kappa_score(scored.psg, scored.model))
    chances = saved(when.assign(probability=0.9 * (table.model != "W")), tmp_path / "p.csv")
    frames = study.score(predictions=chances, name="chances", partition="all").metrics.frames
    assert frames.kappa.value == pytest.approx(cohen_kappa_score(scored.psg != "W", scored.model != "W"))

    class Dreamer:
        def detect(self, series):
            return ["REM"] * len(series.frame_steps)

    dreamt = study.score(Dreamer(), partition="all").metrics.stages
    assert dreamt.accuracy.value == pytest.approx((scored.psg == "REM").mean())
    assert study.report().path.is_file()
    assert nightproof.verify(study).ok


def test_an_edf_hypnogram_has_its_known_epochs(shared, tmp_path):
    study = nightproof.freeze(shared / "hypnograms/SC4001EC-Hypnogram.edf", tmp_path / "study", labels="stage")
    counts = pd.Series(study.dataset("all")[0].stages).value_counts().to_dict()
    assert counts == {"wake": 1997, "n1": 58, "n2": 250, "n3": 101, "n4": 119, "rem": 125, "unscored": 230}


def test_dods_six_models_are_ranked_in_one_command(shared, tmp_path):
    report = run(shared / "dod/healthy.parquet", tmp_path, *MODELS, labels="consensus")
    runs = report.study.runs("all")
    assert [place.name for place in report.rankings["all"].conditions] == list(MODELS)
    assert {name: runs[name].metrics.stages.kappa.value for name in MODELS} == pytest.approx(MODELS, abs=1e-6)
    assert runs["SimpleNet"].metrics.frames.n == 24_662
    assert nightproof.compare(runs["SimpleNet"], runs["DeepSleepNet"]).p_value == pytest.approx(0.97864, abs=1e-5)


def of_each_person(published, series):
    measures = {"TST": "total_sleep_time", "SE": "sleep_efficiency", "SOL": "sleep_onset_latency"}
    measures["WASO"] = "wake_after_sleep_onset"
    for stage in ("Light", "Deep", "REM"):
        measures |= {stage: f"{stage.lower()}_minutes", f"{stage}Perc": f"{stage.lower()}_percent"}
    for id_, row in series.set_index("series_id").iterrows():
        for stage, figures in published["per_subject"][id_].items():
            yield from ((100 * row[f"{stage.lower()}_{name}"], value) for name, value in figures.items())
        yield from ((100 * row[name], value) for name, value in published["per_subject_sleep_wake"][id_].items())
        own = published["per_subject_sleep_measures"][id_]
        yield row.frames / 2, own["TIB"]
        for short, name in measures.items():
            reference, observed = row[f"{name}_reference"], row[f"{name}_observed"]
            yield from ((reference, own[f"{short}_ref"]), (observed, own[f"{short}_device"]))
            for kind in ("staging", "sleep_wake"):
                if (value := published[f"per_subject_discrepancies_{kind}"][id_].get(f"{short}_diff")) is not None:
                    yield observed - reference, value


def members(section):
    return [(key, value) for key, value in section.items() if key[0] != "_"]


def of_the_group(published, stages):
    names = {"ppv": "precision", "npv": "negative_predictive_value", "pindex": "prevalence_index"}
    mirrored = {"sensitivity": "specificity", "specificity": "sensitivity", "ppv": "npv", "npv": "ppv"}
    for _, table in members(published["group_ebe_staging"]) + members(published["group_ebe_sleep_wake"]):
        for stage, figures in members(table):
            for name, value in figures.items():
                name = mirrored.get(name, name) if stage == "SLEEP" else name
                figure = stages.by_stage["wake" if stage == "SLEEP" else stage.lower()][names.get(name, name)]
                scale = 1 if name in ("kappa", "pabak", "pindex") else 100
                sign = -1 if (stage, name) == ("SLEEP", "pindex") else 1
                if isinstance(value, dict):
                    yield from ((sign * scale * figure.mean, value["mean"]), (scale * figure.sd, value["sd"]))
                else:
                    yield sign * scale * figure.pooled.value, value


def of_the_matrices(published, metrics):
    stages, wake = metrics.stages, metrics.stages.by_stage["wake"]
    found, missed = (wake[name] for name in ("sensitivity", "specificity"))
    binary = [
        [(found.mean, found.sd), (1 - found.mean, found.sd)],
        [(1 - missed.mean, missed.sd), (missed.mean, missed.sd)],
    ]
    staged = [[(share.mean, share.sd) for share in row] for row in stages.shares]
    for condition, classes, counts, shares in (
        ("staging", ("wake", "light", "deep", "REM"), np.array(stages.confusion), staged),
        ("sleep_wake", ("wake", "sleep"), np.array(metrics.frames.confusion), binary),
    ):
        matrices = published["error_matrices"][f"_condition_{condition}"]
        sums = matrices["absolute_sum"]
        yield counts.sum(), sums["device_totals"]["grand_total"]
        for row, column in np.ndindex(counts.shape):
            reference, observed = f"{classes[row]}_ref", f"device_{classes[column]}"
            mean_and_sd = map(float, re.findall(r"[\d.]+", matrices["proportional_avg"][reference][observed])[:2])
            yield from zip(shares[row][column], mean_and_sd, strict=True)
            yield counts[row, column], sums[reference][observed]
            yield counts[row].sum(), sums[reference]["reference_total"]
            yield counts[:, column].sum(), sums["device_totals"][observed]


def test_the_published_values_of_menghini_et_al(shared, tmp_path):
    study = run(shared / "sri/sample_data.csv", tmp_path, "device", labels="reference", stages=SRI).study
    published, metrics = json.loads((shared / "sri/published.json").read_text()), study.runs("all")["device"].metrics
    kappas = metrics.stages.kappa.value, metrics.stages.group_mean.kappa.value, metrics.frames.kappa.value
    assert kappas == pytest.approx((0.450568, 0.452916, 0.589032), abs=1e-6)
    study.report(tables=tmp_path / "tables")
    series = pd.read_csv(tmp_path / "tables/series.csv")
    pairs = [*of_each_person(published, series), *of_the_group(published, metrics.stages)]
    pairs += of_the_matrices(published, metrics)
    assert len(pairs) > 900
    assert [pair for pair in pairs if not abs(pair[0] - pair[1]) <= 0.02] == []


def test_a_bias_that_changes_with_the_measure_is_a_line(shared, tmp_path):
    ichi14 = shared / "ichi14"
    study = nightproof.freeze(ichi14 / "series.parquet", tmp_path / "s", labels="asleep", groups=ichi14 / "groups.json")
    metrics = study.score("inactivity", partition="all").metrics
    reference, observed = np.array([own["total_sleep_time"][0] for own in metrics.pairs().values()]).T
    line, fitted = metrics.agreement.total_sleep_time.trend.bias, stats.linregress(reference, observed - reference)
    assert (line.slope, line.intercept) == pytest.approx((fitted.slope, fitted.intercept))
    assert line.slope == pytest.approx(-0.65, abs=0.01)


@pytest.mark.parametrize(
    ("minutes", "way"), [(60, "60 minutes late"), (-15, "15 minutes early"), (2, "2 minutes late")]
)
def test_a_device_on_another_clock_is_refused_and_not_called_useless(tmp_path, minutes, way):
    stages = np.repeat(np.random.default_rng(0).choice(list(COARSE), 60), 15)
    psg = timed(pd.DataFrame({"id": "p1", "epoch": np.arange(len(stages)), "stage": stages}))
    ring = saved(psg.assign(timestamp=psg.timestamp + pd.Timedelta(minutes=minutes)), tmp_path / "ring.csv")
    source = saved(psg, tmp_path / "psg.csv")
    with pytest.raises(InputError, match=f"seem to be {way}: kappa is .*, and would be 1.00"):
        run(source, tmp_path / "checked", ring, labels="stage", unscored="wake")
    report = run(source, tmp_path / "trusted", ring, labels="stage", unscored="wake", trust_clock=True)
    assert "The clock and codes of ring were taken on trust" in str(report)
    assert f"ring gave no stage in {2 * abs(minutes)} epochs ({2 * abs(minutes) / 900:.1%})" in str(report)


def test_a_code_can_be_named_as_the_time_in_bed(tmp_path):
    psg = timed(pd.DataFrame({"id": "p1", "epoch": np.arange(50), "stage": ["W"] * 10 + ["N2"] * 40}))
    start, asleep, end = psg.timestamp[0], psg.timestamp[10], psg.timestamp[49] + pd.Timedelta(seconds=30)
    watch = pd.DataFrame({"id": "p1", "startDate": [start, asleep], "endDate": end, "stage": [0, 3]})
    paths = saved(psg, tmp_path / "psg.csv"), saved(watch, tmp_path / "watch.csv")
    report = run(paths[0], tmp_path, paths[1], labels="stage", stages="watch:0=inbed,3=light")
    assert report.study.runs("all")["watch"].metrics.frames.accuracy.value == 1


def test_subgroups_are_a_column_of_the_frozen_groups(epochs, tmp_path):
    people = pd.DataFrame({"id": [f"p{n}" for n in range(8)], "sex": ["f", "m"] * 4})
    groups = saved(people.assign(person=people.id, name=[f"Name {n}" for n in range(8)]), tmp_path / "people.csv")
    study = run(saved(epochs, tmp_path / "e.csv"), tmp_path, "model", "ring", groups=groups).study
    result = nightproof.compare(study.runs("all")["ring"], study.runs("all")["model"], by="sex", average="macro")
    women = epochs[epochs.id.isin(people.id[::2])]
    expected = cohen_kappa_score(women.psg.map(COARSE), women.ring)
    assert (result.slices[0].name, result.slices[0].rate_a) == ("f", pytest.approx(expected))
    assert result.delta == pytest.approx(np.mean([cell.delta for cell in result.slices]))
    assert "Name" not in (tmp_path / "study/subgroups.json").read_text()
    assert nightproof.verify(study).ok


def test_a_bout_that_ends_days_later_is_refused(tmp_path):
    bout = pd.DataFrame({"id": ["p1"], "startDate": "2024-03-01 23:00", "endDate": "2024-03-03 01:00", "stage": "N2"})
    with pytest.raises(InputError, match="within a day"):
        nightproof.freeze(saved(bout, tmp_path / "psg.csv"), tmp_path / "study", labels="stage")


def test_runs_are_ranked_under_the_names_that_they_are_given(epochs, tmp_path):
    runs = run(saved(epochs, tmp_path / "e.csv"), tmp_path, "model", "ring").study.runs("all")
    assert [place.name for place in nightproof.rank({"x": runs["ring"], "y": runs["model"]}).conditions] == ["y", "x"]


def in_folders(epochs, tmp_path):
    for column in ("psg", "model", "ring"):
        for id_, own in epochs.groupby("id"):
            saved(own[["epoch", column]].rename(columns={column: "sleep_phase"}), tmp_path / column / f"{id_}.csv")
    return [tmp_path / column for column in ("psg", "model", "ring")]


def test_every_devices_fault_is_named_in_one_try(epochs, tmp_path, cli):
    psg, model, ring = in_folders(epochs, tmp_path)
    (model / "p3.csv").unlink()
    (ring / "p5.csv").write_text((ring / "p5.csv").read_text().replace("deep", "4"))
    devices = ("--predictions", model, "--predictions", ring)
    first, second = cli("run", psg, "--labels", "stage", *devices, "--output", tmp_path / "study").stderr.splitlines()
    assert re.fullmatch(r"error: .*model: there are no stages for .p3.* --leave-out .p3.\.", first)
    assert re.fullmatch(r"error: .*p5\.csv, row \d+: .* is no known stage.*", second)
    assert not (tmp_path / "study").exists()
    with pytest.raises(InputError, match=r"leave_out=.*\n.*stages="):
        run(psg, tmp_path, model, ring, labels="stage")


def test_leaving_someone_out_is_as_if_their_files_were_gone_but_is_said(epochs, tmp_path):
    psg, model, ring = in_folders(epochs, tmp_path)
    (model / "p3.csv").unlink()
    report = run(psg, tmp_path / "asked", model, ring, labels="stage", leave_out="p3")
    assert 'Left out, as you asked: "p3".' in str(report)
    assert "we chose to leave out 1 further recording" in report.path.read_text("utf-8")
    assert nightproof.verify(report.study).ok
    nightproof.bundle(report.study.runs("all")["ring"], tmp_path / "ring.zip")
    with zipfile.ZipFile(tmp_path / "ring.zip") as bundle:
        assert not any(b'"p3"' in bundle.read(name) for name in bundle.namelist())
        assert b"made without 1 further recording" in bundle.read("MODEL_CARD.md")
    assert str(nightproof.compare(*report.study.runs("all").values())).count("made without 1 further recording") == 1
    with pytest.raises(InputError, match='no recording "p9" to leave out'):
        run(psg, tmp_path / "misspelt", ring, labels="stage", leave_out=["p3", "p9"])
    (psg / "p3.csv").unlink()
    without = run(psg, tmp_path / "gone", model, ring, labels="stage")
    assert report.rankings["all"].pairs == without.rankings["all"].pairs


def test_the_predictions_of_one_score_command_are_one_look(epochs, tmp_path, cli):
    psg, model, ring = in_folders(epochs, tmp_path)
    study = nightproof.freeze(psg, tmp_path / "study", labels="stage")
    with pytest.raises(InputError, match="one name= for each run"):
        study.score(predictions=[model, ring], name="both")
    said = cli("score", study.path, "--predictions", model, "--predictions", ring, "--trained-on", "none").stdout
    assert re.search(r"(?s)model on all.*ring on all.*Next: nightproof compare", said)
    first = study.score(predictions={"model": model, "ring": ring}, trained_on="none")
    assert [(each.name, each.look) for each in (first, *first.others)] == [("model", 1), ("ring", 1)]
    assert nightproof.compare(first, first.others[0]).level == 0.05


def test_a_device_that_would_never_have_rem_under_the_references_codes_is_refused(epochs, tmp_path):
    psg, ring = {"W": 0, "N1": 1, "N2": 2, "N3": 3, "REM": 5}, {name: code for code, name in SRI.items()}
    source = saved(epochs.assign(psg=epochs.psg.map(psg), ring=epochs.ring.map(ring)), tmp_path / "e.csv")
    stages = {code: name for name, code in psg.items()}
    with pytest.raises(InputError, match="never has the code 5, which stages= calls REM"):
        run(source, tmp_path, "ring", stages=stages)
    kappa = run(source, tmp_path, "ring", stages=stages | {"ring": SRI}).rankings["all"].conditions[0].value
    assert kappa == pytest.approx(cohen_kappa_score(epochs.psg.map(COARSE), epochs.ring))


def test_each_folders_files_may_end_in_its_own_word(epochs, tmp_path):
    psg, model, _ = folders = in_folders(epochs, tmp_path)
    for path in [path for folder in folders for path in folder.iterdir()]:
        path.rename(path.with_stem(f"{path.stem}_{path.parent.name.upper()}"))
    scored = run(psg, tmp_path, model, labels="stage").study.runs("all")["model"].metrics
    assert list(scored.series) == sorted(set(epochs.id))
    assert scored.stages.kappa.value == pytest.approx(cohen_kappa_score(epochs.psg, epochs.model))


def test_codes_that_fit_far_better_in_another_order_are_refused(epochs, tmp_path):
    codes = epochs.model.map(COARSE).map({name: code for code, name in SRI.items()})
    source, swapped = saved(epochs.assign(model=codes), tmp_path / "e.csv"), SRI | {1: "deep", 2: "light"}
    with pytest.raises(
        InputError, match="far better with the reference if its deep were light and its light were deep"
    ):
        run(source, tmp_path, "model", stages=swapped)
    assert run(source, tmp_path, "model", stages=swapped, trust_clock=True).rankings["all"].conditions[0].value < 0.4


def test_a_devices_night_that_the_reference_lacks_is_named(epochs, tmp_path):
    psg, model, _ = in_folders(epochs, tmp_path)
    (psg / "p3.csv").unlink()
    said = str(run(psg, tmp_path, model, labels="stage", leave_out="p4"))
    assert 'model also has "p3.csv", which this study lacks' in said


def test_the_files_of_a_recording_that_is_left_out_pass_for_no_others(epochs, tmp_path):
    psg, model, _ = in_folders(epochs.replace({"id": {"p7": "p1_2"}}), tmp_path)
    groups = {path.stem: path.stem[:2] for path in psg.iterdir()}
    study = run(psg, tmp_path / "both", model, labels="stage", leave_out="p1_2", groups=groups).study
    assert nightproof.verify(study).ok
    with pytest.raises(InputError, match="the name of a recording"):
        nightproof.bundle(study.score(predictions=model, name="p1"), tmp_path / "p1.zip")
    (model / "p1.csv").unlink()
    with pytest.raises(InputError, match='no stages for "p1"'):
        run(psg, tmp_path / "one", model, labels="stage", leave_out="p1_2")


def test_a_device_that_reports_only_sleep_is_not_refused_for_the_references_codes(epochs, tmp_path):
    codes = epochs.psg.map(COARSE).map({name: code for code, name in SRI.items()})
    source = saved(epochs.assign(psg=codes, ring=epochs.ring.mask(epochs.ring == "wake")), tmp_path / "e.csv")
    kappa = run(source, tmp_path, "ring", stages=SRI, unscored="wake").rankings["all"].conditions[0].value
    assert kappa == pytest.approx(cohen_kappa_score(epochs.psg.map(COARSE), epochs.ring))


def test_a_device_that_writes_words_may_lack_rem_beside_a_reference_in_codes(epochs, tmp_path):
    codes, ring = {name: code for code, name in SRI.items()}, epochs.ring.replace("rem", "light")
    source = saved(epochs.assign(psg=epochs.psg.map(COARSE).map(codes), ring=ring), tmp_path / "e.csv")
    kappa = run(source, tmp_path, "ring", stages=SRI).rankings["all"].conditions[0].value
    assert kappa == pytest.approx(cohen_kappa_score(epochs.psg.map(COARSE), ring))


def test_one_try_shows_a_devices_missing_night_beside_the_faults_of_its_others(epochs, tmp_path):
    psg, _, ring = in_folders(epochs, tmp_path)
    (ring / "p3.csv").unlink()
    saved(pd.read_csv(ring / "p5.csv").drop(index=[10, 11]), ring / "p5.csv")
    with pytest.raises(InputError, match=r'(?s)no stages for "p3".*"p5" has no stage in 2 of'):
        run(psg, tmp_path, ring, labels="stage")


def test_the_night_that_has_only_sleep_and_wake_is_named(epochs, tmp_path):
    ring = epochs.ring.mask((epochs.id == "p3") & (epochs.ring != "wake"), "asleep")
    report = run(saved(epochs.assign(ring=ring), tmp_path / "e.csv"), tmp_path, "model", "ring")
    assert 'ring or the reference has only sleep and wake in "p3"' in str(report)


def test_a_night_in_one_cell_and_a_name_for_the_references_codes_are_explained(epochs, tmp_path):
    source = saved(epochs.assign(ring="4444222111222333" * 3), tmp_path / "e.csv")
    with pytest.raises(InputError, match="a whole night's stages"):
        run(source, tmp_path, "ring")
    with pytest.raises(InputError, match="The reference's take no name"):
        run(source, tmp_path, "model", stages={"psg": SRI})


def test_a_device_with_a_row_every_five_minutes_needs_no_durations(tmp_path):
    stages = np.repeat(np.random.default_rng(0).choice(list(COARSE), 60), 10)
    psg = timed(pd.DataFrame({"id": "p1", "epoch": np.arange(len(stages)), "stage": stages}))
    report = run(saved(psg, tmp_path / "psg.csv"), tmp_path, saved(psg[::10], tmp_path / "ring.csv"), labels="stage")
    assert report.study.runs("all")["ring"].metrics.stages.kappa.value == 1


@pytest.mark.parametrize("name", ["psg", "ring"])
def test_a_name_that_is_both_a_column_and_a_folder_is_refused(epochs, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    saved(epochs, tmp_path / name / "p0.csv")
    with pytest.raises(InputError, match=f'"{name}" is both a column'):
        run(saved(epochs, tmp_path / "e.csv"), tmp_path, "ring")
