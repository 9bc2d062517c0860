import pyarrow as pa
import pytest
from builders import moments

from nightproof.files.tables.hours import split_hours

TIMES = moments("2018-11-03T22:10:00-04:00", 1200, every=7)


@pytest.mark.parametrize("pattern", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S%z", "%a %d %b %Y %H:%M:%S.%f UTC%z"])
def test_a_change_to_any_byte_of_a_row_is_seen(pattern):
    texts = [time.strftime(pattern) for time in TIMES]
    firsts, _, _, within = split_hours(pa.array(["skipped", *texts])[1:])
    assert firsts.tolist() == [0, 429, 943]
    assert within.tolist() == [60 * time.minute + time.second for time in TIMES]
    for position in range(len(texts[0])):
        for character in "/06:;@ ":
            text = texts[700][:position] + character + texts[700][position + 1 :]
            found = split_hours(pa.array([*texts[:700], text, *texts[701:]]))
            minutes, seconds = text[texts[0].index(":") + 1 :][:2], text[texts[0].index(":") + 4 :][:2]
            if found and text != texts[700] and 700 not in found.firsts:
                assert max(int(minutes), int(seconds)) < 60
                assert found.seconds[700] == 60 * int(minutes) + int(seconds) != within[700]


def test_texts_of_other_widths_take_the_long_way():
    assert split_hours(pa.array([*map(str, TIMES), "2018-11-04 02:40:00"])) is None
