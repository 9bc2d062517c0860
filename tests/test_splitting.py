import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightproof import InputError
from nightproof.splitting import assign, checked_groups


@given(st.integers(7, 120), st.integers(0, 2**40), st.randoms())
def test_the_split_is_the_stated_ranking_in_any_order(count, seed, random):
    pairs = [(f"s{number}", f"person é{number % count}") for number in range(2 * count)]
    random.shuffle(pairs)
    ranked = sorted(
        {group for _, group in pairs}, key=lambda g: hashlib.sha256(f"sleepkit.split/v1\0{seed}\0{g}".encode()).digest()
    )
    train, validation = count * 70 // 100, count * 15 // 100
    parts = {
        "train": ranked[:train],
        "validation": ranked[train : train + validation],
        "test": ranked[train + validation :],
    }
    assert assign(dict(pairs), seed) == {
        name: sorted(id_ for id_, g in pairs if g in part) for name, part in parts.items()
    }


@pytest.mark.parametrize(
    ("count", "seed", "message"), [(6, 0, "at least 7 groups"), (7, -1, "--seed"), (7, True, "--seed")]
)
def test_few_groups_and_bad_seeds_are_refused(count, seed, message):
    with pytest.raises(InputError, match=message):
        assign({str(number): str(number % count) for number in range(20)}, seed)


@pytest.mark.parametrize(
    "groups",
    [{}, {"a": "x", "b": "y"}, {"a": " "}, {"a": "x\0"}, {"a": 1}, {"a": None}, {"a": "\ud800"}, ["a"]],
    ids=ascii,
)
def test_unusable_groups_are_refused(groups):
    with pytest.raises(InputError, match=r"^groups\.json: "):
        checked_groups(groups, ["a"], "groups.json")
