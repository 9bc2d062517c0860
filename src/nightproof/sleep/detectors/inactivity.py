"""The `inactivity` detector: sleep is wherever the wrist keeps its posture."""

from typing import ClassVar

from nightproof.sleep.detectors.base import BuiltIn, Probability
from nightproof.sleep.series import Layout, Series
from nightproof.sleep.spans import covered
from nightproof.sleep.stillness import BOUT_MINUTES, POSTURE_DEGREES, bouts


class Inactivity(BuiltIn):
    """Class 1 is any bout without a change of posture."""

    definition: ClassVar[dict[str, object]] = {
        "kind": "nightproof.inactivity/v2",
        "degrees": POSTURE_DEGREES,
        "minutes": BOUT_MINUTES,
    }

    @classmethod
    def lacks(cls, layout: Layout) -> str | None:
        return None if layout.has_angles else "enmo and anglez"

    def _probability(self, series: Series) -> Probability:
        return covered(bouts(series), series.frame_steps)
