import h5py
import numpy as np
import pytest
from builders import series_of

from nightproof import InputError
from nightproof.sleep import store
from nightproof.sleep.series import Clock


def decode(path, labels=None):
    return store.decode(path.read_bytes(), path, labels)


def test_a_stored_series_has_sleepkits_layout_and_reads_back(tmp_path):
    clock = Clock(1_000_000, ((0, 3600), (2, 0)))
    recording = store.Recording(series_of([1, np.nan, 3], [4, 5, 6], clock), np.array([1, 0, -1], np.int8))
    (tmp_path / "s.h5").write_bytes(b"".join(store.encode(recording, "asleep")))
    with h5py.File(tmp_path / "s.h5") as file:
        assert file["data"].dtype == np.float32
        np.testing.assert_equal(file["data"][()], [[53_200, 53_205, 49_610], [4, 5, 6], [1, np.nan, 3]])
    again = decode(tmp_path / "s.h5", "asleep")
    assert (again.series.clock, again.labels.tolist()) == (clock, [1, 0, -1])
    assert not again.series.anglez.flags.writeable
    with pytest.raises(InputError, match='no dataset "other"'):
        decode(tmp_path / "s.h5", "other")


def virtual(file):
    layout = h5py.VirtualLayout((3, 4), "f4")
    layout[:] = h5py.VirtualSource("other.h5", "data", (3, 4))
    file.create_virtual_dataset("data", layout)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda file: file.__setitem__("data", h5py.ExternalLink("other.h5", "data")), "plain array"),
        (lambda file: file.__setitem__("data", h5py.SoftLink("/other")), "plain array"),
        (lambda file: file.create_dataset("data", (3, 4), "f4", external=[("other.bin", 0, 48)]), "plain array"),
        (virtual, "plain array"),
        (lambda file: file.create_dataset("data", (3, 10**10), "f4", chunks=(3, 100)), "the limit is"),
        (lambda file: file.create_dataset("data", (3, 4), "f8"), "float32"),
        (lambda file: file.create_dataset("data", (4, 3), "f4"), r"\[3, n\]"),
        (lambda file: file.create_dataset("data", data=np.arange(0, 360, 30, "f4").reshape(3, 4)), "5 s apart"),
    ],
)
def test_files_that_are_not_self_contained_recordings_are_refused(tmp_path, make, message):
    with h5py.File(tmp_path / "s.h5", "w") as file:
        make(file)
    with pytest.raises(InputError, match=rf"s\.h5: .*{message}"):
        decode(tmp_path / "s.h5")


def test_a_truncated_file_is_refused(tmp_path):
    (tmp_path / "s.h5").write_bytes(b"".join(store.encode(store.Recording(series_of(np.zeros(999))), None))[:-50])
    with pytest.raises(InputError, match="not a whole HDF5"):
        decode(tmp_path / "s.h5")
