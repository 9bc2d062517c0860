import numpy as np
import pytest

from nightproof.sleep.devices import decoding, read_device


@pytest.mark.parametrize("name", ["ggirread_ax3.cwa", "ggirread_ax6.cwa", "actfast_geneactiv.bin"])
def test_a_file_read_in_many_pieces_gives_the_same_samples(shared, monkeypatch, name):
    whole = read_device(shared / "devices" / name)
    monkeypatch.setattr(decoding, "PIECE_BYTES", 8192)
    in_pieces = read_device(shared / "devices" / name)
    assert (in_pieces.start, in_pieces.notes) == (whole.start, whole.notes)
    for channel, values in whole.channels.items():
        np.testing.assert_array_equal(in_pieces.channels[channel], values)
