"""What is said beside an answer rests on the same groups and the same average."""

import pytest
from builders import write

import nightproof

IDS = [f"t{number}" for number in range(200)]
SLICES = {id_: "big" if number < 180 else "small" for number, id_ in enumerate(IDS)}
A = {id_: int(number < 180) for number, id_ in enumerate(IDS)}
B = {id_: int(number >= 30) for number, id_ in enumerate(IDS)}


def test_a_field_spelled_in_two_ways_is_one_group(tmp_path):
    names = ["Ann", "ann", "Bob", "bob ", "Cy 1", "cy_01"]
    a, b = (
        write(tmp_path / f"{score}.csv", "id,who,score", *((f"t{n}", names[n % 6], score) for n in range(30)))
        for score in (0, 1)
    )
    result = nightproof.compare(a, b, group_by="who")
    assert (len(result.groups), result.verdict) == (3, "inconclusive")
    assert 'such as "Ann" and "ann", are taken as one' in str(result)


def test_both_figures_for_the_unscored_weigh_the_slices_as_the_answer_does():
    result = nightproof.compare(A, B | {"t100": None}, by=SLICES, average="macro", unscored="fail")
    assert result.unscored.fail == pytest.approx((0.5, (149 / 180 + 1) / 2))
    assert result.unscored.drop == pytest.approx((0.5, (149 / 179 + 1) / 2))


def test_so_do_the_figures_by_repeat():
    a, b = ({id_: [score, score] for id_, score in side.items()} for side in (A, B))
    result = nightproof.compare(a, b, by=SLICES, average="macro")
    assert result.seed_mean_delta == pytest.approx(result.delta) == pytest.approx((150 / 180 + 1) / 2 - 0.5)
