"""Tune a prompt on validation as often as you like, and then make one honest claim on test.

The model here is simulated. Put your own call in `score`, and start this in an empty folder.
"""

import json
import random
from functools import partial
from pathlib import Path
from statistics import fmean

import nightproof

BASELINE = "Answer the question."
HINTS = {"Think step by step.": 0.12, "Check your answer.": 0.08, "Be brief.": -0.05, "You are an expert.": 0.0}


def score(prompt, task):
    """Whether the simulated model passes a task."""
    skill = 0.5 + sum(gain for hint, gain in HINTS.items() if hint in prompt)
    return random.Random(task).random() + random.Random(prompt + task).gauss(0, 0.1) < skill


nightproof.split(manifest=[f"task-{n}" for n in range(1000)], output="frozen", shares=(0, 30, 70))
partitions = json.loads(Path("frozen/split.json").read_text())

# Keep each hint that helps on validation. This overfits those tasks, which is why they prove nothing.
best, best_rate = BASELINE, fmean(score(BASELINE, task) for task in partitions["validation"])
for hint in HINTS:
    rate = fmean(score(f"{best} {hint}", task) for task in partitions["validation"])
    if rate > best_rate:
        best, best_rate = f"{best} {hint}", rate
print(f"Chosen on validation: {best}")

# One candidate meets the test tasks, and only as many of them as the answer needs.
print(nightproof.trial(partitions["test"], partial(score, BASELINE), partial(score, best), output="trial", workers=4))
