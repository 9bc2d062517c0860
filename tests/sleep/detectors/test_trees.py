"""The trees detector: its features, its answers and its stored model."""

import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import nightproof
from nightproof.errors import InputError
from nightproof.sleep.detectors import tree_model
from nightproof.sleep.detectors.tree_features import NAMES, Features
from nightproof.sleep.detectors.trees import Trees
from nightproof.sleep.frames import LabelledSeries
from nightproof.sleep.series import HOUR, MINUTE, Clock, Series

ONSET, WAKEUP = 10 * HOUR, 18 * HOUR


class InMemory(list):
    @property
    def eligible_frames(self):
        return sum(int(labelled.eligible.sum()) for labelled in self)

    def map(self, work, title=""):
        return map(pickle.loads(pickle.dumps(work)), self)


def day(seed, samples=24 * HOUR):
    """A recording from noon, still from 22:00 to 06:00."""
    steps = np.arange(samples)
    inside = (steps >= ONSET) & (steps < WAKEUP)
    noise = np.random.default_rng(seed).normal(size=(2, samples)) * np.where(inside, 0.01, 1)
    anglez, enmo = np.float32([15 * noise[0], 0.05 * abs(noise[1])])
    return LabelledSeries(
        Series(f"day{seed}", Clock(43_200), {"enmo": enmo, "anglez": anglez}), inside.astype(np.int8), 1
    )


def fitted(*days):
    trees = Trees()
    trees.fit(InMemory(days))
    return trees


@pytest.fixture(scope="module")
def trees():
    return fitted(day(0), day(1))


@pytest.mark.parametrize("frame", [0, 1190, 1300, 2878])
def test_features_equal_their_slow_definitions(frame):
    series, block = day(2).series, frame + 1
    series.anglez[7810] = np.nan
    changes = np.abs(np.diff(series.anglez, prepend=np.nan)).reshape(-1, 6)
    turn = np.nanmean(np.log1p(changes), axis=1)
    moves = [-1, *np.flatnonzero((changes > 3).any(axis=1)), len(turn)]
    expected = {
        "turn_before_5": turn[max(block - 9, 0) : block + 1].mean(),
        "turn_after_15": turn[block : block + 30].mean(),
        "turn_spread_10": turn[max(block - 10, 0) : block + 11].std(),
        "since_move_3": min(360, *((block - move) / 2 for move in moves if move <= block)),
        "until_move_3": min(360, *((move - block) / 2 for move in moves if move >= block)),
        "hours_since_noon": (6 * frame + 11) / HOUR,
    }
    row = dict(zip(NAMES, Features(series).at(np.array([frame]))[0], strict=True))
    assert {name: row[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_values_repeated_after_a_day_are_marked_in_both_places():
    series = day(2, 30 * HOUR).series
    series.anglez[25 * HOUR : 26 * HOUR] = series.anglez[HOUR : 2 * HOUR]
    assert Features(series).at(np.array([180, 400, 3060]))[:, NAMES.index("repeat_around_2")].tolist() == [1, 0, 1]


def test_the_period_and_best_events_of_an_unseen_night_are_found(trees):
    detection = trees.detect(day(2).series)
    best = sorted(sorted(detection.events, key=lambda event: event.score)[-2:])
    assert [event.event for event in best] == ["onset", "wakeup"]
    assert [event.step for event in best] == pytest.approx([ONSET, WAKEUP], abs=3 * MINUTE)
    assert detection.periods.ravel() == pytest.approx([ONSET, WAKEUP], abs=3 * MINUTE)


@pytest.mark.parametrize("samples", [0, 5, 11, 12, 18, 100, 12 * HOUR])
@pytest.mark.parametrize("value", [np.nan, np.inf, 3e38])
@pytest.mark.parametrize("where", [slice(None), slice(20, 60)])
def test_short_or_damaged_series_get_a_valid_answer(trees, samples, value, where):
    series = day(2, samples).series
    series.anglez[where] = series.enmo[where] = value
    detection = trees.detect(series)
    assert (detection.probability.dtype, detection.probability.shape) == (np.float32, series.frame_steps.shape)
    assert ((detection.probability >= 0) & (detection.probability <= 1)).all()
    assert all(0 <= event.step < samples for event in detection.events)


def test_the_model_does_not_depend_on_ids_or_dates(trees):
    later = Clock(43_200 + 400 * 86_400)
    moved = [replace(one, series=replace(one.series, id="other", clock=later)) for one in (day(0), day(1))]
    assert fitted(*moved).dumps() == trees.dumps()


def test_copies_answer_alike_on_several_threads(trees):
    series = day(2).series
    copies = [Trees.loads(trees.dumps()), pickle.loads(pickle.dumps(trees))] * 2
    with ThreadPoolExecutor(2) as pool:
        for detection in pool.map(lambda copy: copy.detect(series), copies):
            np.testing.assert_array_equal(detection.probability, trees.detect(series).probability)


def test_too_few_frames_to_split_give_the_class_rate():
    tiny = replace(day(0, 30), labels=np.repeat(np.int8([1, 0]), [12, 18]))
    assert Trees.loads(fitted(tiny).dumps()).detect(tiny.series).probability == pytest.approx([0.25] * 4)


@pytest.mark.parametrize(("label", "message"), [(-1, "no epoch to learn"), (1, "only class 1")])
def test_training_needs_both_classes(label, message):
    with pytest.raises(InputError, match=message):
        fitted(replace(day(0, HOUR), labels=np.full(HOUR, label, np.int8)))


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (rb"left_child=-?\d+", b"left_child=0"),
        (rb"right_child=-?\d+", b"right_child=99"),
        (rb"split_feature=\d+", b"split_feature=%d" % len(NAMES)),
        (rb"num_leaves=\d+", b"num_leaves=999"),
        (rb"leaf_value=\S+", b"leaf_value=nan"),
        (rb"decision_type=2", b"decision_type=1"),
        (rb"num_cat=0", b"num_cat=0\nis_linear=1"),
        (rb"num_class=1", b"num_class=\xff"),
        (rb"end of trees\n", b""),
    ],
)
def test_a_damaged_model_is_refused(trees, pattern, replacement):
    with pytest.raises(InputError, match="cannot be read"):
        Trees.loads(re.sub(pattern, replacement, trees.dumps(), count=1))


def test_the_definition_survives_json():
    assert json.loads(json.dumps(Trees.definition)) == Trees.definition


@pytest.mark.parametrize(("budget", "every"), [(4000, 1), (3999, 2), (900, 5)])
def test_training_takes_evenly_spaced_eligible_frames_within_the_budget(monkeypatch, budget, every):
    days, taken = [day(0), day(1)], []
    for one in days:
        one.labels[: 879 * 6 + 11] = -1
    monkeypatch.setattr("nightproof.sleep.detectors.trees.ROW_BUDGET", budget)
    monkeypatch.setattr(tree_model, "train", lambda rows, targets, _: taken.extend([rows, targets]))
    fitted(*days)
    steps = np.tile(6 * np.arange(879, 2879, every) + 11, 2)
    np.testing.assert_allclose(taken[0][:, NAMES.index("hours_since_noon")], steps / HOUR, rtol=1e-6)
    np.testing.assert_array_equal(taken[1], (steps >= ONSET) & (steps < WAKEUP))


def test_a_series_of_several_batches_gets_the_centred_mean_of_its_predictions(trees):
    series = day(2, 12 * 24 * HOUR + 12).series
    frames = np.arange(len(series.frame_steps))
    at_once = tree_model.predict(trees.dumps(), Features(series).at(frames[::2]))
    padded = np.pad(np.interp(frames, frames[::2], at_once), 12, mode="edge")
    expected = np.lib.stride_tricks.sliding_window_view(padded, 25).mean(axis=1)
    np.testing.assert_allclose(trees.detect(series).probability, expected, atol=1e-6)


def test_only_frames_with_a_missing_sample_have_probability_zero(trees):
    series = day(2).series
    series.enmo[9000] = np.nan
    assert np.flatnonzero(trees.detect(series).probability == 0).tolist() == [1499, 1500]


@pytest.mark.slow
def test_trees_beat_inactivity_against_polysomnography_over_twelve_splits(shared, tmp_path):
    folder, gains = shared / "ichi14", []
    for seed in range(12):
        study = nightproof.freeze(
            folder / "series.parquet", tmp_path / str(seed), labels="asleep", groups=folder / "groups.json", seed=seed
        )
        ours, rule = (study.score(name, partition="test").metrics.frames.kappa for name in ("trees", "inactivity"))
        gains.append(ours.value - rule.value)
    assert np.mean(gains) >= 0.10
