import multiprocessing
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from builders import contents

import nightproof
from nightproof import InputError
from nightproof.workers import Workers, progress


def test_results_come_in_order_and_progress_is_told():
    told = []
    token = progress.set(lambda *step: told.append(step))
    assert list(Workers(3).map(abs, range(-5000, 0), "Work")) == list(range(5000, 0, -1))
    progress.reset(token)
    assert (told[0], told[-1]) == (("Work", 0, 5000), ("Work", 5000, 5000))


def test_after_a_failure_no_work_goes_on():
    done = []

    def work(number):
        time.sleep(0.01)
        done.append(1 / number)

    with ThreadPoolExecutor(2) as executor:
        with pytest.raises(ZeroDivisionError):
            Workers(executor=executor).each(work, range(500), "Work")
        stopped_at = len(done)
    assert len(done) == stopped_at < 499


def test_a_worker_that_dies_gives_one_clear_error():
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with pool, pytest.raises(InputError, match="a worker was lost"):
        Workers(executor=pool).each(os._exit, [1], "Work")


def test_only_one_place_to_work_can_be_given():
    with pytest.raises(InputError, match="only one"):
        Workers(2, "tcp://127.0.0.1:1")


def test_any_number_of_threads_or_spawned_processes_give_the_same_bytes(cohort, frozen_once, tmp_path):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for name, options in {"one": {"workers": 1}, "five": {"workers": 5}, "pool": {"executor": pool}}.items():
            assert contents(nightproof.freeze(cohort, tmp_path / name, **options).path) == contents(frozen_once.path)


def command(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", *map(str, arguments)], text=True, **options)


@pytest.mark.slow
def test_an_unreachable_scheduler_gives_a_clear_error(cohort, tmp_path):
    with socket.socket() as reserved:  # Ours, and never listening.
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        freezing = command(
            "nightproof", "freeze", cohort, "--output", tmp_path / "s", "--scheduler", address, stderr=subprocess.PIPE
        )
        error = freezing.communicate(timeout=60)[1]
    assert (freezing.returncode, error.count("\n")) == (2, 1)
    assert f"no Dask scheduler answers at {address}" in error
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_dask_cluster_gives_the_bytes_of_a_local_run_even_when_a_worker_is_killed(cohort, tmp_path):
    local, file = nightproof.run(cohort, tmp_path / "local", folds=2).study.path, tmp_path / "scheduler.json"
    loopback = ("--host", "127.0.0.1", "--scheduler-file", file, "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:

        def start(*arguments, **options):
            process = stack.enter_context(command(*arguments, stdout=subprocess.DEVNULL, **options))
            stack.callback(process.kill)
            return process

        start("dask", "scheduler", "--port", 0, *loopback, stderr=subprocess.DEVNULL)
        workers = [
            start("dask", "worker", "--no-nanny", "--nthreads", 1, *loopback, stderr=subprocess.PIPE, cwd="/")
            for _ in "ab"
        ]
        for worker in workers:
            address = next(line for line in worker.stderr if "Registered to:" in line).split()[-1]
        flags = ("--folds", 2, "--output", "cluster", "--scheduler", address)
        running = start("nightproof", "run", cohort, *flags, cwd=tmp_path)
        while running.poll() is None and not list(tmp_path.glob(".cluster.*/cluster/cohort/*.h5")):
            time.sleep(0.002)
        assert running.poll() is None
        workers[0].kill()
        assert running.wait(timeout=120) == 0
    assert contents(tmp_path / "cluster") == contents(local)


@pytest.mark.slow
def test_the_loss_of_the_last_worker_is_an_error_and_no_wait(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("nightproof.workers._LOST_SECONDS", 0)
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        results = Workers(scheduler=cluster.scheduler_address).map(abs, range(1000), "Work")
        assert next(results) == 0
        cluster.scale(0)
        with pytest.raises(InputError, match="lost all its workers"):
            list(results)


def test_counts_folds_and_nonwear_give_the_same_bytes_on_dask(tmp_path):
    from distributed import Client

    (source := tmp_path / "source").mkdir()
    times, diary = pd.date_range("2024-03-05 12:00", periods=2880, freq="min"), []
    for number, name in enumerate("abcdefgh"):
        random, at_night = np.random.default_rng(number), (times.hour >= 23) | (times.hour < 7)
        counts = np.where(at_night, 15 * (random.random(2880) < 0.1), random.integers(100, 900, 2880))
        counts[1500:1800] = 0
        header = ["name", "05-Mar-2024", "12:00", "4", "00", "V000000", "M"]
        (source / f"{name}.AWD").write_text("\n".join([*header, *map(str, counts)]))
        diary += [(name, f"2024-03-0{day} 23:00", f"2024-03-0{day + 1} 07:00") for day in (5, 6)]
    pd.DataFrame(diary, columns=["id", "onset", "wakeup"]).to_csv(tmp_path / "diary.csv", index=False)
    with Client(processes=False, n_workers=1, threads_per_worker=2, dashboard_address="127.0.0.1:0") as client:
        for name, options in {"local": {}, "dask": {"executor": client.get_executor(pure=False)}}.items():
            nightproof.run(source, tmp_path / name / "study", events=tmp_path / "diary.csv", folds=2, **options)
            nightproof.detect(source, tmp_path / name / "nights.csv", **options)
    assert contents(tmp_path / "dask") == contents(tmp_path / "local")
    assert (tmp_path / "dask/study/runs/folds/trees").is_dir()
