"""Time a study of six stagers on 80 simulated people, beside YASA making the same tables and Bland-Altman plots.

Run it with the Python of an environment that has YASA, which need not have Nightproof, as its argument.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

MODELS = [f"model_{number}" for number in range(6)]
PEOPLE, EPOCHS = 80, 960
YASA = """
import sys, warnings, pandas, yasa
from matplotlib import pyplot
warnings.simplefilter("ignore")
people = [rows for _, rows in pandas.read_csv("epochs.csv").groupby("id")]
def hypnograms(column):
    return [yasa.Hypnogram(rows[column].tolist(), n_stages=5, scorer=column) for rows in people]
reference = hypnograms("psg")
for model in sys.argv[1:]:
    epochs = yasa.EpochByEpochAgreement(reference, hypnograms(model))
    epochs.get_agreement(), epochs.get_agreement_bystage(), epochs.get_confusion_matrix(agg_func="sum")
    measures = epochs.get_sleep_stats()[["TST", "SE", "SOL", "WASO", "N1", "N2", "N3", "REM"]]
    agreement = yasa.SleepStatsAgreement(measures.loc["psg"], measures.loc[model])
    agreement.summary(ci_method="param")
    agreement.plot_blandaltman(ci_method="param")
    pyplot.savefig(f"{model}.svg")
"""


def write_epochs(path):
    random, names = np.random.default_rng(0), np.array(["W", "N1", "N2", "N3", "REM"])
    size = PEOPLE * EPOCHS
    psg = np.repeat(random.choice(names, size // 8, p=[0.15, 0.07, 0.43, 0.15, 0.2]), 8)
    columns = {"id": np.repeat([f"p{n:02}" for n in range(PEOPLE)], EPOCHS), "epoch": np.arange(size) % EPOCHS}
    for number, model in enumerate(MODELS):
        columns[model] = np.where(random.random(size) < 0.85 - 0.03 * number, psg, random.choice(names, size))
    pyarrow.csv.write_csv(pa.table(columns | {"psg": psg}), path)


def seconds(command, folder):
    shutil.rmtree(folder / "study", ignore_errors=True)
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main(python):
    ours = [sys.executable, "-m", "nightproof", "run", "epochs.csv", "--labels=psg", "--trained-on=none"]
    ours += ["--output=study", *(f"--predictions={model}" for model in MODELS)]
    with tempfile.TemporaryDirectory() as name:
        write_epochs(Path(name, "epochs.csv"))
        own = min(seconds(ours, Path(name)) for _ in range(2))
        peer = min(seconds([Path(python).absolute(), "-c", YASA, *MODELS], Path(name)) for _ in range(2))
    print("| Work | Nightproof | YASA | Times as fast |\n|---|--:|--:|--:|")
    print(f"| Six stagers on {PEOPLE} people | {own:.2f} s | {peer:.2f} s | {peer / own:.1f} |")


if __name__ == "__main__":
    main(sys.argv[1])
