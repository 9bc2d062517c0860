"""Train a scikit-learn model on a study, score it, and compare it with `trees`: python own_model.py STUDY."""

import sys

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.linear_model import LogisticRegression

import nightproof


class Logistic:
    """Logistic regression on the five features, and on their means over half an hour."""

    def __init__(self, normaliser):
        self.normaliser = normaliser
        self.model = LogisticRegression(max_iter=1000)

    def inputs(self, series):
        features = self.normaliser(nightproof.five_features(series))
        return np.hstack([features, uniform_filter1d(features, 60, axis=0)])

    def fit(self, training):
        """`training` is `study.dataset("train")`. Every tenth eligible frame is plenty."""
        rows = [(self.inputs(one.series)[one.eligible][::10], one.targets[one.eligible][::10]) for one in training]
        self.model.fit(*map(np.concatenate, zip(*rows, strict=True)))

    def detect(self, series):
        """A series comes without labels. Give the probability of class 1 for each frame."""
        return self.model.predict_proba(self.inputs(series))[:, 1]


if __name__ == "__main__":
    study = nightproof.Study(sys.argv[1])
    mine = study.score(Logistic(study.normaliser()), name="logistic", partition="test")
    print(nightproof.compare(study.score("trees", partition="test"), mine))
