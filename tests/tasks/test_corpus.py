import jiwer
import numpy as np
import pandas as pd
import pytest
import sacrebleu
from builders import write
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import nightproof
from nightproof import InputError

PEERS = {
    "accuracy": metrics.accuracy_score,
    "macro_f1": lambda truth, guess: metrics.f1_score(truth, guess, average="macro"),
    "auc": metrics.roc_auc_score,
    "wer": lambda truth, guess: jiwer.wer(list(truth), list(guess)),
    "bleu": lambda truth, guess: sacrebleu.corpus_bleu(list(guess), [list(truth)]).score,
    "chrf": lambda truth, guess: sacrebleu.corpus_chrf(list(guess), [list(truth)]).score,
}
WORDS = np.array([f"w{n}," if n % 9 == 0 else f"word{n}" for n in range(60)])


def simulated(metric, n, random):
    """Labels, and the predictions of two models that are equally good."""
    if metric == "auc":
        truth = np.append([1, 1, 1], random.random(n - 3) < 0.15).astype(int)
        guesses = [(truth + random.normal(size=n)).round(1) for _ in "ab"]
    elif metric in ("accuracy", "macro_f1"):
        truth = random.choice(5, n, p=[0.5, 0.25, 0.15, 0.07, 0.03])
        guesses = [np.where(random.random(n) < 0.7, truth, random.integers(6, size=n)) for _ in "ab"]
    else:
        words = [random.choice(WORDS, random.integers(1, 12)) for _ in range(n)]
        truth = list(map(" ".join, words))
        guesses = [[" ".join(each[random.random(len(each)) < 0.8]) for each in words] for _ in "ab"]
    return [pd.DataFrame({"id": np.arange(n), "label": truth, "prediction": guess}) for guess in guesses]


@pytest.mark.parametrize("metric", PEERS)
def test_values_and_their_jackknife_equal_the_peers(metric):
    a, b = simulated(metric, 60, np.random.default_rng(1))
    groups, peer = {str(n): f"g{n % 12}" for n in range(60)}, PEERS[metric]
    result = nightproof.compare(a, b.sample(frac=1, random_state=0), metric=metric, groups=groups)
    assert (result.rate_a, result.rate_b) == pytest.approx([peer(side.label, side.prediction) for side in (a, b)])
    left_out = [
        np.subtract(*(peer(side.label[a.id % 12 != out], side.prediction[a.id % 12 != out]) for side in (b, a)))
        for out in range(12)
    ]
    assert result.standard_error == pytest.approx(np.sqrt(11 * np.var(left_out)))
    assert result.bootstrap.low < result.delta < result.bootstrap.high


@pytest.mark.parametrize(
    ("metric", "trials"), [("macro_f1", 200), ("auc", 200), ("wer", 100), ("bleu", 60), ("chrf", 60)]
)
@pytest.mark.slow
def test_they_hold_their_level_on_nulls(metric, trials):
    random = np.random.default_rng(0)
    results = [nightproof.compare(*simulated(metric, 60, random), metric=metric, boot=1) for _ in range(trials)]
    assert sum(result.verdict != "inconclusive" for result in results) <= 0.05 * trials + 2 * np.sqrt(0.05 * trials)


def test_predictions_may_stand_side_by_side_or_in_files_without_ids(tmp_path):
    a, b = simulated("macro_f1", 80, np.random.default_rng(2))
    a.rename(columns={"prediction": "old"}).assign(new=b.prediction).to_csv(tmp_path / "wide.csv", index=False)
    for metric in ("macro_f1", "accuracy"):
        wide = nightproof.compare(f"{tmp_path}/wide.csv::old", f"{tmp_path}/wide.csv::new", metric=metric)
        bare = nightproof.compare(a.drop(columns="id"), b.drop(columns="id"), metric=metric)
        assert wide.rate_b == bare.rate_b == pytest.approx(PEERS[metric](b.label, b.prediction))
        with pytest.raises(InputError, match="another question"):
            nightproof.compare(a.drop(columns="id"), b.drop(columns="id")[::-1].reset_index(drop=True), metric=metric)
    with pytest.raises(InputError, match="has the label"):
        nightproof.compare(a, b.assign(label=b.label[::-1].tolist()), metric="macro_f1")


@pytest.mark.parametrize("seated", [False, True])
def test_a_judges_winners_are_a_sign_test_with_ties_as_halves(tmp_path, seated):
    table = pd.DataFrame({"id": np.arange(20), "winner": ["B"] * 12 + ["a"] * 2 + ["Tie."] * 6})
    if seated:
        table = table.assign(model_a="old", model_b="new", winner=table.winner.replace("B", "model_b"))
        table.loc[:5, ["model_a", "model_b", "winner"]] = "new", "old", "model_a"
    table.to_csv(tmp_path / "judged.csv", index=False)
    for result in nightproof.compare(tmp_path / "judged.csv"), nightproof.compare(table):
        assert (result.rate_b, result.delta, result.p_value) == (0.75, 0.5, 2 * (1 + 14 + 91) / 2**14)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(*[st.text('ab1 .,-&"é猫\n', min_size=1, max_size=25).map(lambda text: f"a {text} b")] * 2),
        min_size=2,
        max_size=6,
    )
)
def test_text_metrics_equal_sacrebleus_on_any_punctuation(pairs):
    table = pd.DataFrame(pairs, columns=["reference", "hypothesis"]).assign(id=[f"t{n}" for n in range(len(pairs))])
    for metric in ("bleu", "chrf"):
        result = nightproof.compare(table, aa=True, metric=metric, boot=1)
        assert result.rate_a == pytest.approx(PEERS[metric](table.reference, table.hypothesis))


def test_a_list_of_one_reference_is_that_reference():
    a, _ = simulated("bleu", 30, np.random.default_rng(0))
    listed = nightproof.compare(a.assign(label=[[text] for text in a.label]), aa=True, metric="bleu")
    assert listed.rate_a == pytest.approx(PEERS["bleu"](a.label, a.prediction))


@pytest.mark.parametrize(
    ("metric", "columns", "message"),
    [
        ("bleu", {"label": [["a b", "a c"]] * 4, "prediction": "a b"}, "list of texts"),
        ("bleu", {"label": "今天的天气非常好", "prediction": "今天的天气很好"}, "no spaces"),
        ("auc", {"label": [0, 1, 0, 1], "prediction": [0, 1, 1, 1], "score": [0.9, 0.8, 0.6, 0.7]}, "confidence"),
        ("auc", {"label": [0, 1, 0, 1], "prediction": [0, 1, 1, 1]}, "only 0 and 1"),
    ],
)
def test_columns_that_would_give_a_wrong_figure_are_refused(metric, columns, message):
    with pytest.raises(InputError, match=message):
        nightproof.compare(pd.DataFrame({"id": range(4)} | columns), aa=True, metric=metric)


def test_winners_beside_a_column_of_swaps_are_refused():
    with pytest.raises(InputError, match="a model or a place"):
        nightproof.compare(pd.DataFrame({"id": range(4), "winner": list("ABAB"), "swapped": [0, 1, 0, 1]}))


def test_long_documents_are_scored_whole(tmp_path):
    random = np.random.default_rng(0)
    words = random.choice(WORDS, (3, 3000))
    outputs = [" ".join(each[random.random(3000) < 0.8]) for each in words]
    table = pd.DataFrame({"id": list("abc"), "reference": list(map(" ".join, words)), "hypothesis": outputs})
    table.to_csv(tmp_path / "a.csv", index=False)
    table.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    table.to_excel(tmp_path / "a.xlsx", index=False)
    table.to_parquet(tmp_path / "a.parquet")
    for source in table, *tmp_path.iterdir():
        for metric in ("wer", "bleu"):
            expected = PEERS[metric](table.reference, table.hypothesis)
            assert nightproof.compare(source, aa=True, metric=metric).rate_a == pytest.approx(expected), source


def test_predictions_beside_an_error_stand_and_repeats_are_refused():
    a, b = simulated("macro_f1", 40, np.random.default_rng(0))
    result = nightproof.compare(a, b.assign(error=["timeout"] + [None] * 39), metric="macro_f1")
    assert (result.rate_b, "unscored" in str(result)) == (
        pytest.approx(PEERS["macro_f1"](b.label, b.prediction)),
        False,
    )
    with pytest.raises(InputError, match="one prediction for each task"):
        nightproof.compare([a, b], aa=True, metric="macro_f1", as_repeats=True)


@pytest.mark.parametrize("label", ["label", "reference"])
def test_accuracy_leaves_a_task_without_a_label_unscored_whatever_its_column_is_called(tmp_path, label):
    for side, guesses in {"a": "xxyy", "b": "xxxx"}.items():
        rows = (
            f"{n},{truth},{guess}" for n, (truth, guess) in enumerate(zip(["x", "", "y", "y"], guesses, strict=True))
        )
        write(tmp_path / f"{side}.csv", f"id,{label},prediction", *rows)
    result = nightproof.compare(tmp_path / "a.csv", tmp_path / "b.csv", metric="accuracy", unscored="drop")
    assert (result.n_tasks, result.rate_a, result.rate_b) == (3, 1, pytest.approx(1 / 3))
