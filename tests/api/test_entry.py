"""What all the public verbs have in common."""

import inspect
import re

import numpy as np
import pytest

import nightproof
from nightproof import InputError
from nightproof.cli import nightproof as command

VERBS = sorted(command.commands.keys() - {"completion"})
ONLY_FLAGS, ONLY_KEYWORDS = {"json", "markdown", "pair"}, {"executor"}


@pytest.mark.parametrize("name", VERBS)
def test_a_commands_flags_are_its_verbs_parameters(name):
    flags = {parameter.name for parameter in command.commands[name].params}
    parameters = inspect.signature(getattr(nightproof, name)).parameters
    assert flags - ONLY_FLAGS == parameters.keys() - ONLY_KEYWORDS
    assert all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values())


@pytest.mark.parametrize("function", [*(getattr(nightproof, name) for name in VERBS), nightproof.Study.score])
def test_every_parameter_is_explained(function):
    explained = re.findall(r"^ {4}(\w+): \S", inspect.getdoc(function), re.MULTILINE)
    assert explained == [name for name in inspect.signature(function).parameters if name != "self"]


def test_numpy_numbers_and_the_home_folder_serve_everywhere(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    nightproof.simulate("~/recordings", people=np.int64(7), nights=np.uint8(2))
    study = nightproof.freeze("~/recordings", "~/study", seed=np.int32(1), workers=np.int64(1), context=np.int64(10))
    assert study.path == tmp_path / "study"
    assert nightproof.verify("~/study", workers=np.int64(2))
    a, b = {"t": 2.0, "u": 3.0}, {"t": 4.0, "u": 3.0}
    assert nightproof.rank(a, b, alpha=np.float32(0.25), range=(np.int64(0), np.int64(5))).alpha == 0.25


@pytest.mark.parametrize(
    ("for_command", "for_python"),
    [
        ("Add --diary-date night or --trust-clock.", 'Add diary_date="night" or trust_clock=True.'),
        ("Choose with --column onset=NAME.", 'Choose with columns={"onset": NAME}.'),
        ("Add --range 0 HIGH, or --higher-is-better.", "Add range=(0, HIGH), or lower_is_better=False."),
        ('a--b.csv: "x --seed 1" needs --log_samples.', 'a--b.csv: "x --seed 1" needs --log_samples.'),
    ],
)
def test_refusals_name_keywords_in_python_and_leave_other_text_alone(for_command, for_python):
    error = InputError(for_command)
    error.name_keywords()
    assert (error.for_command, str(error)) == (for_command, for_python)


def test_the_command_still_names_flags(cli):
    assert cli("power", "--disagreement", 2).stderr.startswith("error: --disagreement must be")


def test_plots_is_a_module():
    from nightproof.plots import interval

    assert interval is nightproof.plots.interval


def test_a_dataset_knows_its_examples(frozen_once):
    train, test = frozen_once.dataset("train"), frozen_once.dataset("test")
    assert (train[1] in train, train[1] in test, "sim000" in train, train.index(train[1])) == (True, False, False, 1)
