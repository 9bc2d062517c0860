"""The public plots."""

import io

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text

import nightproof
from nightproof import InputError, plots
from nightproof.reporting.charts import svg
from nightproof.reporting.charts.axes import around
from nightproof.reporting.charts.model import UNIT, mark


def texts_of(figure):
    figure.draw_without_rendering()
    return [text.get_text() for text in figure.findobj(Text)]


def test_the_interval_is_drawn_at_its_numbers(outcomes):
    result = nightproof.compare(*outcomes("ab").values())
    (axes,) = plots.interval(result).axes
    assert axes.lines[0].get_xdata().tolist() == [result.delta]
    assert axes.collections[-1].get_segments()[0][:, 0].tolist() == [result.interval.low, result.interval.high]
    assert axes.get_xlim()[0] < 0 < axes.get_xlim()[1]


def test_bland_altman_has_a_point_for_each_night_and_their_mean_is_the_bias(evaluated):
    run = evaluated.study.runs("test")["hdcza"]
    for axes, limits in zip(plots.bland_altman(run).axes, run.metrics.agreement.measures.values(), strict=True):
        differences = axes.lines[0].get_ydata()
        assert (len(differences), differences.mean()) == (limits.n, pytest.approx(limits.bias.value))


def test_names_are_never_mathematics_and_no_script_warns(outcomes):
    figure = plots.ranking(nightproof.rank(outcomes([r"$\nonsense{$", "_hidden", "睡眠 😴 नींद", "long" * 99])))
    figure.savefig(io.BytesIO(), format="pdf")
    assert {r"$\nonsense{$", "_hidden"} <= {text.partition(". ")[2] for text in texts_of(figure)}


def test_plotting_leaves_global_settings_alone_and_repeats_exactly(evaluated):
    before = dict.copy(matplotlib.rcParams)
    first, second = (plots.pairs(evaluated.rankings["test"])._repr_png_() for _ in range(2))
    assert first == second
    assert dict.copy(matplotlib.rcParams) == before


def test_a_descriptive_run_is_named_so(mixed):
    assert "oracle (descriptive)" in texts_of(plots.error_by_distance(*mixed.study.runs("all").values()))


def test_an_actogram_shows_the_days_that_are_asked_for(mixed):
    whole, part = (plots.actogram(mixed, "sim000", **options) for options in ({}, {"first_day": 1, "days": 2}))
    dates = [[label.get_text() for label in figure.axes[0].get_yticklabels()] for figure in (whole, part)]
    assert dates[1] == dates[0][1:3]
    assert any("2 of its" in text for text in texts_of(part))


def test_a_plot_says_what_it_lacks(mixed, laboratory):
    runs, other = mixed.study.runs("all"), laboratory.study.runs("test")["clock"]
    refusals = {
        "takes a Comparison": lambda: plots.interval(mixed.rankings["all"]),
        "takes a Run": lambda: plots.confusion("runs/all/hdcza"),
        "has no groups": lambda: plots.groups(nightproof.compare({"t": 1}, {"t": 0})),
        "number of runs": plots.event_ap,
        "predictions for epochs": lambda: plots.confusion(runs["submission"]),
        "different targets": lambda: plots.confusion(runs["hdcza"], other),
        "no recording": lambda: plots.actogram(mixed, "nobody"),
        "was not scored on": lambda: plots.actogram(mixed, "sim000", other),
        "first_day": lambda: plots.actogram(mixed, "sim000", first_day=40),
    }
    for message, attempt in refusals.items():
        with pytest.raises(InputError, match=message):
            attempt()


@given(st.lists(st.floats(-1e9, 1e9).map(lambda value: round(value, 12)), max_size=4), st.booleans())
def test_an_axis_holds_its_values_under_a_few_distinct_ticks(values, percent):
    axis = around(values, percent=percent)
    labels = [label for _, label in axis.ticks]
    assert all(axis.low < value < axis.high for value in values)
    assert 2 <= len(labels) == len(set(labels)) <= 6


def test_a_crowd_of_points_stays_light():
    crowd = mark("speck", "blue", *np.random.default_rng(0).normal(0.5, 0.1, (2, 50_000)))
    (path,) = svg.paths([crowd], UNIT, UNIT, 150)
    assert len(path.data) < 30_000
