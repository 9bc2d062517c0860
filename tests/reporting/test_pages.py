"""What the pages say, in each state that a result or a study can be in."""

import html
import json
import re
import shutil
import subprocess
import sys

import msgspec
import pytest

import nightproof
from nightproof.reporting.charts.timetables import Timetable
from nightproof.reporting.words import SIMULATED
from nightproof.study import overview


def text_of(page):
    source = page if isinstance(page, str) else page.read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", source, flags=re.S)).split())


def series_of(path):
    return re.findall(r'class="series"[^>]*><summary><b>(.*?)</b>', path.read_text(encoding="utf-8"))


def test_a_report_has_its_sections_in_order_and_says_that_it_holds_identifiers(evaluated):
    text = text_of(evaluated.path)
    marks = ["Holds identifiers", "Holm's adjustment for 6 pairs", "not simultaneous intervals", "Person by person"]
    marks += ["The whole cohort", "rejected:", "Confusion matrices", "Error by distance", "Event AP by tolerance"]
    marks += ["Bland-Altman", "Hatched time", "does and doesn't mean", "We analysed 48 recordings", "SHA-256"]
    positions = list(map(text.index, marks))
    assert positions == sorted(positions)


def test_the_same_study_gives_the_same_bytes_wherever_it_is(mixed, tmp_path):
    moved = nightproof.report(shutil.copytree(mixed.study.path, tmp_path / "elsewhere"), workers=1)
    assert moved.path.read_bytes() == mixed.path.read_bytes()
    assert nightproof.verify(moved.study).ok


def test_a_study_without_runs_says_what_to_do(study):
    text = text_of(study.report().path)
    assert "nothing is scored yet" in text
    assert "We scored" not in text


def test_a_single_run_is_no_winner(study):
    study.score("hdcza", partition="all")
    text = text_of(study.report().path)
    assert "No winner is named, as only one run is ranked" in text
    assert "the best" not in text


def test_a_descriptive_run_is_marked_and_never_leads(mixed):
    text = text_of(mixed.path)
    assert mixed.rankings["all"].conditions[0].name == "oracle"
    assert "oracle" not in re.search("<h1>(.*)</h1>", mixed.path.read_text(encoding="utf-8"))[1]
    assert "1. oracle descriptive" in text
    assert "hdcza against inactivity" in text
    assert "Results for oracle are descriptive" in text


def test_every_partition_with_runs_is_reported(mixed):
    assert "On validation: No" in text_of(mixed.path)


def test_events_alone_are_shown_though_not_ranked(mixed, study):
    study.score(predictions=mixed.study.path.parent / "events.csv", name="submission", partition="all")
    text = text_of(study.report().path)
    assert "No run is ranked, as none has macro-F1" in text
    assert "Event AP by tolerance" in text
    assert "submission (descriptive), events" in text
    assert "Confusion matrices" not in text


def test_a_run_that_finds_nothing_is_still_drawn(study):
    class Never:
        def detect(self, series):
            return 0 * series.frame_steps

    study.score(Never(), partition="all", trained_on="none")
    assert "There is nothing to compare" in text_of(study.report().path)


def test_only_recorded_labels_are_called_sleep_and_wake(evaluated, laboratory):
    assert "reference inside" in text_of(evaluated.path)
    assert "reference sleep" not in text_of(evaluated.path)
    assert "reference sleep" in text_of(laboratory.path)
    assert "Total sleep time" in text_of(laboratory.path)


def test_simulated_data_is_announced_before_the_answer(study):
    request = msgspec.structs.replace(study.folder.manifest.request, simulated=True)
    (study.path / "study.json").write_bytes(msgspec.structs.replace(study.folder.manifest, request=request).encode())
    simulated = nightproof.Study(study.path)
    runs = [simulated.score(name, partition="all") for name in ("hdcza", "inactivity")]
    pages = [nightproof.compare(*runs).to_html(), nightproof.rank(*runs).to_html()]
    for page in [*pages, simulated.report().path.read_text(encoding="utf-8")]:
        assert page.index(SIMULATED) < page.index("<h1>")
    assert nightproof.plots.confusion(*runs).get_suptitle() == "Simulated data"


def test_actograms_begin_with_the_series_that_the_leader_gets_most_wrong(evaluated):
    run = evaluated.study.runs("test")[evaluated.rankings["test"].conditions[0].name]

    def macro_f1(id_):
        (tn, fp), (fn, tp) = run.metrics.series[id_].frames.confusion
        return tn / (2 * tn + fp + fn) + tp / (2 * tp + fp + fn) if tn + fp + fn and tp + fp + fn else 2

    assert series_of(evaluated.path) == sorted(run.metrics.series, key=macro_f1)


@pytest.mark.parametrize(
    ("limit", "value", "drawn"),
    [("study.overview._MAIN_TIMELINES", 3, 3), ("reporting.pages.of_study._MAIN_ACTOGRAM_BYTES", 1, 1)],
)
def test_actograms_stop_at_their_limit_and_say_so(study, monkeypatch, limit, value, drawn):
    monkeypatch.setattr(f"nightproof.{limit}", value)
    study.score("hdcza", partition="all")
    path = study.report().path
    assert len(series_of(path)) == drawn
    assert f"These are {drawn} of 12 recordings" in text_of(path)


def test_a_report_can_be_written_without_the_recordings(study):
    study.score("hdcza", partition="all")
    shutil.rmtree(study.path / "cohort")
    assert "The recordings were not found" in text_of(study.report().path)


def test_actograms_follow_the_wall_clock_across_a_change(mixed):
    folder, run = mixed.study.folder, mixed.study.runs("all")["oracle"].stored
    lines = overview.timelines(folder, folder.frozen.ids("all"), [run])
    assert any(len(line.trace.clock.offsets) > 1 for line in lines)
    for line in lines:
        table = Timetable.of(line.trace)
        row, cell = (table.steps >= 0).nonzero()
        assert (line.trace.clock.local(table.steps[row, cell]) == table.origin + 86_400 * row + 60 * cell).all()
        assert table.origin % 86_400 == 43_200
        assert (table.cells_in(line.found["oracle"]) == table.cells_in(line.inside)).all()


def test_a_single_night_fills_one_row_from_hour_to_hour(laboratory):
    folder, run = laboratory.study.folder, laboratory.study.runs("test")["inactivity"].stored
    (line,) = overview.timelines(folder, folder.frozen.ids("test")[:1], [run])
    table = Timetable.of(line.trace)
    assert (table.days, table.origin % 86_400, table.seconds) == (1, 21 * 3600, 11 * 3600)
    assert (table.cells_in(line.found["inactivity"]) == table.cells_in(line.inside)).mean() > 0.99


def test_a_comparison_lists_the_tasks_fixed_and_broken():
    text = text_of(nightproof.compare({"x": 0, "y": 1, "z": 1}, {"x": 1, "y": 0, "z": 1}, margin=0.1).to_html())
    assert "Fixed: 1 task x Broken: 1 task y" in text
    assert "within the margin of 10.0 points" in text


@pytest.mark.parametrize(
    ("a", "b", "options"),
    [
        ({"t": 1}, {"t": 1}, {}),
        ({"t": 0.5, "u": 0.5}, {"t": 0.5, "u": 0.5}, {"allow_graded": True}),
        ({"t": 1, "u": 0}, None, {"aa": True}),
        ({"t": 1, "u": 0}, {"t": 0, "u": 1}, {"groups": {"t": "g", "u": "g"}}),
        ({"t": 9e8, "u": 1}, {"t": 3, "u": 2}, {"allow_graded": True, "range": (0, 1e9), "lower_is_better": True}),
        ({"t": 1e-12, "u": 0}, {"t": 0, "u": 0}, {"allow_graded": True}),
    ],
)
def test_thin_or_extreme_evidence_still_draws(a, b, options):
    result = nightproof.compare(a, b, **options)
    assert not re.search(r"nan|\binf\b|None", result.to_html().partition("</style>")[2])
    for plot in (nightproof.plots.interval, nightproof.plots.differences):
        plot(result).draw_without_rendering()


def test_lower_is_better_turns_the_axis_words_around(outcomes):
    page = nightproof.compare(*outcomes("ab").values(), lower_is_better=True).to_html()
    assert "← favours B" in page


@pytest.mark.parametrize(
    ("flags", "unloaded"), [([], {"jinja2", "matplotlib"}), (["--html", "out.html"], {"matplotlib", "pyarrow", "h5py"})]
)
def test_compare_loads_only_what_it_uses(tmp_path, flags, unloaded):
    (tmp_path / "a.json").write_text(json.dumps({"t1": 1, "t2": 0}))
    command = [sys.executable, "-X", "importtime", "-m", "nightproof", "compare", "--a", "a.json", "--aa", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert unloaded.isdisjoint(line.rpartition("|")[2].strip() for line in done.stderr.splitlines())
