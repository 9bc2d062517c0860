"""What is said beside an answer rests on the same groups and the same average."""

import json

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


def test_a_wide_margin_costs_no_digits_and_is_said_to_be_an_amount(tmp_path):
    a, b = (
        write(
            tmp_path / f"{more}.csv", "id,cost_usd", *((id_, 0.002 + more * (n % 3) / 1e4) for n, id_ in enumerate(IDS))
        )
        for more in (0, 6)
    )
    said = str(nightproof.compare(a, b, metric="cost_usd", lower_is_better=True, fail_if="worse", margin=0.1))
    assert "A beats B by $0.000597" in said
    assert "It is 50.0 times A's mean." in said


def test_winners_that_may_be_models_or_places_are_refused(tmp_path):
    rows = ((id_, *("AB" if n % 2 else "BA"), "B") for n, id_ in enumerate(IDS))
    with pytest.raises(nightproof.InputError, match="may be the models or the places"):
        nightproof.compare(write(tmp_path / "judged.csv", "id,model_a,model_b,winner", *rows))


def test_a_script_can_run_again_with_its_answer_and_page_beside_its_outcomes(tmp_path):
    (tmp_path / "b").mkdir()
    write(tmp_path / "b/scores.csv", "id,score", *B.items())
    first = nightproof.compare(A, tmp_path / "b", html=tmp_path / "page.html")
    (tmp_path / "b/answer.json").write_text(json.dumps(first.to_dict(), indent=2))
    with pytest.raises(nightproof.InputError, match="Add overwrite=True"):
        nightproof.compare(B, tmp_path / "b", html=tmp_path / "page.html")
    again = nightproof.compare(B, tmp_path / "b", html=tmp_path / "page.html", overwrite=True)
    assert (again.delta, (tmp_path / "page.html").read_bytes()) == (0, again.to_html().encode())
    with pytest.raises(nightproof.InputError, match="is not as this command writes it"):
        nightproof.compare(A, B, html=write(tmp_path / "mine.html", "<title>Mine</title>"), overwrite=True)
