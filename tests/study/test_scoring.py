import dataclasses
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from builders import contents, flip, moments, write, write_recording
from sklearn.metrics import confusion_matrix

import nightproof
from nightproof import Detection, Event, InputError
from nightproof.study import scoring


class Quiet:
    def detect(self, series):
        return np.exp(-50 * series.enmo[series.frame_steps])


class Spy(Quiet):
    def __init__(self):
        self.fitted, self.asked = [], []

    def fit(self, training):
        self.fitted = [example.series.id for example in training]

    def detect(self, series):
        self.asked.append(series)
        return super().detect(series)


def eligible_rows(study, partition="validation"):
    index = pq.read_table(
        study.path / f"index/{partition}.parquet", filters=[("context_eligible", "=", True)]
    ).to_pydict()
    return list(zip(index["subject"], index["feature_end_sample"], index["target"], strict=True))


def test_a_run_is_scored_on_exactly_the_eligible_rows_of_the_index_that_it_names(study):
    run, rows = study.score(Quiet(), partition="test"), eligible_rows(study, "test")
    stored = pq.read_table(run.path / "predictions.parquet").to_pydict()
    assert list(zip(stored["series_id"], stored["step"], strict=True)) == [row[:2] for row in rows]
    expected = confusion_matrix([row[2] for row in rows], np.array(stored["probability"]) >= 0.5)
    assert np.array_equal(run.metrics.frames.confusion, expected)
    assert run.metrics.index_sha256 == contents(study.path)["index/test.parquet"]


def test_a_detector_never_sees_the_labels_that_it_is_scored_on(study):
    spy = Spy()
    assert study.score(spy, partition="test").exposure == "held_out"
    assert (spy.fitted, sorted(series.id for series in spy.asked)) == (
        study.dataset("train").ids,
        study.dataset("test").ids,
    )
    assert [field.name for field in dataclasses.fields(spy.asked[0])] == [
        "id",
        "clock",
        "channels",
        "marked_nonwear",
        "samples",
        "maker",
    ]


@pytest.mark.parametrize(
    ("detector", "partition", "trained_on", "exposure"),
    [
        (Quiet(), "test", None, "descriptive"),
        (Quiet(), "all", "none", "held_out"),
        (Quiet(), "test", "train", "held_out"),
        (Quiet(), "all", "train", "descriptive"),
        (Quiet(), "test", ["another-cohort", "sim001"], "held_out"),
        (Spy(), "train", "none", "descriptive"),
        (Spy(), "train", ["another-cohort", "sim000"], "descriptive"),
        ("clock", "all", None, "descriptive"),
        ("inactivity", "all", None, "held_out"),
    ],
)
def test_exposure(study, detector, partition, trained_on, exposure):
    assert study.score(detector, partition=partition, trained_on=trained_on).exposure == exposure
    assert nightproof.verify(study).ok


def test_training_on_another_night_of_the_same_person_is_not_held_out(cohort, tmp_path):
    study = nightproof.freeze(cohort, tmp_path / "s", groups={f"sim{n:03}": f"person{n % 8}" for n in range(12)})
    first = study.dataset("test").ids[0]
    for name, listed in {"series": first, "group": f"person{int(first[3:]) % 8}"}.items():
        assert (
            study.score(Quiet(), name=name, partition="test", trained_on=write(tmp_path / "ids.txt", listed)).exposure
            == "descriptive"
        )


def test_a_runs_own_tables_score_the_same_as_predictions(study):
    run = study.score("hdcza")
    by_frame, by_period, by_event = (
        study.score(predictions=run.path / f"{table}.parquet", name=table).metrics
        for table in ("predictions", "periods", "events")
    )
    assert by_frame.frames == by_period.frames == run.metrics.frames
    assert by_period.events == by_event.events == run.metrics.events
    assert by_period.agreement == run.metrics.agreement
    assert (by_frame.events, by_event.frames, by_event.agreement) == (None, None, None)
    assert nightproof.verify(study).ok


def test_what_detect_writes_scores_as_its_detector(cohort, study, tmp_path):
    nightproof.detect(cohort, tmp_path / "nights.csv")
    assert (
        study.score(predictions=tmp_path / "nights.csv", name="again").metrics.series
        == study.score("hdcza").metrics.series
    )


def test_other_rows_are_ignored_and_missing_or_doubled_ones_are_counted(study, tmp_path):
    rows, header = eligible_rows(study), "Subject,Step,Prediction"
    id_, first, _ = rows[0]
    others = [(id_, first + 1, 7), (id_, 10**8 + 1, 0), (id_, -1, 0), ("stranger", first, 0)]
    perfect = study.score(
        predictions=write(tmp_path / "p.csv", header, *others, *rows[::-1]), name="perfect"
    ).metrics.frames
    assert (perfect.accuracy.value, perfect.log_loss) == (1, None)
    before = contents(study.path)
    with pytest.raises(InputError, match=rf"5 rows are missing \(first {id_} step {first},.*1 row is doubled"):
        study.score(predictions=write(tmp_path / "q.csv", header, *rows[5:], rows[9]), name="gaps")
    assert contents(study.path) == before


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["id,step,probability", "{0},11,1.5"], "row 2: .* from 0 to 1"),
        (["id,step,probability", "{0},11,-0.1"], "row 2: .* from 0 to 1"),
        (["id,step,probability", "{0},11.5,1"], "row 2: .* whole number"),
        (["id,step,prediction", "{0},11,0.7"], "row 2: .* 0 or 1"),
        (["id,onset,wakeup", "stranger,100,200"], "no row for"),
        (["id,onset,wakeup", "{0},100,"], "row 2: .* no other end"),
        (["id,onset,wakeup", "{0},100,100"], "not after its onset"),
        (["id,onset,wakeup", "{0},2017-01-21 22:00,2017-01-22 06:00"], "outside the recording"),
        (["id,step,event,score", "stranger,1,onset,1"], "none of its recordings"),
        (["id,step,event,score", "{0},1,onset,"], "finite"),
        (["id,asleep"], "predictions need"),
    ],
)
def test_tables_that_cannot_be_scored_are_refused(study, tmp_path, lines, message):
    table = write(tmp_path / "p.csv", *(line.format(*study.dataset("validation").ids) for line in lines))
    with pytest.raises(InputError, match=message):
        study.score(predictions=table, name="mine")
    assert not (study.path / "runs").exists()


def test_a_blank_row_says_that_a_series_has_no_period(study, tmp_path):
    metrics = study.score(
        predictions=write(tmp_path / "p.csv", "id,onset,wakeup", f"{study.dataset('validation').ids[0]},,"), name="none"
    ).metrics
    assert (metrics.frames.sensitivity.value, metrics.events.ap.value) == (0, 0)
    assert metrics.agreement.nights_missed == metrics.agreement.nights > 0


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda n: np.zeros(n + 1), "one probability for each"),
        (lambda n: np.full(n, np.nan), "not a probability"),
        (lambda n: np.full(n, 1.01), "not a probability"),
        (lambda n: None, "one probability for each"),
        (lambda n: Detection(np.zeros(n), [Event(1, "nap", 1)]), "an event is"),
        (lambda n: Detection(np.zeros(n), None, [(5, 5)]), "end after it begins"),
    ],
)
def test_a_detectors_faulty_answer_is_refused(study, answer, message):
    detector = Quiet()
    detector.detect = lambda series: answer(len(series.frame_steps))
    with pytest.raises(InputError, match=message):
        study.score(detector)


def test_a_run_is_never_overwritten(study):
    study.score("inactivity")
    study.score(Quiet())
    before = contents(study.path)
    assert study.score("inactivity").name == "inactivity"
    for detector, name in [("hdcza", "inactivity"), (Quiet(), None), ("hdcza", "INACTIVITY"), ("hdcza", "../x")]:
        with pytest.raises(InputError):
            study.score(detector, name=name)
    assert contents(study.path) == before


def periods_table(study, path, onset, wakeup):
    return write(path, "id,onset,wakeup", (study.dataset("validation").ids[0], onset, wakeup))


def test_another_table_under_an_existing_name_is_refused(study, tmp_path):
    study.score(predictions=periods_table(study, tmp_path / "p.csv", 100, 900), name="mine")
    with pytest.raises(InputError, match="already exists"):
        study.score(predictions=periods_table(study, tmp_path / "p.csv", 100, 901), name="mine")


def test_a_table_that_changes_while_it_is_scored_is_refused(study, tmp_path, monkeypatch):
    table, read = periods_table(study, tmp_path / "p.csv", 100, 900), scoring.read_predictions
    monkeypatch.setattr(scoring, "read_predictions", lambda *given: (read(*given), flip(table))[0])
    with pytest.raises(InputError, match=r"p\.csv has changed"):
        study.score(predictions=table, name="mine")
    assert not study.runs("validation")


def test_a_period_is_cut_to_its_recording(study, tmp_path):
    samples = len(study.dataset("validation")[0].series)
    run = study.score(predictions=periods_table(study, tmp_path / "p.csv", -50, samples + 50), name="mine")
    assert [periods.tolist() for periods in run.stored.periods().values()] == [[[0, samples]]]


def test_a_period_that_begins_just_after_the_last_sample_is_refused(study, tmp_path):
    samples = len(study.dataset("validation")[0].series)
    with pytest.raises(InputError, match="outside the recording"):
        study.score(predictions=periods_table(study, tmp_path / "p.csv", samples, samples + 50), name="mine")


def test_a_frame_that_is_not_scored_may_have_two_rows(study, tmp_path):
    example = study.dataset("validation")[0]
    spare = (example.series.id, example.series.frame_steps[~example.eligible][0], 1)
    table = write(tmp_path / "p.csv", "id,step,prediction", *eligible_rows(study), spare, spare)
    assert study.score(predictions=table, name="mine").metrics.frames.accuracy.value == 1


def test_a_table_of_eligible_frames_leaves_the_first_annotated_night_unanswered(study, tmp_path):
    table = write(tmp_path / "p.csv", "id,step,prediction", *eligible_rows(study))
    agreement = study.score(predictions=table, name="mine").metrics.agreement
    assert agreement.nights_unanswered > 0
    assert study.score(Quiet()).metrics.agreement.nights_unanswered == 0


def test_a_misspelt_training_id_is_refused_rather_than_taken_for_a_stranger(study):
    with pytest.raises(InputError, match="SIM"):
        study.score(Quiet(), trained_on=[study.dataset("validation").ids[0].upper()])


def test_a_table_that_answers_only_some_series_everywhere_has_no_event_ap(study, tmp_path):
    rows = []
    for number, each in enumerate(study.dataset("train")):
        steps = each.series.frame_steps[each.eligible] if number else each.series.frame_steps
        rows += [(each.series.id, step, int(each.labels[step] == 1)) for step in steps]
    table = write(tmp_path / "p.csv", "id,step,probability", *rows)
    run = study.score(predictions=table, name="mine", partition="train")
    assert (run.metrics.frames.kappa.value, run.metrics.events) == (1, None)
    assert "give a probability for every epoch" in " ".join(str(run).split())
    assert nightproof.verify(study).ok


def test_probabilities_for_only_some_series_are_refused(study):
    first, detector = study.dataset("test").ids[0], Quiet()
    detector.detect = lambda series: Detection(None, []) if series.id == first else Quiet().detect(series)
    with pytest.raises(InputError, match="for only some recordings"):
        study.score(detector, partition="test")


def test_a_partition_without_an_eligible_frame_is_refused(cohort, tmp_path):
    with pytest.raises(InputError, match="no epoch to score"):
        nightproof.freeze(cohort, tmp_path / "s", context=20_000).score("inactivity")


def test_the_series_of_one_person_are_one_unit(cohort, tmp_path):
    study = nightproof.freeze(cohort, tmp_path / "s", groups={f"sim{n:03}": f"person{n % 8}" for n in range(12)})
    metrics = study.score(Quiet(), partition="all").metrics
    assert (metrics.n_series, metrics.n_groups) == (12, 8)


def test_a_probability_for_every_sample_is_judged_on_every_night(shared, tmp_path):
    source, events = tmp_path / "raw", shared / "cmidss/train_events.csv"
    source.mkdir()
    shutil.copy(shared / "cmidss/038441c925bb.parquet", source)
    for tilt, id_ in enumerate("abcdef"):
        write_recording(source / f"{id_}.csv", moments("2020-01-01T22:00-05:00", 30), id_, tilt)
    rows = [line for line in events.read_text().splitlines() if line.startswith(("series_id", "038441c925bb"))]
    study = nightproof.freeze(source, tmp_path / "study", events=write(tmp_path / "events.csv", *rows))
    labels = study.dataset("all")[0].labels
    answers = (("038441c925bb", step, int(label == 1)) for step, label in enumerate(labels))
    table = write(tmp_path / "p.csv", "id,step,probability", *answers)
    agreement = study.score(predictions=table, name="mine", partition="all").metrics.agreement
    assert agreement.measures["onset"].n == agreement.nights == 19
    assert nightproof.verify(study).ok


def test_a_recording_without_a_predicted_event_is_named_but_not_in_a_bundle(study, tmp_path):
    heard, silent, *_ = study.dataset("all").ids
    others = (f"{id_},100,onset,1" for id_ in study.dataset("all").ids if id_ != silent)
    run = study.score(predictions=write(tmp_path / "a.csv", "series_id,step,event,score", *others), partition="all")
    assert f'no event at all in 1 recording ("{silent}").' in str(run)
    assert heard not in str(run)
    assert "no event at all in 1 recording." in str(nightproof.bundle(run, tmp_path / "a.zip"))


def submission(path, ids, steps):
    return write(path, "series_id,step,event,score", *(f"{id_},{step},onset,1" for id_ in ids for step in steps))


def test_submissions_of_one_name_go_by_their_folders_and_a_partial_one_is_flagged_when_compared(study, tmp_path):
    ids, steps = study.dataset("all").ids, (8_000, 25_000, 42_000)
    files = [
        submission(tmp_path / name / "submission.csv", own, steps) for name, own in (("old", ids), ("new", ids[:5]))
    ]
    old = study.score(predictions=files, partition="all")
    assert [run.name for run in (old, *old.others)] == ["old", "new"]
    said = str(nightproof.compare(old, old.others[0], metric="event_ap"))
    assert f"new predicts nothing for {len(ids) - 5} of {len(ids)} recordings" in said


def test_a_submission_of_one_fold_is_refused_and_costs_no_look(study, tmp_path):
    ids, steps = study.dataset("all").ids, (8_000, 25_000, 42_000)
    with pytest.raises(InputError, match="no event in 10 of the 12 recordings"):
        study.score(predictions=submission(tmp_path / "a.csv", ids[:2], steps), partition="all", trained_on="none")
    assert not study.report().looks
    whole = study.score(predictions=submission(tmp_path / "b.csv", ids, steps), partition="all", trained_on="none")
    assert whole.exposure == "held_out"


def test_submissions_are_not_compared_by_their_confidences(tmp_path):
    files = [submission(tmp_path / f"{name}.csv", ["p1"], (10, 20, 30)) for name in "ab"]
    with pytest.raises(InputError, match="must be scored against the true ones first"):
        nightproof.compare(*files)


def test_the_methods_do_not_claim_the_folds_of_others_predictions(study, tmp_path):
    file = submission(tmp_path / "mine.csv", study.dataset("all").ids, (8_000, 25_000, 42_000))
    study.score(predictions=file, partition="folds", trained_on="out-of-fold")
    study.report()
    page = (study.path / "report.html").read_text()
    assert "The predictions of mine were made out of fold beforehand." in page
    assert "dealt into" not in page.partition("We analysed")[2]


def test_a_submission_whose_steps_count_minutes_is_refused_and_costs_no_look(study, tmp_path):
    minutes = submission(tmp_path / "a.csv", study.dataset("all").ids, (8_000 // 12, 25_000 // 12, 42_000 // 12))
    with pytest.raises(InputError, match="Steps must count samples of 5 s"):
        study.score(predictions=minutes, partition="all")
    assert not study.report().looks
