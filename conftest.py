"""Fixtures for the tests, and for the examples in docstrings."""

import gc
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import nightproof
from nightproof.cli import nightproof as command
from nightproof.sleep.simulation import write_cohort

NO_REAL_DATA = "the real data is not at ../shared/data"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The libraries' objects last for the whole run, and need not be searched for garbage again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def shared():
    """The real data, which may not be redistributed and so is read in place."""
    folder = Path(__file__).resolve().parents[1] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(NO_REAL_DATA)
    return folder


@pytest.fixture(scope="session")
def fixtures():
    """The files that are kept with the tests."""
    return Path(__file__).resolve().parent / "tests" / "fixtures"


@pytest.fixture
def logs(request, fixtures):
    """The outcome files that match a pattern: scripted logs from the fixtures, or else real ones."""

    def matching(pattern):
        scripted = sorted(fixtures.glob(f"logs/{pattern}"))
        return scripted or sorted(request.getfixturevalue("shared").glob(f"outcomes/{pattern}"))

    return matching


@pytest.fixture(scope="session")
def faults(fixtures):
    """Files that tools wrote from scripted answers, each of which invites a wrong reading."""
    return fixtures / "faults"


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """Twelve simulated people, in a folder as Kaggle ships it. Read only."""
    folder = tmp_path_factory.mktemp("cohort")
    write_cohort(folder, people=12, nights=3, seed=1)
    return folder


@pytest.fixture(scope="session")
def frozen_once(cohort, tmp_path_factory):
    return nightproof.freeze(cohort, tmp_path_factory.mktemp("frozen") / "study")


@pytest.fixture
def study(frozen_once, tmp_path):
    """A study of that cohort without any run, for one test to change."""
    return nightproof.Study(shutil.copytree(frozen_once.path, tmp_path / "own-study"))


@pytest.fixture(scope="session")
def evaluated(tmp_path_factory):
    """The result of `run` on 48 simulated people, enough to rank on test. Read only."""
    folder = tmp_path_factory.mktemp("evaluated")
    write_cohort(folder, people=48, nights=3, seed=2)
    return nightproof.run(folder, folder / "study")


@pytest.fixture
def cli():
    """Run a command in this process. An exception that would be a traceback fails the test."""
    return lambda *arguments: CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def _examples_run_in_an_empty_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has all that the tests need, so there a skip is a failure. Only the real data may be absent."""
    report = yield
    if report.skipped and os.environ.get("CI") and NO_REAL_DATA not in str(report.longrepr):
        report.outcome = "failed"
    return report
