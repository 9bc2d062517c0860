"""No leak is called held out, and no person is on both sides."""

import gzip
import shutil

import pandas as pd
import pytest
from builders import moments, write, write_recording

import nightproof
from nightproof import InputError


class Quiet:
    def detect(self, series):
        return series.enmo[series.frame_steps] < 0.01


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["rec/sim000.parquet"], 'holds the id "sim000" within other text'),
        (["sim001", "rec/sim000.parquet"], 'holds the id "sim000" within other text'),
        (["sim000,sim003"], "within other text|one bare id"),
        (["SIM000"], 'did you mean "sim000"'),
        (["sim001", "3"], 'same person as "sim003"'),
        (["sim001", "sim003b"], 'same person as "sim003"'),
        (["someone else"], r'trained_on="none"'),
    ],
)
def test_a_list_that_may_hide_a_leak_is_refused(study, tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        study.score(Quiet(), partition="all", trained_on=write(tmp_path / "ids.txt", *lines))


def test_a_list_may_be_any_table(study, tmp_path):
    (tmp_path / "ids.csv.gz").write_bytes(gzip.compress(b"Subject;age\nsim000;31\nsim003;40\n"))
    run = study.score(Quiet(), partition="all", trained_on=tmp_path / "ids.csv.gz")
    assert "2 of these 12 people were in its training" in str(run)


def test_every_sheet_of_a_list_counts_and_a_whole_split_is_refused(study, tmp_path):
    with pd.ExcelWriter(tmp_path / "ids.xlsx") as book:
        pd.DataFrame({"id": ["sim000", "other"]}).to_excel(book, sheet_name="wave 1", index=False)
        pd.DataFrame({"id": ["sim003"]}).to_excel(book, sheet_name="wave 2", index=False)
    said = str(study.score(Quiet(), partition="all", trained_on=tmp_path / "ids.xlsx"))
    assert "2 of these 12 people" in said
    assert "also has 1 id from outside this study" in said
    with pytest.raises(InputError, match="several parts of a split"):
        study.score(Quiet(), trained_on=write(tmp_path / "split.csv", "id,split", "sim000,train", "sim003,test"))


def test_visits_of_one_person_need_groups_which_may_name_their_files(tmp_path):
    ids, times = ["P1_v1", "P1_v2", *"abcdef"], moments("2020-01-01T22:00-05:00", 900)
    (source := tmp_path / "raw").mkdir()
    for tilt, id_ in enumerate(ids):
        write_recording(source / f"{id_}.csv", times, id_, tilt)
    diary = write(tmp_path / "d.csv", "id,onset,wakeup", *((id_, "2020-01-01 22:10", "23:00") for id_ in ids))
    with pytest.raises(InputError, match="look like visits of one person"):
        nightproof.freeze(source, tmp_path / "study", events=diary)
    groups = write(tmp_path / "g.csv", "file,subject", *((f"{id_}.csv", id_[:2]) for id_ in ids))
    study = nightproof.freeze(source, tmp_path / "study", events=diary, groups=groups)
    assert sum(partition.groups for partition in study.summary.partitions.values()) == 7


def groups_of(first, second):
    return {f"sim{number:03}": f"p{number}" for number in range(12)} | {"sim000": first, "sim001": second}


@pytest.mark.parametrize(("first", "second"), [("Bob", "bob"), ("7", "7.0"), ("Bob", "Bob ")])
def test_two_spellings_of_one_person_are_refused(cohort, tmp_path, first, second):
    with pytest.raises(InputError, match=rf'"{first}".*"{second}"|"{second}".*"{first}"'):
        nightproof.freeze(cohort, tmp_path / "study", groups=groups_of(first, second))


def test_groups_may_be_parquet_and_lie_among_the_recordings(cohort, tmp_path):
    source, groups = shutil.copytree(cohort, tmp_path / "source"), groups_of("Bob", "Bob")
    pd.DataFrame({"id": list(groups), "person": list(groups.values())}).to_parquet(source / "people.parquet")
    study = nightproof.freeze(source, tmp_path / "study", groups=source / "people.parquet")
    assert sum(partition.groups for partition in study.summary.partitions.values()) == 11


def test_recordings_named_01_and_1_stay_two_and_a_copy_in_another_format_is_known(tmp_path):
    ids, times = ["01", "1", *"abcde"], moments("2020-01-01T22:00-05:00", 900)
    (source := tmp_path / "raw").mkdir()
    for tilt, id_ in enumerate(ids):
        write_recording(source / f"{id_}.csv", times, id_, tilt)
    diary = write(tmp_path / "d.csv", "id,onset,wakeup", *((id_, "2020-01-01 22:10", "23:00") for id_ in ids))
    assert nightproof.freeze(source, tmp_path / "one", events=diary).summary.series == 7
    pd.read_csv(source / "a.csv").assign(series_id="z").to_parquet(source / "z.parquet")
    with pytest.raises(InputError, match='"a", "z" are copies'):
        nightproof.freeze(source, tmp_path / "two", events=diary)


def test_descriptive_runs_take_nothing_from_the_verdicts(evaluated, tmp_path):
    study = nightproof.Study(shutil.copytree(evaluated.study.path, tmp_path / "study"))
    before = study.report().rankings["test"]
    for name in ("mine", "yours"):
        study.score(Quiet(), name=name, partition="test")
    after = study.report().rankings["test"]
    assert set(before.pairs) <= set(after.pairs)
    assert (after.adjusted_for, after.reason) == (len(before.pairs), before.reason)


def test_ichi14_says_who_leaked_and_has_the_limits_of_the_spec(shared, tmp_path):
    study = nightproof.freeze(
        shared / "ichi14/series.parquet", tmp_path / "s", labels="asleep", groups=shared / "ichi14/groups.json"
    )
    assert "30 of these 43 people were in its training" in str(study.score("clock", partition="all"))
    limits = study.score("hdcza", partition="all").metrics.agreement.measures["total_sleep_time"]
    assert (limits.loa_low.value, limits.loa_high.value) == pytest.approx((-376.0, -41.8), abs=1)
    assert "30 of these 43 people were in its training" in study.report().path.read_text(encoding="utf-8")
