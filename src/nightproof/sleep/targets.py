"""What a label means, and the rules by which labels and contexts are derived."""

from nightproof.files.evidence import Record


class Target(Record, frozen=True):
    """The kind of label, and the names of classes 0 and 1. Things with different targets are never mixed."""

    kind: str
    classes: tuple[str, str]
    unknown: int
    interpretation: str
    definition: dict[str, str] | None = None

    @property
    def in_words(self) -> str:
        """What it means, for a reader. Recorded labels may be stages, which the stored classes do not say."""
        if not self.nightly:
            return "The reference is the labels that were supplied, unchecked."
        return (
            "Detectors are scored on finding each annotated night, which is not clinical sleep. "
            "The time between two such nights may hold naps or non-wear."
        )

    @property
    def nightly(self) -> bool:
        """Whether class 1 is a night's annotated period, rather than recorded sleep."""
        return self.kind == ANNOTATED.kind


class Policy(Record, frozen=True):
    """How a source of labels becomes a label per sample."""

    kind: str
    labels: dict[str, int]
    description: str = ""


class ContextPolicy(Record, frozen=True):
    """How samples become frames, and frames contexts."""

    features_per_context: int
    window_samples: int
    stride_samples: int
    description: str = ""


ANNOTATED = Target(
    "sleepkit.annotated_period_membership/v1",
    ("OUTSIDE_SUPPORTED_ANNOTATED_PERIOD", "INSIDE_ANNOTATED_PERIOD"),
    -1,
    "Class 1 is time inside a night's annotated period, which is not clinical sleep. "
    "Class 0 is time between two consecutive annotated nights, and may hold naps or nonwear.",
    {
        "source": "Kaggle competition 53666, page data-description (page 239165, post 17663170)",
        "retrieved": "2026-09-19, by sleepkit's authors",
        "content_sha256": "8a2f93fc7f5a9264b14773ef98d0e6a227e6ab5b595edd3a70d0758442813dbf",
        "identity": "That each of its series is one person is the organiser's statement; nobody audited it.",
    },
)
RECORDED = Target(
    "nightproof.recorded_labels/v1",
    ("WAKE", "SLEEP"),
    -1,
    "The classes are sleep and wake as the supplied labels record them; those labels were not checked.",
)
_LABELS = {"sleep_candidate": 1, "unknown": -1, "wake_candidate": 0}
POLICIES = {
    ANNOTATED.kind: Policy(
        "sleepkit.event_candidates/v1",
        _LABELS,
        "1 from onset to wakeup of each complete night that conflicts with no other; "
        "0 between two such nights with consecutive numbers; all else is unknown.",
    ),
    RECORDED.kind: Policy(
        "nightproof.labels_as_recorded/v1", _LABELS, "Each sample keeps its recorded label; one without is unknown."
    ),
}


def context_policy(frames: int, frame: int, stride: int) -> ContextPolicy:
    """The rule for contexts of so many frames, each of so many samples and so many after the last."""
    return ContextPolicy(
        frames,
        frame,
        stride,
        "A frame's target is the label of its last sample. Contexts run from the start without overlap, and the "
        "tail is dropped. One is eligible when all its samples are finite and all its targets known.",
    )
