"""A real browser for the pages, and studies in the states that a report must handle."""

import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nightproof


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread, so it must not outlive the tests that need it."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if found is None:
        pytest.skip("no Chromium is on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=found)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page's file or text. An error in its console, or a request for anything else, fails the test."""
    context, faults = browser.new_context(offline=True), []

    def opened(source, width=1100):
        path = source
        if isinstance(source, str):
            path = tmp_path / f"page{len(context.pages)}.html"
            path.write_text(source, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details:not(.series)').forEach(fold => fold.open = true)")
        return page

    yield opened
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def mixed(frozen_once, tmp_path_factory):
    """A report with two partitions, a descriptive run that scores best, and a run of events alone. Read only."""
    folder = tmp_path_factory.mktemp("mixed")
    study = nightproof.Study(shutil.copytree(frozen_once.path, folder / "study"))
    nights = {id_: subject.reference.inside for id_, subject in study.folder.coverage.subjects.items()}
    periods = [f"{id_},{onset},{wakeup}" for id_, spans in nights.items() for onset, wakeup in spans or [("", "")]]
    events = [f"{id_},{onset + 30},onset,0.5" for id_, spans in nights.items() for onset, _ in spans]
    (folder / "periods.csv").write_text("\n".join(["series_id,onset,wakeup", *periods]))
    (folder / "events.csv").write_text("\n".join(["series_id,step,event,score", *events]))
    study.score(predictions=folder / "periods.csv", name="oracle", partition="all")
    study.score(predictions=folder / "events.csv", name="submission", partition="all", trained_on="none")
    study.score("hdcza", partition="all")
    study.score("inactivity", partition="all")
    study.score("clock", partition="validation")
    return study.report()


@pytest.fixture(scope="session")
def laboratory(tmp_path_factory):
    """A report on 20 single nights with recorded labels, whose people have awkward names. Read only."""
    folder, rng, steps = tmp_path_factory.mktemp("laboratory"), np.random.default_rng(0), np.arange(7_200)
    tables = []
    for number in range(20):
        asleep = (steps > rng.integers(600, 1_500)) & (steps < rng.integers(5_500, 6_800))
        columns = {
            "series_id": [f"night{number:02}"] * len(steps),
            "timestamp": np.datetime64("2020-03-01T21:30:00") + steps * np.timedelta64(5, "s"),
            "anglez": rng.normal(0, np.where(asleep, 0.1, 20)).clip(-90, 90),
            "enmo": rng.exponential(0.01, len(steps)),
            "asleep": pa.array(asleep.astype(int), mask=steps < 360),
        }
        tables.append(pa.table(columns))
    pq.write_table(pa.concat_tables(tables), folder / "nights.parquet")
    groups = {f"night{number:02}": f"<script>$x$ 睡眠 {number}" for number in range(20)}
    study = nightproof.freeze(folder / "nights.parquet", folder / "study", labels="asleep", groups=groups)
    for name in ("clock", "inactivity"):
        study.score(name, partition="test")
    return study.report()


@pytest.fixture(scope="session")
def outcomes():
    """Make seeded scores for so many conditions, by name."""

    def made(names, *, graded=False):
        rng = np.random.default_rng(0)
        ease = rng.random(120)
        chances = {name: (ease + rng.normal(0, 0.2) + rng.normal(0, 0.2, len(ease))).clip(0, 1) for name in names}
        return {
            name: {f"t{task}": float(p) if graded else int(p > 0.5) for task, p in enumerate(each)}
            for name, each in chances.items()
        }

    return made
