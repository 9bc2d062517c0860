import numpy as np
import pytest
from builders import series_of

from nightproof.sleep.detectors.edges import scored_events
from nightproof.sleep.series import Clock

SERIES = series_of(np.zeros(3000), clock=Clock(0, sample_seconds=30))
FRAMES = np.arange(3000)


def night(height):
    return height * ((FRAMES >= 1000) & (FRAMES < 2000))


@pytest.mark.parametrize("height", [1.0, 0.021])
def test_a_step_scores_its_height_with_weaker_candidates_five_and_fifteen_minutes_away(height):
    assert [tuple(event) for event in scored_events(night(height), SERIES)] == [
        (frame + 2 * minutes, name, pytest.approx(height * share))
        for frame, name in [(1000, "onset"), (2000, "wakeup")]
        for minutes, share in [(-15, 0.2), (-5, 0.4), (0, 1), (5, 0.4), (15, 0.2)]
    ]


def test_a_faint_step_is_no_event():
    assert scored_events(night(0.019), SERIES) == []


def test_a_level_peak_is_one_event_and_its_four_flanks():
    events = scored_events(1.0 * (FRAMES == 1500), SERIES)
    assert sorted(event.event for event in events) == ["onset"] * 5 + ["wakeup"] * 5
