"""The manual's `console` and `python` blocks, run in order on the sample files."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], key=lambda page: (not page.name.startswith("quick"), page)
)


def test_the_manuals_commands_print_what_it_says_and_its_python_runs(cli, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples/sample_files.py"), run_name="__main__")
    commands = 0
    for page in PAGES:
        names = {}
        for language, block in re.findall(
            r"^```(console|python)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
        ):
            if language == "python":
                exec(compile(block, page.name, "exec"), names)
                continue
            for line, *printed in map(str.splitlines, block.split("$ nightproof ")[1:]):
                result, commands = cli(*shlex.split(line)), commands + 1
                assert result.exit_code == 0, f"{page.name}: {line}: {result.stderr}"
                assert set(printed) <= set(result.stdout.splitlines()), f"{page.name}: {line}: {result.stdout}"
    assert commands > 20
    monkeypatch.setattr("sys.argv", ["own_model.py", "study"])
    runpy.run_path(str(ROOT / "examples/own_model.py"), run_name="__main__")
    assert re.search(r"^trees beats logistic by .* 9 people", capsys.readouterr().out, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_api_reference_is_what_the_docstrings_say():
    written = runpy.run_path(str(ROOT / "docs/write_api.py"))["reference"]()
    assert (ROOT / "docs/api.md").read_text("utf-8") == written, "run python docs/write_api.py"


def test_the_help_lists_every_command_under_a_job(cli):
    from nightproof.cli import nightproof

    assert set(re.findall(r"^  (\w+)  ", cli("--help").stdout, re.MULTILINE)) == set(nightproof.commands)
