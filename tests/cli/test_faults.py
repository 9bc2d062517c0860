"""Real processes that are killed, interrupted, raced or run out of disk."""

import errno
import os
import random
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from builders import contents

import nightproof
from nightproof import InputError

TWO_FOLDS = ("--folds", 2)


def start(*arguments, **options):
    command = [sys.executable, "-m", "nightproof", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    error = process.communicate(timeout=120)[1]
    return process.returncode, error


def wait_for(process, folder, pattern):
    while process.poll() is None and not any(
        name.startswith(pattern) for _, folders, _ in os.walk(folder) for name in folders
    ):
        time.sleep(0.001)


@pytest.fixture(scope="module")
def undisturbed(cohort, tmp_path_factory):
    return contents(nightproof.run(cohort, tmp_path_factory.mktemp("undisturbed") / "study", folds=2).study.path.parent)


def published(folder):
    return {name: digest for name, digest in contents(folder).items() if not re.search(r"\.(draft|resume)/", name)}


@pytest.mark.slow
def test_run_killed_at_random_moments_finishes_with_the_same_bytes(cohort, undisturbed, tmp_path):
    rng, killed = random.Random(0), 0
    for step in (".study.", ".study.", ".clock.", ".hdcza.", ".trees.", "trees"):
        process = start("run", cohort, *TWO_FOLDS, "--output", tmp_path / "study")
        wait_for(process, tmp_path, step)
        time.sleep(rng.uniform(0, 0.06))
        process.kill()
        killed += finish(process)[0] == -signal.SIGKILL
        assert published(tmp_path).items() <= undisturbed.items()
    assert killed >= 4
    hostile = os.environ | {"TZ": "Asia/Kathmandu", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert finish(start("run", cohort, *TWO_FOLDS, "--output", tmp_path / "study", env=hostile)) == (0, "")
    assert contents(tmp_path) == undisturbed
    assert not list(tmp_path.rglob(".*"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_draft(cohort, tmp_path, stop):
    process = start("run", cohort, *TWO_FOLDS, "--output", tmp_path / "study")
    wait_for(process, tmp_path, ".study.")
    process.send_signal(stop)
    assert finish(process) == (
        130,
        "error: interrupted. Nothing is half-written; run the same command again to finish.\n",
    )
    assert not list(tmp_path.rglob(".*"))


@pytest.mark.parametrize("limit", [20_000, 300_000])
@pytest.mark.slow
def test_a_write_that_fails_gives_one_error_and_a_rerun_the_same_bytes(cohort, undisturbed, tmp_path, limit):
    """A limit on file size makes the kernel fail writes midway, as a full disk does."""

    def limited():
        return start(
            "run",
            cohort,
            *TWO_FOLDS,
            "--output",
            tmp_path / "study",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )

    status, error = finish(limited())
    assert (status, error.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert "error: cannot write" in error
    if limit < 100_000:
        nightproof.freeze(cohort, tmp_path / "study", folds=2)
        assert finish(limited())[0] == 2
        assert contents(tmp_path).items() < undisturbed.items()
        nightproof.run(cohort, tmp_path / "study", folds=2)
        assert contents(tmp_path) == undisturbed


@pytest.mark.slow
def test_a_disk_that_really_fills_gives_one_error_and_a_rerun_the_same_bytes(cohort, undisturbed, tmp_path):
    def mount(options):
        return subprocess.run(
            ["mount", "-t", "tmpfs", "-o", options, "tmpfs", tmp_path], capture_output=True, check=False
        )

    if sys.platform != "linux" or mount("size=2m").returncode:
        pytest.skip("mounting a small disk needs Linux and root")
    try:
        for size in ("2m", "9m"):
            mount(f"remount,size={size}")
            with pytest.raises(InputError, match=os.strerror(errno.ENOSPC)):
                nightproof.run(cohort, tmp_path / "study", folds=2)
            assert not list(tmp_path.iterdir())
        mount("remount,size=64m")
        nightproof.run(cohort, tmp_path / "study", folds=2)
        assert contents(tmp_path) == undisturbed
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_of_two_commands_with_one_destination_one_wins_whole(cohort, tmp_path):
    results = list(
        map(finish, [start("freeze", cohort, "--output", tmp_path / "study", "--seed", seed) for seed in (0, 1)])
    )
    assert sorted(status for status, _ in results) == [0, 2]
    assert "already exists" in max(results)[1]
    assert nightproof.Study(tmp_path / "study").summary.seed == results.index(min(results))
    assert nightproof.verify(tmp_path / "study").ok
    assert list(Path(tmp_path).iterdir()) == [tmp_path / "study"]


def test_a_flag_for_one_value_is_not_taken_twice(cli):
    assert "--trained-on takes one value" in cli("score", "s", "--trained-on", "a", "--trained-on", "b").stderr


def test_only_a_path_that_begins_with_the_working_folder_is_shortened(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert f"error: /nowhere{tmp_path}/a.csv" in cli("compare", f"/nowhere{tmp_path}/a.csv", "--aa").stderr
