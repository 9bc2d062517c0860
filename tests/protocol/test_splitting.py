import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightproof import InputError
from nightproof.protocol.splitting import assign, checked_groups


@pytest.mark.parametrize(("seed", "ranked"), [(0, "gmekaiéfljbcdh"), (42, "gmébcjhfkeldai")])
def test_the_split_has_the_order_that_sha256sum_gives(seed, ranked):
    expected = {"train": ranked[:9], "validation": ranked[9:11], "test": ranked[11:]}
    assert assign({name: name for name in ranked}, seed) == {name: sorted(ids) for name, ids in expected.items()}


@given(st.integers(7, 120), st.integers(0, 2**40), st.randoms())
def test_groups_stay_whole_and_order_changes_nothing(count, seed, random):
    groups = {f"s{number}": f"person {number % count}" for number in range(2 * count)}
    split = assign(groups, seed)
    assert assign(dict(random.sample(sorted(groups.items()), len(groups))), seed) == split
    assert sum(len({groups[id_] for id_ in ids}) for ids in split.values()) == count


@pytest.mark.parametrize(
    ("count", "seed", "message"), [(6, 0, "at least 7 people"), (7, -1, "--seed"), (7, True, "--seed")]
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
