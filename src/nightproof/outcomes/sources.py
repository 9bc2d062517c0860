"""Read a condition's outcomes from a mapping or a file."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from nightproof.errors import InputError
from nightproof.files.hashing import sha256
from nightproof.files.strict_json import parse_json
from nightproof.outcomes import native
from nightproof.outcomes.record import Choices, Outcomes

FORMATS = ("native", "table", "inspect", "lm-eval", "swebench", "promptfoo", "evalplus", "junit")
Shard = Mapping[str, Any] | str | os.PathLike[str]
Source = Shard | Sequence[Shard]


def read_outcomes(source: Source, choices: Choices, manifest: Collection[str] | None = None) -> Outcomes:
    """Read one condition."""
    if isinstance(source, Sequence) and not isinstance(source, str):
        (source,) = source
    if isinstance(source, Mapping):
        document = cast("dict[str, Any]", native.as_json(source, 5))
        scores = native.scores_of(native.unwrapped(document, manifest), "the mapping")
        digest = sha256(json.dumps(scores, sort_keys=True).encode())
        return Outcomes(name="mapping", format="native", scores=scores, sha256=(digest,))
    path = Path(source)
    content = path.read_bytes()
    document = parse_json(content, path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: this is not an object from id to score.")
    scores = native.scores_of(native.unwrapped(document, manifest), path)
    return Outcomes(name=path.name, format="native", scores=scores, sha256=(sha256(content),))
