from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from builders import instant

from nightproof.files.zones import offsets_at_instants, offsets_at_wall_times


@pytest.mark.parametrize("name", ["America/New_York", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Apia"])
def test_offsets_are_pythons_at_each_half_hour_of_a_year_and_just_before_it(name):
    zone, half_hours = ZoneInfo(name), instant("2011-01-01") + 1800 * np.arange(366 * 48)
    seconds = np.random.default_rng(0).permutation(np.append(half_hours, half_hours - 1))
    times = [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=second) for second in seconds.tolist()]
    expected = [time.astimezone(zone).utcoffset().total_seconds() for time in times]
    assert offsets_at_instants(seconds, zone).tolist() == expected
    for fold in (0, 1):
        expected = [time.replace(tzinfo=zone, fold=fold).utcoffset().total_seconds() for time in times]
        assert offsets_at_wall_times(seconds, zone, fold=fold).tolist() == expected
