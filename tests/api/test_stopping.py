import asyncio
import json
import os
import runpy
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from builders import write

import nightproof
from nightproof import InputError
from nightproof.tasks.growing import WholeLines

IDS = [f"t{n}" for n in range(500)]
CLEAR_WIN = [1, 0, 0, 1, 0, -1, 0, 1, 0, 0]
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def order(tmp_path):
    nightproof.plan(IDS, tmp_path / "plan")
    return (tmp_path / "plan/order.txt").read_text().split()


@pytest.fixture
def sides(order):
    """The published case in which B is better after 150 tasks."""
    gains = dict(zip(order, CLEAR_WIN * 50, strict=True))
    return {id_: int(gain < 0) for id_, gain in gains.items()}, {id_: int(gain > 0) for id_, gain in gains.items()}


def test_the_command_says_go_on_until_the_answer_which_then_stays(cli, tmp_path, order, sides):
    def status(tasks, *flags):
        for name, scores in zip("ab", sides, strict=True):
            (tmp_path / f"{name}.json").write_text(json.dumps({id_: scores[id_] for id_ in tasks}))
        result = cli("compare", tmp_path / "a.json", tmp_path / "b.json", "--plan", tmp_path / "plan", "--json", *flags)
        stopping = json.loads(result.stdout)["stopping"]
        return result.exit_code, stopping["state"], stopping["tasks_used"], stopping["next_look"]

    assert status([]) == status(order[:4]) == status(order[1:]) == (3, "continue", 0, 5)
    assert status(order[:149], "--require", "better") == (3, "continue", 100, 150)
    assert status(order[:150], "--require", "better") == (0, "b_better", 150, None)
    sides[1].update(dict.fromkeys(order[150:], 0))
    assert status(order) == (0, "b_better", 150, None)


WRITERS = {
    "b.csv": lambda rows: "id,correct\n" + "".join(f"{id_},{bool(score)}\n" for id_, score in rows),
    "b.jsonl": lambda rows: "".join(json.dumps({"id": id_, "score": score}) + "\n" for id_, score in rows),
    "b.json": lambda rows: json.dumps([{"id": id_, "score": score} for id_, score in rows]),
    "native.json": lambda rows: json.dumps(dict(rows)),
    "b.xml": lambda rows: "<testsuite>" + "".join(f'<testcase name="{id_}"/>' for id_, _ in rows) + "</testsuite>",
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_cut_anywhere_means_go_on(tmp_path, sides, name):
    text, path = WRITERS[name](list(sides[1].items())[:6]), tmp_path / name
    assert nightproof.compare(sides[0], path, plan=tmp_path / "plan").stopping.state == "continue"
    for end in range(0, len(text) + 1, 1 + len(text) // 80):
        path.write_text(text[:end])
        result = nightproof.compare(sides[0], path, plan=tmp_path / "plan")
        assert str(result).startswith("GO ON"), end


def test_unscored_tasks_wait_and_blank_rows_never_decide(tmp_path, order, sides):
    a, b, plan = dict.fromkeys(order, 1), dict.fromkeys(order) | dict.fromkeys(order[:30], 1), tmp_path / "plan"
    assert nightproof.compare(a, b, plan=plan, unscored="fail").stopping.tasks_used == 25
    errored = sides[1] | {order[20]: None}
    assert nightproof.compare(sides[0], errored, plan=plan).stopping.waiting_for == (order[20],)
    assert nightproof.compare(sides[0], errored, plan=plan, unscored="drop").n_tasks == 149


def test_the_question_cannot_be_changed(tmp_path, sides):
    with pytest.raises(InputError, match="fixed its margin"):
        nightproof.compare(*sides, plan=tmp_path / "plan", margin=0.1)
    with pytest.raises(InputError, match="another seed"):
        nightproof.plan(IDS, tmp_path / "plan", seed=1)


@pytest.mark.parametrize("workers", [1, 4])
def test_an_interrupted_trial_never_pays_twice(tmp_path, order, sides, workers):
    paid, stops = Counter(), {order[60]}

    async def candidate(id_):
        await asyncio.sleep(0)
        if id_ in stops:
            stops.clear()
            raise KeyboardInterrupt
        paid[id_] += 1
        return sides[1][id_]

    with pytest.raises(KeyboardInterrupt):
        nightproof.trial(IDS, sides[0], candidate, output=tmp_path / "trial", workers=workers)
    with (tmp_path / "trial/b.jsonl").open("a") as journal:
        journal.write('{"id": "t')
    for _ in range(2):
        result = nightproof.trial(IDS, sides[0], candidate, output=tmp_path / "trial", workers=workers)
        assert (result.verdict, paid) == ("b_better", Counter(order[:150]))


@pytest.mark.parametrize("unscored", [None, "fail"])
def test_an_outage_stops_the_trial_and_never_decides_it(tmp_path, order, unscored):
    calls = []

    def candidate(id_):
        calls.append(id_)
        if 8 < len(calls) < 30:
            raise ConnectionError("secret")
        return 1

    for _ in range(2):
        with pytest.raises(InputError, match="Nothing is decided"):
            nightproof.trial(IDS, lambda _: 1, candidate, output=tmp_path / "trial", unscored=unscored)
    calls += [None] * 30
    result = nightproof.trial(IDS, lambda _: 1, candidate, output=tmp_path / "trial", unscored=unscored)
    assert (result.stopping.state, result.n_broken) == ("futile", 0)
    assert "secret" not in (tmp_path / "trial/b-errors.jsonl").read_text()


def test_a_task_that_keeps_raising_needs_unscored(tmp_path, order, sides):
    def candidate(id_):
        return 1 / 0 if id_ in (order[4], order[22], order[149]) else sides[1][id_]

    with pytest.raises(InputError, match='unscored="fail"'):
        nightproof.trial(IDS, sides[0].get, candidate, output=tmp_path / "trial")
    result = nightproof.trial(IDS, sides[0].get, candidate, output=tmp_path / "trial", unscored="drop")
    assert (result.verdict, result.n_tasks) == ("b_better", 147)


def test_the_optimisers_example_makes_one_claim_on_test(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "prompt_optimiser.py"), run_name="__main__")
    assert "B is better" in capsys.readouterr().out


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
@pytest.mark.slow
def test_the_shell_loop_stops_early(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["sh", EXAMPLES / "stop_early.sh"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True, check=True
    )
    assert "PASSED. STOP after" in done.stdout
    assert len((tmp_path / "new.csv").read_text().split()) < 100


def test_a_trial_keeps_its_direction_and_pairs_a_list_by_the_tasks_as_given(tmp_path):
    ids = list(range(199, -1, -1))
    result = nightproof.trial(ids, [id_ < 100 for id_ in ids], lambda id_: id_ < 100, output=tmp_path / "t", margin=0.1)
    assert (result.stopping.state, result.n_broken) == ("no_worse", 0)
    with pytest.raises(InputError, match="another lower_is_better"):
        nightproof.trial(ids, [0] * 200, bool, output=tmp_path / "t", margin=0.1, lower_is_better=True)


def test_a_side_in_its_first_round_of_repeats_has_finished_nothing(tmp_path, order):
    result = nightproof.compare({id_: [0, 0, 1] for id_ in order}, dict.fromkeys(order, 1), plan=tmp_path / "plan")
    assert result.stopping.tasks_used == 0
    assert "fewer than 3 repeats" in str(result)


def test_a_plan_takes_its_tasks_from_a_log(tmp_path):
    (tmp_path / "old.xml").write_text(WRITERS["b.xml"]([(id_, 1) for id_ in IDS[:30]]))
    assert nightproof.plan(tmp_path / "old.xml", tmp_path / "plan").n_tasks == 30


def test_a_running_inspect_log_is_read_when_its_task_is_named(tmp_path, order):
    samples = [{"id": id_, "epoch": 1, "input": id_, "scores": {"m": {"value": "C"}}} for id_ in order]
    with zipfile.ZipFile(tmp_path / "b.eval", "w") as log:
        log.writestr("_journal/start.json", json.dumps({"eval": {"task": "x"}}))
        log.writestr("_journal/summaries/1.json", json.dumps(samples))
    a = write(tmp_path / "a.csv", "id,task,score", *((id_, "x", 0) for id_ in order))
    assert nightproof.compare(a, tmp_path / "b.eval", plan=tmp_path / "plan", task="x").verdict == "b_better"


def test_a_last_word_that_is_cut_waits_and_no_plot_is_drawn_before_the_first_look(tmp_path, order):
    (tmp_path / "b.csv").write_text(f"id,result\n{order[0]},resolved\n{order[1]},unres")
    waiting = nightproof.compare(dict.fromkeys(order, 0), tmp_path / "b.csv", plan=tmp_path / "plan")
    assert waiting.stopping.state == "continue"
    with pytest.raises(InputError, match="no look yet"):
        nightproof.plots.interval(waiting)


def test_a_last_cell_of_one_letter_may_be_a_word_that_is_cut(tmp_path):
    (tmp_path / "b.csv").write_text("id,result\nt1,pass\nt2,n")
    whole_lines = WholeLines()
    assert whole_lines.of(tmp_path / "b.csv").read_text() == "id,result\nt1,pass\n"


def test_repeats_that_have_not_run_yet_are_no_failures(tmp_path):
    nightproof.plan(IDS, tmp_path / "plan", repeats=2)
    order = (tmp_path / "plan/order.txt").read_text().split()
    whole, begun = dict.fromkeys(order, 1), dict.fromkeys(order[100:102], 1)
    result = nightproof.compare(
        [whole, whole], [whole, begun], plan=tmp_path / "plan", as_repeats=True, unscored="fail"
    )
    assert (result.stopping.state, result.n_tasks) == ("continue", 0)
