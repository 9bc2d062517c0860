"""Harbor's jobs, where each trial has a folder with a result.json, beside the job's own."""

import math
from typing import Any

from msgspec import Struct

from nightproof.errors import UnfinishedError, counted
from nightproof.files.packing import read_bytes
from nightproof.tasks.long_table import Candidates, LongTable, columns_of
from nightproof.tasks.readers.file import File
from nightproof.tasks.readers.shapes import decoded, seconds_between


class _Model(Struct):
    name: str | None = None


class _Agent(Struct):
    name: str = ""
    model_info: _Model | None = None


class _Spent(Struct):
    n_input_tokens: int | None = None
    n_output_tokens: int | None = None
    cost_usd: float | None = None


class _Verdict(Struct):
    rewards: dict[str, float] | None = None


class _Timing(Struct):
    started_at: str | None = None
    finished_at: str | None = None


class _Trial(Struct):
    task_name: str
    source: str | None = None
    task_checksum: str | None = None
    agent_info: _Agent | None = None
    agent_result: _Spent | None = None
    verifier_result: _Verdict | None = None
    agent_execution: _Timing | None = None


class _Totals(Struct):
    metrics: list[dict[str, Any]] = []


class _Stats(Struct):
    evals: dict[str, _Totals] = {}


class _Job(Struct):
    n_total_trials: int | None = None
    stats: _Stats | None = None

    def states(self, mean: float) -> bool:
        """Whether this is its own figure. Some releases count a trial without a reward as 0, and some leave it out."""
        totals = (self.stats or _Stats()).evals.values()
        stated = [metric.get("mean") for total in totals for metric in total.metrics]
        return any(isinstance(value, float) and math.isclose(value, mean) for value in stated)


def read(file: File) -> list[LongTable]:
    """Read the trials of a job, or a single one. Each pair of an agent and a model is a condition."""
    job = decoded(file.content(), _Job, file.path)
    planned = job.n_total_trials
    paths = [file.path] if planned is None else sorted(file.path.parent.glob("*/result.json"))
    if not paths:
        file.refuse_unfinished("this holds only the totals of a Harbor job. Give the folder that also has its trials.")
    trials = []
    for path in paths:
        try:
            trials.append(decoded(read_bytes(path), _Trial, path))
        except UnfinishedError:
            if not file.hints.is_growing or len(paths) == 1:
                raise
    if not trials:
        file.refuse_unfinished("none of its trials has ended.")
    rewards = [(trial.verifier_result or _Verdict()).rewards or {} for trial in trials]
    names = list(dict.fromkeys(name for each in rewards for name in each)) or ["reward"]
    lacking = (planned or 0) - len(trials)
    table = LongTable(
        where=str(file.path),
        format="harbor",
        fields=columns_of([_fields(trial) | {"attempt": number} for number, trial in enumerate(trials)]),
        metrics=columns_of([each | _amounts(trial) for each, trial in zip(rewards, trials, strict=True)], names),
        candidates=Candidates(
            task=["task_name"],
            score=["reward"] if "reward" in names else names,
            condition=["agent"],
            repeat=["attempt"],
            benchmark=["source"],
            question=["task_checksum"],
        ),
        scores_are_merits=True,
        unscored_fail=job.states(sum(each.get(names[0], 0) for each in rewards) / len(trials)),
        cautions=[f"{counted(lacking, 'trial')} of the job's {planned:,} left no result."] if lacking > 0 else [],
    )
    return [table]


def _fields(trial: _Trial) -> dict[str, object]:
    agent = trial.agent_info or _Agent()
    return {
        "task_name": trial.task_name,
        "source": trial.source,
        "task_checksum": trial.task_checksum,
        "agent": "/".join(filter(None, (agent.name, (agent.model_info or _Model()).name))),
    }


def _amounts(trial: _Trial) -> dict[str, object]:
    spent, timing = trial.agent_result or _Spent(), trial.agent_execution or _Timing()
    return {
        "cost_usd": spent.cost_usd,
        "n_input_tokens": spent.n_input_tokens,
        "n_output_tokens": spent.n_output_tokens,
        "agent_seconds": seconds_between(timing.started_at, timing.finished_at),
    }
