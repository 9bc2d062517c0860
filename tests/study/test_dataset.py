import copy

import numpy as np
import pytest
from builders import flip

from nightproof import InputError


def test_a_dataset_is_a_lazy_read_only_sequence(study):
    dataset = copy.deepcopy(study.dataset("train"))
    flip(study.path / f"cohort/{dataset.ids[1]}.h5")
    assert (len(dataset), dataset[-1].series.id, dataset[2:4].ids) == (8, dataset.ids[7], dataset.ids[2:4])
    for array in (dataset[0].labels, dataset[0].series.anglez):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    with pytest.raises(InputError, match=rf"{dataset.ids[1]}\.h5 has changed"):
        dataset[1]


def test_an_example_is_a_mapping_of_plain_arrays_that_a_loader_can_collate(study):
    example = dict(study.dataset("test")[0])
    assert isinstance(example.pop("id"), str)
    assert all(array.flags.writeable and array.dtype.kind in "bif" for array in example.values())
    assert example["features"].shape == (len(example["targets"]), 5)
    assert (example["unknown"] == (example["labels"] == -1)).all()


def test_the_normaliser_sees_the_training_partition_alone(study):
    rows = np.concatenate([example.features[example.sensor_valid] for example in study.dataset("train")])
    assert study.normaliser().mean == pytest.approx(rows.mean(axis=0, dtype=float))


def test_the_normalisers_scale_has_a_millionth_added_to_the_variance(study):
    rows = np.concatenate([example.features[example.sensor_valid] for example in study.dataset("train")])
    assert study.normaliser().scale == pytest.approx(np.sqrt(rows.var(axis=0, dtype=float) + 1e-6), rel=1e-8)
