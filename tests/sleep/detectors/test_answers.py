import numpy as np
import pytest
from builders import series_of

from nightproof import Detection, Event, InputError
from nightproof.sleep.detectors.answers import checked

SERIES, NEEDED = series_of(np.zeros(606)), np.ones(100, bool)


def test_periods_are_found_where_the_probability_is_a_half_or_more():
    assert [len(checked(np.full(100, chance), SERIES, NEEDED, nightly=False).periods) for chance in (0.49, 0.5)] == [
        0,
        1,
    ]


def test_a_negative_probability_is_refused():
    with pytest.raises(InputError, match="not a probability"):
        checked(np.full(100, -0.01), SERIES, NEEDED, nightly=False)


def test_an_event_between_two_steps_is_refused():
    with pytest.raises(InputError, match="a whole step"):
        checked(Detection(None, [Event(10.5, "onset", 1)]), SERIES, NEEDED, nightly=False)
