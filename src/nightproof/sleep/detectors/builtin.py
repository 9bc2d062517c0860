"""The built-in detectors by name, fresh or from a stored model."""

from nightproof.errors import InputError, check_choice
from nightproof.sleep.detectors.base import BuiltIn, Learner
from nightproof.sleep.detectors.clock import TimeOfDay
from nightproof.sleep.detectors.hdcza import Hdcza
from nightproof.sleep.detectors.inactivity import Inactivity
from nightproof.sleep.detectors.protocol import Detector
from nightproof.sleep.detectors.trees import Trees
from nightproof.sleep.targets import Target

_DETECTORS: dict[str, type[BuiltIn]] = {"clock": TimeOfDay, "inactivity": Inactivity, "hdcza": Hdcza, "trees": Trees}
NAMES = tuple(_DETECTORS)


def built_in(name: str, target: Target) -> BuiltIn:
    """A detector that has learned nothing yet."""
    check_choice("--detector", name, NAMES)
    return _DETECTORS[name](nightly=target.nightly)


def model_of(detector: Detector) -> bytes | None:
    """What a built-in detector has learned, as text."""
    return detector.dumps() if isinstance(detector, Learner) else None


def name_of(kind: object) -> str | None:
    """The built-in detector that a stored definition is of. Version 1 of each differs only in keeping non-wear."""
    for name, detector in _DETECTORS.items():
        if kind in (detector.definition["kind"], f"nightproof.{name}/v1"):
            return name
    return None


def restored(kind: object, model: bytes, target: Target) -> BuiltIn:
    """The detector of a stored run."""
    if (name := name_of(kind)) is None:
        raise InputError("it holds no detector that this release can run. Only the built-in detectors can be applied.")
    detector = built_in(name, target)
    if isinstance(detector, Learner) and not model:
        raise InputError("it is of a run in the folds, which has no one model. Bundle that detector's run on test.")
    return detector.loads(model, nightly=target.nightly) if isinstance(detector, Learner) else detector
