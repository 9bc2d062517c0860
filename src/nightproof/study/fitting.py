"""Fit a detector for each series that it is to answer: on the training partition, or on the other folds."""

import copy
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from nightproof.errors import InputError
from nightproof.sleep.detectors.base import Learner
from nightproof.sleep.detectors.protocol import Detector, Trainable
from nightproof.study.dataset import Dataset
from nightproof.study.folder import Folder
from nightproof.workers import Workers

T = TypeVar("T")
_FITTED: WeakValueDictionary[int, Detector] = WeakValueDictionary()
"""The detectors that this process has fitted in place, by identity."""


def fitted_for(folder: Folder, detector: Detector, partition: str) -> dict[str, Detector]:
    """The detector that answers each series. In the folds, that is a copy which never saw the series' person."""
    ids = folder.frozen.ids(partition)
    if not isinstance(detector, Trainable):
        return dict.fromkeys(ids, detector)
    if partition != "folds":
        detector.fit(folder.dataset("train"))
        with suppress(TypeError):  # A class with __slots__ cannot be watched.
            _FITTED[id(detector)] = detector
        return dict.fromkeys(ids, detector)
    if id(detector) in _FITTED:
        raise InputError(
            "this detector was fitted on the training partition, and its copies might remember those people. "
            "Give the folds a new one."
        )
    folds, everyone = folder.frozen.folds(), folder.dataset("all")
    if isinstance(detector, Learner):
        summaries = dict(zip(ids, detector.summaries(everyone), strict=True))  # Once, for all the folds.
        lessons = [(_copy_of(detector), [summaries[id_] for id_ in fold.fit_on]) for fold in folds]
        fitted = folder.workers.map(_learn, lessons, "Fitting folds")
    else:
        # The folds take up the workers, so each reads its own series.
        alone = replace(everyone, workers=Workers(1))
        work = [(_copy_of(detector), alone.of_ids(fold.fit_on)) for fold in folds]
        fitted = folder.workers.map(_fit, work, "Fitting folds")
    return {id_: own for fold, own in zip(folds, list(fitted), strict=True) for id_ in fold.score}


def _copy_of(detector: T) -> T:
    try:
        return copy.deepcopy(detector)
    except (TypeError, copy.Error) as error:
        raise InputError(
            f"each fold needs its own copy of the detector, and it cannot be copied ({error}). Give it a "
            "__deepcopy__; or fit it on each of Study.folds(), and score its predictions with --trained-on out-of-fold."
        ) from error


def _learn(lesson: tuple[Learner[Any], list[Any]]) -> Detector:
    learner, summaries = lesson
    learner.learn(summaries)
    return learner


def _fit(work: tuple[Any, Dataset]) -> Detector:
    detector, training = work
    detector.fit(training)
    return cast(Detector, detector)
