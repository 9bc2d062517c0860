"""The audit's fifteen counts, under sleepkit's names, and the arithmetic that they obey."""

from collections.abc import Iterable

import msgspec
import numpy as np

from nightproof.files.evidence import Record
from nightproof.sleep.frames import LabelledSeries, frames_in
from nightproof.sleep.targets import ContextPolicy


class Counts(Record, frozen=True, forbid_unknown_fields=True):
    """Here `sleep` is class 1, `wake` is class 0, a `feature_window` is a frame and `retained` is eligible."""

    complete_contexts: int
    feature_windows: int
    incomplete_context_feature_windows: int
    nonfinite_and_unknown_contexts: int
    nonfinite_sensor_contexts: int
    retained_contexts: int
    retained_sleep_targets: int
    retained_wake_targets: int
    samples: int
    sleep_candidate_samples: int
    sleep_intervals: int
    unknown_samples: int
    unknown_target_contexts: int
    wake_candidate_samples: int
    wake_intervals: int

    @property
    def eligible_frames(self) -> int:
        """The frames that are scored."""
        return self.retained_sleep_targets + self.retained_wake_targets

    def fault(self, policy: ContextPolicy) -> str | None:
        """The first rule that one series' counts break, if any."""
        context, frames = (
            policy.features_per_context,
            frames_in(self.samples, policy.window_samples, policy.stride_samples),
        )
        both, excluded = self.nonfinite_and_unknown_contexts, self.complete_contexts - self.retained_contexts
        labelled = self.sleep_candidate_samples + self.wake_candidate_samples
        rules = {
            "a count is negative": min(msgspec.structs.astuple(self)) >= 0,
            "labelled and unknown samples do not add up": labelled + self.unknown_samples == self.samples,
            "the frames do not fit the samples": self.feature_windows == frames,
            "the contexts do not fit the frames": divmod(self.feature_windows, context)
            == (self.complete_contexts, self.incomplete_context_feature_windows),
            "the excluded contexts do not add up": both <= self.nonfinite_sensor_contexts <= excluded
            and excluded == self.nonfinite_sensor_contexts + self.unknown_target_contexts - both,
            "the targets do not fill the eligible contexts": self.eligible_frames == self.retained_contexts * context,
            "a class has more targets or intervals than samples": self.sleep_candidate_samples
            >= max(self.retained_sleep_targets, self.sleep_intervals)
            and self.wake_candidate_samples >= max(self.retained_wake_targets, self.wake_intervals),
        }
        return next((fault for fault, holds in rules.items() if not holds), None)


def counts_of(labelled: LabelledSeries, *, inside_spans: int, outside_spans: int) -> Counts:
    """Count one series."""
    labels, frames = labelled.labels, len(labelled.targets)
    invalid, unknown = ~labelled.valid_contexts, ~labelled.known_contexts
    scored = labelled.targets[labelled.eligible]
    inside, outside = int(np.count_nonzero(labels == 1)), int(np.count_nonzero(labels == 0))
    return Counts(
        complete_contexts=len(invalid),
        feature_windows=frames,
        incomplete_context_feature_windows=frames % labelled.context,
        nonfinite_and_unknown_contexts=int((invalid & unknown).sum()),
        nonfinite_sensor_contexts=int(invalid.sum()),
        retained_contexts=int(labelled.eligible_contexts.sum()),
        retained_sleep_targets=int(np.count_nonzero(scored)),
        retained_wake_targets=int(np.count_nonzero(scored == 0)),
        samples=len(labels),
        sleep_candidate_samples=inside,
        sleep_intervals=inside_spans,
        unknown_samples=len(labels) - inside - outside,
        unknown_target_contexts=int(unknown.sum()),
        wake_candidate_samples=outside,
        wake_intervals=outside_spans,
    )


def total(counts: Iterable[Counts]) -> Counts:
    """Add up the counts of several series."""
    zeros = (0,) * len(Counts.__struct_fields__)
    return Counts(*map(sum, zip(zeros, *map(msgspec.structs.astuple, counts), strict=True)))
