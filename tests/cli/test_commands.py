import json
import os
import pty
import subprocess
import sys

import pytest
from builders import table_of, write

import nightproof
from nightproof.cli import nightproof as command


@pytest.fixture
def pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, scores in zip("ab", table_of(330, 23, 42, 105), strict=True):
        write(tmp_path / f"{name}.json", json.dumps(scores))
    return "--a", "a.json", "--b", "b.json"


def test_the_answer_comes_first_in_plain_words(cli, pair):
    assert cli("compare", *pair).stdout.startswith(
        "B beats A by 3.8 points (95% interval 0.5 to 7.2; p = 0.025, exact McNemar, 500 tasks).\n"
        "B fixed 42 tasks and broke 23. "
        "Read: each task's score, where higher is better.\n"
    )


def test_json_is_what_the_api_gives(cli, pair):
    assert (
        json.loads(cli("compare", *pair, "--seed", 0, "--json").stdout)
        == nightproof.compare("a.json", "b.json", seed=0).to_dict()
    )
    assert json.loads(cli("rank", "a.json", "b.json", "--json").stdout) == nightproof.rank("a.json", "b.json").to_dict()
    assert json.loads(cli("power", *pair, "--json").stdout) == nightproof.power("a.json", "b.json").to_dict()


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--alpha 0.01", 0),
        ("--require better", 0),
        ("--require better --alpha 0.01", 1),
        ("--require no-worse --margin 0.01 --alpha 0.01", 0),
    ],
)
def test_only_a_requirement_gates(cli, pair, flags, status):
    assert cli("compare", *pair, *flags.split()).exit_code == status


@pytest.mark.parametrize(
    "line",
    [
        "compare --a a.json",
        "compare --a a.json --b gone.json",
        "compare --a a.json --b b.json --boot 0",
        "compare --a a.json --b b.json --html a.json",
        "compare --a a.json --b b.json --json --markdown",
        "freeze gone --labels x --output out",
        "freeze a.json --output out",
        "freeze a.json --labels x --output out",
        "freeze a.json --events gone.csv --output out",
        "freeze a.json --labels x --timezone Mars --output out",
        "ingest . --output out",
        "audit --data a.json --labels x --output out",
        "split --data . --coverage a.json --output out",
        "split --output out",
        "score . --detector clock",
        "report a.json",
        "verify .",
        "verify gone",
        "verify a.json",
        "bundle . --output out",
        "detect a.json --bundle a.json --output out",
    ],
)
def test_refused_input_gives_status_two_and_one_line_and_writes_nothing(cli, pair, tmp_path, line):
    result = cli(*line.split())
    assert (result.exit_code, result.stdout, result.stderr[:7], result.stderr.count("\n")) == (2, "", "error: ", 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.json", "b.json"]


def test_each_step_says_what_it_wrote_and_what_to_run_next(cli, cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frozen = cli("freeze", cohort, "--output", "study", "--metric", "accuracy", "--folds", 2)
    line, wrote = frozen.stdout.splitlines()[-1], []
    while "Next: " in line and len(wrote) < 9:
        written, following = line.split(". Next: nightproof ")
        wrote.append(written)
        line = cli(*following.split()).stdout.splitlines()[-1]
    assert wrote[:3] == ["Wrote study", "Wrote study/runs/folds/hdcza", "Wrote study/report.html"]
    assert line.startswith("Detectors are scored on finding each annotated night")


@pytest.mark.parametrize("name", command.commands)
def test_every_help_has_an_example(cli, name):
    assert f"nightproof {name} " in cli(name, "--help").stdout.split("Example")[1]


def test_the_shell_completes_commands_and_flags():
    script = 'eval "$(nightproof completion bash)"; COMP_WORDS=($0); COMP_CWORD=$1; '
    script += "_nightproof_completion nightproof; echo ${COMPREPLY[*]}"
    environment = os.environ | {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}  # noqa: PTH120
    for words, expected in [("nightproof fr", "freeze"), ("nightproof score --detector tr", "trees")]:
        found = subprocess.check_output(
            ["bash", "-c", script, words, str(words.count(" "))], env=environment, text=True
        )
        assert found.strip() == expected


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        ("--help", "numpy msgspec rich"),
        ("compare --a a.json --b b.json", "pyarrow h5py rich matplotlib jinja2 scipy.stats scipy.optimize"),
    ],
)
def test_commands_load_nothing_that_they_do_not_use(pair, arguments, unneeded):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "nightproof", *arguments.split()],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "click" in loaded
    assert loaded.isdisjoint(unneeded.split())


def test_progress_shows_on_a_terminal_and_piped_output_is_plain(cohort, tmp_path):
    (screen, terminal), shown = pty.openpty(), b""
    arguments = [sys.executable, "-m", "nightproof", "freeze", cohort, "--output", tmp_path / "study"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as reader, pytest.raises(OSError, match="Input/output"):  # noqa: PT012
            while True:
                shown += reader.read(4096)
        assert b"\x1b" not in process.stdout.read()
    assert b"Reading recordings" in shown
