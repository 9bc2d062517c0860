import numpy as np
import pandas as pd
import polars as pl
import pytest

import nightproof
from nightproof import InputError

BEFORE, AFTER = np.arange(30) < 10, (np.arange(30) >= 2) & (np.arange(30) < 22)
FORMS = {
    "array": lambda scores: scores,
    "list": lambda scores: scores.tolist(),
    "list of NumPy's": list,
    "integer keys": lambda scores: dict(enumerate(scores)),
    "pandas series": lambda scores: pd.Series(scores, dtype="boolean")[::-1],
    "pandas frame": lambda scores: pd.DataFrame({"correct": scores}),
    "with an index": lambda scores: pd.DataFrame({"correct": scores}).rename_axis("task_id")[::-1],
    "Polars series": pl.Series,
    "Polars frame": lambda scores: pl.DataFrame({"id": range(30), "passed": scores, "tags": [["a"]] * 30}),
    "lazy frame": lambda scores: pl.LazyFrame({"id": range(30), "passed": scores}),
    "columns": lambda scores: {"id": list(range(30)), "score": scores.tolist()},
    "records": lambda scores: [{"id": f"{n}", "score": score} for n, score in enumerate(scores.tolist())],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pairs(form):
    result = nightproof.compare(BEFORE, FORMS[form](AFTER))
    assert (result.n_fixed, result.n_broken, result.method) == (12, 2, "exact_mcnemar")


def test_nan_is_unscored_and_a_repeated_index_is_repeats():
    after = np.where(np.arange(30) == 0, np.nan, AFTER)
    assert nightproof.compare(BEFORE, after, unscored="drop").n_tasks == 29
    assert nightproof.compare(BEFORE, np.ma.array(AFTER, mask=np.isnan(after)), unscored="drop").n_tasks == 29
    twice = pd.concat([pd.Series(BEFORE), pd.Series(AFTER)])
    assert nightproof.compare(twice, np.column_stack([AFTER, AFTER])).delta == pytest.approx(5 / 30)


def test_lists_of_different_lengths_are_never_paired():
    with pytest.raises(InputError, match="paired by order"):
        nightproof.compare(BEFORE, AFTER[1:], unscored="drop")


def test_a_long_frame_is_ranked():
    long = pl.DataFrame({"id": [*range(30)] * 2, "model": ["x"] * 30 + ["y"] * 30, "score": np.append(BEFORE, AFTER)})
    assert [place.name for place in nightproof.rank(long).conditions] == ["y", "x"]
