"""The built-in detectors by name, fresh or from a stored model."""

from typing import ClassVar, Protocol

from nightproof.errors import InputError, check_choice
from nightproof.sleep.detectors.clock import TimeOfDay
from nightproof.sleep.detectors.hdcza import Hdcza
from nightproof.sleep.detectors.inactivity import Inactivity
from nightproof.sleep.detectors.protocol import Detector
from nightproof.sleep.detectors.trees import Trees
from nightproof.sleep.targets import Target

NAMES = ("clock", "inactivity", "hdcza", "trees")


class BuiltIn(Detector, Protocol):
    """A detector that can say what it is. The `kind` in its definition changes whenever its answers do."""

    definition: ClassVar[dict[str, object]]


def built_in(name: str, target: Target) -> BuiltIn:
    """A detector that has learned nothing yet."""
    check_choice("--detector", name, NAMES)
    fresh: tuple[BuiltIn, ...] = (TimeOfDay(), Inactivity(), Hdcza(target.nightly), Trees())
    return fresh[NAMES.index(name)]


def model_of(detector: Detector) -> bytes | None:
    """What a built-in detector has learned, as text."""
    return detector.dumps() if isinstance(detector, TimeOfDay | Trees) else None


def restored(kind: object, model: bytes, target: Target) -> Detector:
    """The detector of a stored run."""
    for detector in (built_in(name, target) for name in NAMES):
        if detector.definition["kind"] == kind:
            return detector.loads(model) if isinstance(detector, TimeOfDay | Trees) else detector
    raise InputError("it holds no detector that this release can run. Only the built-in detectors can be applied.")
