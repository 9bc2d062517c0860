import pytest
from builders import scores_of, table_of, write
from markdown_it import MarkdownIt

import nightproof
from nightproof import InputError, compare, rank

HOSTILE = ["<script>x</script>", "a|b", "[red](x)", "=1+1", "*x* _y_ `z`", "&amp; \\", "$x$ ~~y~~"]


def hostile(ids):
    return compare(dict.fromkeys(ids, 0) | {"same": 1}, dict.fromkeys(ids, 1) | {"same": 1})


def test_a_loss_is_said_from_the_winners_side():
    assert str(compare(*table_of(330, 42, 23, 105))).startswith("A beats B by 3.8 points (95% interval 0.5 to 7.2;")


def test_an_inconclusive_answer_says_what_could_have_been_shown():
    first, _, third, *_ = str(compare(*table_of(50, 9, 20, 221))).splitlines()
    assert first.startswith(
        "Can't tell which is better: B minus A is +3.7 points (95% interval -0.2 to 7.6; p = 0.061,"
    )
    assert third.startswith("With these tasks, a true difference of 5.")


def test_a_limit_near_zero_is_not_rounded_to_it():
    assert "interval 0.001 to" in str(compare(*table_of(5000, 900, 986, 7156), alpha=0.0505)).splitlines()[0]


def test_scores_on_another_scale_are_not_called_points():
    assert str(compare(scores_of([4] * 9), scores_of([6] * 9), range=(1, 10))).startswith("B beats A by 2.00 (")


def test_a_ranking_names_a_winner_only_when_it_beats_every_other():
    low, high, near = (scores_of([1] * passed + [0] * (100 - passed)) for passed in (40, 70, 68))
    assert str(rank({"low": low, "high": high})).startswith("high beats low by 30.0 points")
    assert str(rank({"low": low, "high": high, "near": near})).startswith(
        "high scores best and beats low, but can't be told from near (its lead over the second is 2.0 points; 95% "
    )


@pytest.mark.parametrize("name", HOSTILE)
def test_users_text_stays_text_in_markdown_html_and_the_terminal(name):
    result = hostile([name])
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(result.to_markdown())
    assert [("text", name)] in [
        [(child.type, child.content) for child in token.children] for token in tokens if token.children
    ]
    assert "<script" not in result._repr_html_()
    assert name in str(result)


def test_control_characters_mentions_and_links_do_nothing():
    result = hostile(["a\x1b[2J\nPASSED", "@everyone #1 https://x.example"])
    assert r"a\x1b[2J\nPASSED" in str(result)
    assert not any(active in result.to_markdown() for active in ("\x1b", "@everyone", "#1", "://"))


def test_equal_scores_among_many_conditions_each_have_a_row_of_their_own():
    passes = {"a": 90, "b": 50, "c": 50, "d": 50, "e": 5}
    lines = str(rank({name: scores_of([1] * n + [0] * (100 - n)) for name, n in passes.items()})).splitlines()
    rows = {line.split()[1]: line.split() for line in lines if line.strip()[:1].isdigit()}
    assert [rows[name][0] for name in "abcde"] == list("12345")
    assert [" ".join(rows[name][6:]) for name in "abcde"] == ["", "rows 3-4", "rows 2, 4", "rows 2-3", ""]


def test_a_ranking_says_when_every_pair_differs_and_drops_a_shared_file(tmp_path):
    rows = [
        f"t{n},{name},{int(n < passed)}" for name, passed in {"x": 20, "y": 50, "z": 80}.items() for n in range(100)
    ]
    (tmp_path / "all.csv").write_text("\n".join(["id,model,score", *rows]))
    first, second, *_ = str(rank(tmp_path / "all.csv")).splitlines()
    assert first.startswith("z beats the 2 others, and leads y by 30.0 points (")
    assert "% interval" in first
    assert second == "Every pair differs, so the whole order of these 3 is shown."


def test_an_interval_that_was_only_widened_is_not_shown_as_an_estimate():
    groups = {f"t{n}": f"g{n % 5}" for n in range(50)}
    result = compare(dict.fromkeys(groups, 0), {id_: id_ < "t3" for id_ in groups}, groups=groups)
    assert result.widened
    assert "too little evidence for an interval" in str(result).splitlines()[0]


def test_added_tasks_do_not_hide_a_regression():
    before, after = scores_of([1] * 40), scores_of([0] * 8 + [1] * 57)
    with pytest.raises(InputError, match="further tasks are new, add ignore_new=True"):
        compare(before, after, fail_if="worse")
    assert "B is 20.0 points worse" in str(compare(before, after, fail_if="worse", unscored="fail")).splitlines()[0]


def test_a_slice_that_is_a_number_is_named_with_its_column_and_grades_are_not_broken(tmp_path):
    for side, low in {"a": 1, "b": 0.5}.items():
        rows = (f"{n},{n % 2}.0,{low if n % 2 else 1}" for n in range(40))
        write(tmp_path / f"{side}.csv", "id,level,score", *rows)
    said = str(nightproof.compare(tmp_path / "a.csv", tmp_path / "b.csv", by="level"))
    assert "worse on level 1.0" in said
    assert "- level 0.0" in said
    assert "broken" not in said


def test_a_question_that_is_judged_in_both_orders_counts_once(tmp_path):
    winners = ["new"] * 8 + ["model_a"] * 12  # The judge mostly takes whichever it sees first.
    rows = (f"q{n},{seats},{winner}" for n, winner in enumerate(winners) for seats in ("old,new", "new,old"))
    result = nightproof.compare(write(tmp_path / "j.csv", "id,model_a,model_b,winner", *rows))
    assert (result.n_tasks, result.rate_b, result.p_value) == (20, (8 + 12 / 2) / 20, pytest.approx(2 * 0.5**8))


def test_rank_reads_the_benchmarks_that_compare_does_and_says_that_it_pools_them(tmp_path):
    for side, cost in {"a": 1, "b": 1.5}.items():
        rows = (f"{name},{n},{int(n < 9 * cost)},{cost}" for name in ("code", "maths") for n in range(20))
        write(tmp_path / f"{side}.csv", "benchmark,id,correct,cost_usd", *rows)
    files = tmp_path / "a.csv", tmp_path / "b.csv"
    ranking, comparison = nightproof.rank(*files), nightproof.compare(*files, metric=["correct", "cost_usd"])
    assert (ranking.n_tasks, ranking.pairs[0].p_adjusted) == (40, comparison.p_value)
    assert str(ranking).count("Several benchmarks are pooled") == 1
    assert "a task, or 50.0%" in str(comparison)


def test_several_judges_are_repeats_and_places_are_not_taken_for_models(tmp_path):
    rows = [f"q{n},{judge},{'new' if n < 8 else 'tie'}" for n in range(20) for judge in ("x", "y", "z")]
    assert nightproof.compare(write(tmp_path / "j.csv", "id,judge,winner", *rows)).n_tasks == 20
    rows = [f"q{n},{first},A" for n in range(20) for first in ("old", "new")]
    with pytest.raises(nightproof.InputError, match="whether A is a model or a place"):
        nightproof.compare(write(tmp_path / "k.csv", "id,shown_first,winner", *rows))


def test_a_further_metric_never_lets_a_worse_slice_through_the_gate(tmp_path):
    for side, broken in {"a": 0, "b": 7}.items():
        rows = (f"{name},{n},{int(name == 'maths' or n >= broken)},1" for name in ("code", "maths") for n in range(200))
        write(tmp_path / f"{side}.csv", "benchmark,id,correct,cost_usd", *rows)
    for metric in (["correct"], ["correct", "cost_usd"]):
        result = nightproof.compare(tmp_path / "a.csv", tmp_path / "b.csv", metric=metric, fail_if="worse")
        assert result.decision.worse_slices == ("code",)
        assert result.slices[0].p_adjusted == pytest.approx(2 * 2 * 0.5**7)
