"""What becomes of the exit status when the result cannot be printed."""

import json
import os
import subprocess
import sys

import pytest
from builders import table_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full and a POSIX shell")


@pytest.fixture
def gate(tmp_path):
    for name, scores in zip("ab", table_of(b_only=20), strict=True):
        (tmp_path / name).write_text(json.dumps(scores))
    return lambda order: [
        sys.executable,
        "-m",
        "nightproof",
        "compare",
        *(tmp_path / name for name in order),
        "--require",
        "better",
    ]


@pytest.mark.parametrize(("order", "status"), [("ab", 0), ("ba", 1)])
def test_a_reader_that_has_gone_leaves_the_gates_own_status(gate, order, status):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(gate(order), stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_output_that_cannot_be_written_is_one_line_of_error(gate, redirection):
    done = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *gate("ab")], capture_output=True, check=False)
    assert (done.returncode, len(done.stderr.splitlines()), done.stderr[:6]) == (2, 1, b"error:")


def test_a_closed_error_stream_changes_nothing(gate):
    done = subprocess.run(["sh", "-c", '"$@" 2>&-', "sh", *gate("ab")], capture_output=True, check=False)
    assert (done.returncode, done.stdout[:6]) == (0, b"PASSED")
