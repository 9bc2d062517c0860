"""Arguments in, exit status out: 0 done, 1 a check that was asked for failed, 2 refused, 3 go on."""

import atexit
import gc
import os
import signal
import sys
from pathlib import Path

import click

from nightproof import __version__
from nightproof.cli import comparison_commands, study_commands

_JOBS = {
    "See it work": "demo",
    "Compare models, agents or runs": "compare rank power plan",
    "Find the nights in recordings": "detect",
    "Test detectors or wearables against a reference": "run freeze score report",
    "Check and share": "verify bundle",
    "The steps of freeze, one by one": "ingest audit split",
    "Other": "simulate completion",
}


class _ByJob(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for job, names in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].get_short_help_str(90)) for name in names.split()]
                )


class _Unneeded:
    """Arrow and LightGBM import these wherever they are installed, which takes seconds and serves no command."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in ("pandas", "sklearn"):
            raise ModuleNotFoundError(name, name=name)


@click.group(
    cls=_ByJob,
    commands=[*comparison_commands.COMMANDS, *study_commands.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="\b\nExamples:\n  nightproof demo\n  nightproof compare --a before.json --b after.json",
)
@click.version_option(__version__, prog_name="nightproof")
def nightproof() -> None:
    """Freeze the test, then prove that B beats A: for sleep detectors, models and agents."""


@nightproof.command(epilog='\b\nExample, for ~/.bashrc:\n  eval "$(nightproof completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and flags."""
    from click.shell_completion import shell_complete

    shell_complete(nightproof, {}, "nightproof", "_NIGHTPROOF_COMPLETE", f"{shell}_source")


def main() -> None:
    """Run the command as a process of its own."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A batch system's stop cleans up as Ctrl-C does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The cores are shared out by series instead.
    gc.set_threshold(50_000)  # Imports and ids make many objects, and hardly any cycles.
    atexit.register(gc.freeze)
    sys.meta_path.insert(0, _Unneeded())
    sys.stderr = sys.stderr or Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115 (It was closed, as by 2>&-.)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        # Windows would write a redirected result in its local code page.
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    nightproof(prog_name="nightproof")
