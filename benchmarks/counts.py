"""Time a week of counts from its file to its nights, beside pyActigraphy reading it and finding its rest.

Give it the Python of an environment that has pyActigraphy, and then any .AWD files or Actiware exports in English.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nightproof

PEER = """
import sys, time, warnings
warnings.simplefilter("ignore")
import pyActigraphy
def nights(path):
    io = pyActigraphy.io
    raw = io.read_raw_awd(path) if path.lower().endswith(".awd") else io.read_raw_rpx(path, language="ENG_UK")
    return raw.Oakley(), raw.Roenneberg_AoT()
nights(sys.argv[1])
if sys.argv[2:]:
    start = time.perf_counter()
    nights(sys.argv[1])
    print(time.perf_counter() - start)
"""


def seconds(work):
    """The best of three, each in an empty folder."""
    times = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            work(Path(folder, "nights.csv"))
            times.append(time.perf_counter() - start)
    return min(times)


def row(python, file):
    def run(*command):
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    command = seconds(lambda output: run(sys.executable, "-m", "nightproof", "detect", file, "--output", output))
    script = seconds(lambda _: run(python, "-c", PEER, file))
    call, their_call = (
        seconds(lambda output: nightproof.detect(file, output)),
        float(run(python, "-c", PEER, file, "2")),
    )
    return f"| {Path(file).name} | {command:.2f} s | {script:.2f} s | {call:.3f} s | {their_call:.3f} s |"


if __name__ == "__main__":
    print("| File | Command | pyActigraphy's script | Call | pyActigraphy's call |\n|---|--:|--:|--:|--:|")
    for path in sys.argv[2:]:
        print(row(sys.argv[1], path))
