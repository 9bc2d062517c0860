"""The built-in detectors by name, fresh or from a stored model."""

from nightproof.errors import InputError, check_choice
from nightproof.sleep.detectors.base import BuiltIn, Learner
from nightproof.sleep.detectors.clock import TimeOfDay
from nightproof.sleep.detectors.count_rules import ColeKripke, CountRule, Device, Oakley, Sadeh
from nightproof.sleep.detectors.hdcza import Hdcza
from nightproof.sleep.detectors.inactivity import Inactivity
from nightproof.sleep.detectors.protocol import Detector
from nightproof.sleep.detectors.trees import Trees
from nightproof.sleep.series import Layout
from nightproof.sleep.targets import Target

_DETECTORS: dict[str, type[BuiltIn]] = {
    "clock": TimeOfDay,
    "inactivity": Inactivity,
    "hdcza": Hdcza,
    "sadeh": Sadeh,
    "cole-kripke": ColeKripke,
    "oakley": Oakley,
    "device": Device,
    "trees": Trees,
}
NAMES = tuple(_DETECTORS)


def built_in(name: str, target: Target) -> BuiltIn:
    """A detector that has learned nothing yet."""
    check_choice("--detector", name, NAMES)
    return _DETECTORS[name](nightly=target.nightly)


def names_for(layout: Layout) -> list[str]:
    """The detectors that some recordings allow."""
    return [name for name, detector in _DETECTORS.items() if not detector.lacks(layout)]


def usual_rule(layout: Layout) -> str:
    """The rule that the makers of some recordings, or else their field, would apply."""
    preferred = ("hdcza", "inactivity", "sadeh" if "ActiGraph" in layout.makers else "oakley", "oakley")
    return next((name for name in preferred if name in names_for(layout)), preferred[0])


def check_applies(name: str, detector: BuiltIn, layout: Layout, whose: str, *, can_learn: bool = True) -> None:
    """Refuse recordings that lack what a detector needs."""
    if needed := detector.lacks(layout):
        names = [each for each in names_for(layout) if can_learn or not issubclass(_DETECTORS[each], Learner)]
        held = f"only {layout}" if layout.sensors else layout
        others = f" Choose from {', '.join(names)}." if names else ""
        raise InputError(f"{name} needs {needed}, and {whose} has {held}.{others}")


def misfit(name: str, layout: Layout) -> str | None:
    """A sentence for a rule that is applied to other counts than those which its thresholds are in."""
    detector = _DETECTORS.get(name)
    made_for = detector.made_for if detector and issubclass(detector, CountRule) else ()
    if not made_for or (layout.makers and set(layout.makers) <= set(made_for)):
        return None
    whose = f"{' and '.join(layout.makers)}'s" if layout.makers else "of no known maker"
    return f"{name} was made for {made_for[0]}'s counts, and these are {whose}."


def model_of(detector: Detector) -> bytes | None:
    """What a built-in detector has learned, as text."""
    return detector.dumps() if isinstance(detector, Learner) else None


def name_of(kind: object) -> str | None:
    """The built-in detector that a stored definition is of. Version 1 of the first four kept non-wear."""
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
