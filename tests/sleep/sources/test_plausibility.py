import numpy as np
import pytest
from builders import series_of

from nightproof import InputError
from nightproof.sleep.reading import Reading
from nightproof.sleep.sources.plausibility import check_units


def refused(anglez, enmo, **reading):
    try:
        check_units(series_of(np.resize(anglez, 100), np.resize(enmo, 100)), Reading(**reading), "here")
    except InputError:
        return True
    return False


@pytest.mark.parametrize(
    ("plausible", "implausible"),
    [
        (([9], [1]), ([9], [1.01])),
        (([9], [32] + [0] * 99), ([9], [33] + [0] * 99)),
        (([-95], [0]), ([-96], [0])),
        (([9], [-0.04]), ([9], [-0.06])),
        (([0, 1.6], [0]), ([0, 1.57], [0])),
        (([0, 0.25], [0]), ([0, 0.26], [0])),
    ],
)
def test_the_edge_of_what_is_plausible(plausible, implausible):
    assert (refused(*plausible), refused(*implausible)) == (False, True)


def test_a_unit_that_the_user_names_is_believed():
    assert not refused([0, 1.5], [4], enmo_unit="g", angle_unit="deg")
