import re
import shutil
import zipfile

import pytest
from builders import contents, flip

import nightproof
from nightproof import InputError


@pytest.fixture
def bundle(study, tmp_path):
    nightproof.bundle(study.score("clock"), tmp_path / "clock.zip")
    return tmp_path / "clock.zip"


@pytest.mark.parametrize("detector", ["trees", "clock", "hdcza"])
def test_a_bundle_holds_no_id_group_date_or_path_and_detects_as_its_run_did(cohort, tmp_path, detector):
    groups = {f"sim{n:03}": f"Planted Name {n}" for n in range(12)}
    study = nightproof.freeze(cohort, tmp_path / "planted-study", groups=groups)
    run = study.score(detector, partition="test")
    nightproof.bundle(run, tmp_path / "b.zip")
    planted = rb"sim0\d\d|(?i:planted)|2018-?1[01]|\b154[01]\d{6}\b|" + re.escape(str(tmp_path).encode())
    assert (
        len(set(re.findall(planted, (study.path / "coverage.json").read_bytes() + run.stored.content("metrics.json"))))
        > 15
    )
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        assert not re.findall(
            planted, b"".join(map(archive.read, archive.namelist())) + (tmp_path / "b.zip").read_bytes()
        )
        assert f"{run.metrics.frames.kappa.value:.3f}".encode() in archive.read("MODEL_CARD.md")
    nightproof.detect(cohort, tmp_path / "nights.csv", bundle=tmp_path / "b.zip")
    again = study.score(predictions=tmp_path / "nights.csv", name="again", partition="test")
    assert again.metrics.agreement == run.metrics.agreement


def test_a_change_anywhere_in_a_bundle_fails_verification(bundle):
    assert nightproof.verify(bundle).ok
    size = bundle.stat().st_size
    for position in [*range(45), *range(45, size - 200, 97), *range(size - 200, size)]:
        flip(bundle, position)
        assert [bundle.name in problem for problem in nightproof.verify(bundle).problems] == [True]
        flip(bundle, position)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("../escaped.txt", b"x", "this holds"),
        ("model.pkl", b"cos\nsystem\n(S'touch pwned'\ntR.", "this holds"),
        ("model.txt", b"cos\nsystem\n(S'touch pwned'\ntR.", r"model\.txt has changed"),
        pytest.param("model.txt", bytes(65 << 20), "the limit is 64 MiB", id="bomb"),
        pytest.param("bundle.json", b'{"a":' * 100_000, "damaged", id="deep"),
    ],
)
def test_a_strangers_bundle_runs_nothing_and_writes_nothing(
    bundle, cohort, tmp_path, monkeypatch, name, content, message
):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile(bundle) as ours, zipfile.ZipFile("theirs.zip", "w", zipfile.ZIP_DEFLATED) as theirs:
        for member, data in ({member: ours.read(member) for member in ours.namelist()} | {name: content}).items():
            theirs.writestr(member, data)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        nightproof.detect(cohort, "nights.csv", bundle="theirs.zip")
    assert contents(tmp_path) == before


def test_a_bundle_of_predictions_cannot_detect(cohort, study, tmp_path):
    run = study.score(predictions=study.score("hdcza").path / "periods.parquet", name="theirs")
    nightproof.bundle(run, tmp_path / "b.zip")
    with pytest.raises(InputError, match="no detector"):
        nightproof.detect(cohort, tmp_path / "nights.csv", bundle=tmp_path / "b.zip")


def test_a_bundle_holds_no_hash_from_which_training_ids_could_be_guessed(study, tmp_path):
    periods = study.score("hdcza").path / "periods.parquet"
    run = study.score(predictions=periods, name="theirs", trained_on=study.dataset("train").ids[:1])
    nightproof.bundle(run, tmp_path / "b.zip")
    assert run.stored.record.origin.trained_on_sha256.encode() not in (tmp_path / "b.zip").read_bytes()


def test_a_run_from_another_study_is_not_bundled_with_this_ones_hashes(cohort, study, tmp_path):
    other = nightproof.freeze(cohort, tmp_path / "other", seed=1).score("inactivity")
    moved = shutil.copytree(other.path, study.path / "runs/validation/inactivity")
    with pytest.raises(InputError, match="another study"):
        nightproof.bundle(moved, tmp_path / "b.zip")


def test_a_bundle_that_lacks_a_member_is_named_for_it(bundle, tmp_path):
    with zipfile.ZipFile(bundle) as whole, zipfile.ZipFile(tmp_path / "part.zip", "w") as part:
        for name in ("bundle.json", "model.txt"):
            part.writestr(name, whole.read(name))
    assert ["MODEL_CARD.md" in problem for problem in nightproof.verify(tmp_path / "part.zip").problems] == [True]
