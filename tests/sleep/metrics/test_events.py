import csv
import json
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightproof import Event
from nightproof.sleep.annotations.policy import Reference
from nightproof.sleep.metrics.events import EventAP, Precisions, event_metrics, tally_events


def pooled(series):
    tallies = [[tally_events(Reference(onsets=onsets, wakeups=wakeups), events)] for onsets, wakeups, events in series]
    return EventAP(Precisions(tallies, np.ones(len(tallies))))


def by_definition(series):
    series, by_class = [one for one in series if one[0] or one[1]], []
    for position, name in enumerate(("onset", "wakeup")):
        true, areas = sum(len(one[position]) for one in series), []
        for tolerance in (12, 36, 60, 90, 120, 150, 180, 240, 300, 360) if true else ():
            results = []
            for one in series:
                free = list(one[position])
                for step, _, score in sorted((e for e in one[2] if e.event == name), key=lambda e: (-e.score, e.step)):
                    near = sorted((abs(t - step), t) for t in free if abs(t - step) < tolerance)
                    results.append((score, bool(near)))
                    free = [t for t in free if not near or t != near[0][1]]
            areas.append(0)
            for threshold in {score for score, _ in results}:
                above = [hit for score, hit in results if score >= threshold]
                areas[-1] += sum(hit for score, hit in results if score == threshold) / true * np.mean(above)
        by_class += [np.mean(areas)] if true else []
    return np.mean(by_class) if by_class else np.nan


steps = st.integers(0, 150).map(lambda step: 6 * step)
truths = st.sets(steps, max_size=4).map(lambda found: tuple(sorted(found)))
events = st.lists(st.builds(Event, steps, st.sampled_from(["onset", "wakeup"]), st.integers(0, 4)), max_size=10)


@given(st.lists(st.tuples(truths, truths, events), min_size=1, max_size=4))
def test_ap_is_its_definition_pooled_alone_left_out_and_resampled(series):
    metric, close = pooled(series), np.testing.assert_allclose
    close(metric.value, by_definition(series))
    close(metric.alone, [by_definition([one]) for one in series])
    close(metric.left_out, [by_definition(series[:g] + series[g + 1 :]) for g in range(len(series))])
    close(metric.weighted(np.array([[3.0] + [1] * (len(series) - 1)])), by_definition(series[:1] * 2 + series))


@pytest.mark.parametrize(("error", "ap"), [(11, 1), (12, 0.9), (359, 0.1), (360, 0), (-359, 0.1)])
def test_a_match_is_strictly_within_the_tolerance(error, ap):
    assert pooled([((1000,), (), [Event(1000 + error, "onset", 1)])]).value == pytest.approx(ap)


def test_ap_is_kaggles_on_the_real_test_annotations(shared):
    def rows(name):
        return csv.DictReader((shared / name).read_text().splitlines())

    found = {
        row["series_id"]: defaultdict(list)
        for row in rows("expected/cmidss_coverage.csv")
        if row["partition"] == "test"
    }
    for row in rows("cmidss/train_events.csv"):
        if row["series_id"] in found and row["step"]:
            found[row["series_id"]][row["event"]].append(int(row["step"]))
    for row in rows("expected/event_submission.csv"):
        found[row["series_id"]]["events"].append(Event(int(row["step"]), row["event"], json.loads(row["score"])))
    series = [(sorted(one["onset"]), sorted(one["wakeup"]), one["events"]) for one in found.values()]
    assert pooled(series).value == pytest.approx(0.6667288260654249, abs=1e-9)


def test_ap_is_broken_down_by_class_and_tolerance_and_predictions_are_counted_per_night():
    predicted = [Event(1000, "onset", 1), Event(5100, "wakeup", 1), Event(9000, "wakeup", 0.5)]
    found = event_metrics(pooled([((1000,), (5000,), predicted)]).precisions)
    assert {name: ap.value for name, ap in found.by_class.items()} == pytest.approx({"onset": 1, "wakeup": 0.6})
    assert [ap.value for ap in found.by_tolerance.values()] == [0.5] * 4 + [1] * 6
    assert (found.n_true, found.n_predicted, found.predictions_per_night) == (2, 3, 3)


def test_a_group_without_a_true_event_is_no_evidence():
    assert pooled([((1000,), (), []), ((), (), [Event(1000, "onset", 1)])]).sizes.tolist() == [1, 0]


def test_many_resamples_of_many_predictions_are_each_scored_as_on_their_own():
    rng = np.random.default_rng(0)
    guesses = [[Event(step, "onset", rng.random()) for step in range(0, 20_000, 20)] for _ in range(3)]
    metric, weights = pooled([((1000, 9000), (), some) for some in guesses]), 1.0 * rng.integers(1, 4, (100, 3))
    np.testing.assert_allclose(metric.weighted(weights), [metric.weighted(row[None])[0] for row in weights])
