from hypothesis import given, settings
from hypothesis import strategies as st

from nightproof.sleep.annotations.policy import PlacedEvent, apply_policy
from nightproof.sleep.spans import painted

SAMPLES = 40


def sample_by_sample(marks):
    """The policy as it is worded, with nothing left out."""
    numbers = {mark.night for mark in marks}
    rows = {n: [mark for mark in marks if mark.night == n] for n in numbers}
    steps = {n: [mark.step for mark in rows[n] if mark.step is not None] for n in numbers}
    complete = {}
    for n in numbers:
        onsets, wakeups = ([mark.step for mark in rows[n] if mark.event == event] for event in ("onset", "wakeup"))
        if len(onsets) == len(wakeups) == 1 and all(mark.timed for mark in rows[n]) and onsets[0] < wakeups[0]:
            complete[n] = (onsets[0], wakeups[0])

    def touches(n, start, end):
        return bool(steps[n]) and min(steps[n]) <= end and max(steps[n]) >= start

    crossed = {
        n
        for a in numbers
        for b in numbers
        if a < b and steps[a] and steps[b] and max(steps[a]) > min(steps[b])
        for n in (a, b)
    }
    left = {
        n: span
        for n, span in complete.items()
        if n not in crossed and not any(touches(m, *span) for m in numbers - complete.keys())
    }
    gaps = [(left[n][1], left[n + 1][0]) for n in left if n + 1 in left]
    gaps = [gap for gap in gaps if not any(touches(m, *gap) for m in numbers - left.keys())]
    labels = [
        1 if any(a <= s < b for a, b in left.values()) else 0 if any(a <= s < b for a, b in gaps) else -1
        for s in range(SAMPLES)
    ]
    return labels, sorted(left), len(numbers) - len(left)


@st.composite
def annotations(draw):
    """Mostly orderly nights, whose ends often meet."""
    marks = []
    for night in draw(st.sets(st.integers(1, 6))):
        events = draw(
            st.sampled_from([["onset", "wakeup"]] * 6 + [["onset"], ["wakeup"], ["onset", "onset", "wakeup"]])
        )
        for event in events:
            shift = draw(st.sampled_from([0, 0, 0, 0, 0, 1, -1, 2, -2, 8, None]))
            step = None if shift is None else 4 * night + 2 * (event == "wakeup") + shift
            marks.append(PlacedEvent(night, event, step, step is not None and draw(st.integers(0, 15)) < 15))
    return draw(st.permutations(marks))


@settings(max_examples=500)
@given(annotations())
def test_the_policy_matches_its_wording_sample_by_sample(marks):
    reference, valid_nights, issues = apply_policy(marks)
    labels = painted(SAMPLES, inside=reference.inside, outside=reference.outside).tolist()
    assert (labels, list(valid_nights), sum(issues.values())) == sample_by_sample(marks)


def night(number, onset, wakeup):
    return [
        PlacedEvent(number, "onset", onset, onset is not None),
        PlacedEvent(number, "wakeup", wakeup, wakeup is not None),
    ]


def test_complete_nights_may_meet_but_an_incomplete_one_may_not_touch():
    met = apply_policy(night(1, 0, 10) + night(2, 10, 20))
    assert (met.valid_nights, met.reference.outside) == ((1, 2), ())
    assert apply_policy(night(1, 0, 10) + night(2, 10, None)).valid_nights == ()
    assert apply_policy(night(1, None, 10) + night(2, 10, 20)).valid_nights == ()
    assert apply_policy(night(1, 0, 10) + night(2, 11, None)).valid_nights == (1,)


def test_each_rejection_has_one_cause_and_its_located_events_remain_true():
    ruling = apply_policy(
        night(1, 5, 5) + night(2, None, 9) + night(3, 12, 13)[:1] + night(4, 20, 30) + night(5, 29, 35)
    )
    assert ruling.issues == {
        "wakeup_not_after_onset": 1,
        "missing_step_or_timestamp": 1,
        "missing_or_repeated_event": 1,
        "conflicts_with_another_night": 2,
    }
    assert (ruling.reference.onsets, ruling.reference.wakeups) == ((5, 12, 20, 29), (5, 9, 30, 35))
