"""Whole device files, simulated from the makers' descriptions or real, sound or damaged."""

import io
import struct
import subprocess
import sys
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import reduce
from operator import xor

import actfast
import numpy as np
import pytest

from nightproof.errors import InputError
from nightproof.sleep.devices import SUFFIXES, actigraph_log, read_device
from nightproof.sleep.devices.actigraph import read_actigraph

START, DAY = 1_709_553_600, 86_400  # 2024-03-04T12:00:00
INFO = "Serial Number: MOS2\r\nSample Rate: 30\r\nTimeZone: -03:30:00\r\nAcceleration Scale: 256.0\r\n"
TILTED = (-192, 0, -256)  # In counts of 1/256 g: 1.25 g long, at -53.13 degrees.
NAN = float("nan")


def record(kind, second, payload):
    body = struct.pack("<BBIH", 0x1E, kind, START + second, len(payload)) + payload
    return body + bytes([reduce(xor, body) ^ 0xFF])


def twelve_bits(*values):
    return "".join(f"{value & 0xFFF:03X}" for value in values)


def activity(seconds, xyz=TILTED, kind=0):
    x, y, z = xyz
    payload = bytes.fromhex(twelve_bits(y, x, z) * 30) if kind == 0 else struct.pack("<3h", x, y, z) * 30
    return b"".join(record(kind, second, payload) for second in seconds)


def idle(second):
    return record(3, second, b"\x08")


def wake(second):
    return record(3, second, b"\x09")


def battery(second):
    return record(2, second, b"\0\x10")


def archive(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return buffer.getvalue()


def gt3x(log, info=INFO):
    return archive({"info.txt": info, "log.bin": log})


def packed_time(second):
    t = datetime.fromtimestamp(START + second, UTC)
    return (t.year - 2000) << 26 | t.month << 22 | t.day << 17 | t.hour << 12 | t.minute << 6 | t.second


def cwa(seconds=range(20), *, stop=20, zone=-1, early=0, axes=3):
    """Sectors of 50 readings at 50 Hz. Every other one begins `early` readings before its second."""
    data = struct.pack("<2s15xI15xB5xh", b"MD", packed_time(stop) if stop else 2**32 - 1, 0x49, zone).ljust(1024)
    for second in seconds:
        shift = early * (second % 2)
        head = struct.pack("<2sH10xI6xBBhH", b"AX", 508, packed_time(second), 0x49, 16 * axes + 2, shift, 50)
        body = (head + struct.pack("<3h", *TILTED) * 50).ljust(510, b"\0")
        data += body + struct.pack("<H", -sum(struct.unpack("<255H", body)) % 2**16)
    return data


def geneactiv(seconds=range(0, 20, 5), pages=4):
    """Pages of 300 readings at 60 Hz."""
    lines = ["Device Identity", "Configuration Info", "Time Zone:GMT +05:45", "Calibration Data"]
    lines += [f"{axis} {term}" for axis in "xyz" for term in ("gain:25600", "offset:0")]
    lines += ["Memory Status", f"Number of Pages:{pages}"] + [""] * 47
    for number, second in enumerate(seconds):
        time = datetime.fromtimestamp(START + second, UTC).strftime("%Y-%m-%d %H:%M:%S:000")
        lines += ["Recorded Data", "Device Unique Serial Code:1", f"Sequence Number:{number}", f"Page Time:{time}"]
        lines += ["Unassigned:", "Temperature:30.0", "Battery voltage:4.0", "Device Status:Recording"]
        lines += ["Measurement Frequency:60.0", twelve_bits(*TILTED, 0) * 300]
    return "\r\n".join([*lines, ""]).encode()


@pytest.fixture
def read(tmp_path):
    def read(suffix, content):
        (path := tmp_path / f"wrist{suffix}").write_bytes(content)
        return read_device(path)

    return read


SOUND = {
    "12-bit log": (".gt3x", gt3x(activity(range(20))), -12_600),
    "16-bit log": (".gt3x", gt3x(activity(range(20), kind=26)), -12_600),
    "padding and USB marks": (".gt3x", gt3x(bytes(30) + activity(range(20)) + record(0, 21, b"Z") + bytes(3)), -12_600),
    "decimal comma, no zone": (".GT3X", gt3x(activity(range(20)), "Sample Rate: 30\nAcceleration Scale: 256,0"), None),
    "scale by serial number": (".gt3x", gt3x(activity(range(20)), "Sample Rate: 30\nSerial Number: TAS1"), None),
    "cwa": (".cwa", cwa(), None),
    "cwa with a zone": (".cwa", cwa(zone=120), 7200),
    "cwa with overlapping sectors": (".cwa", cwa(early=3), None),
    "bin": (".bin", geneactiv(), 20_700),
    "bin with a blank last line": (".bin", geneactiv() + b"\r\n", 20_700),
}


@pytest.mark.parametrize(("suffix", "content", "offset"), SOUND.values(), ids=SOUND)
def test_each_format_gives_its_readings_on_the_wall_clock_with_the_offset_apart(read, suffix, content, offset):
    epochs = read(suffix, content)
    assert (epochs.start, epochs.offset) == (START, offset)
    np.testing.assert_allclose(
        [epochs.channels["anglez"], epochs.channels["enmo"]], [[-53.1301] * 4, [0.25] * 4], rtol=1e-5
    )
    assert [note[:32] for note in epochs.notes] == ["The recording was not calibrated"]


@pytest.mark.parametrize("chunk", [50, 2**19])
def test_a_log_decodes_to_its_counts_in_chunks_of_any_size(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(actigraph_log, "_CHUNK_BYTES", chunk)
    counts = np.random.default_rng(0).integers(-2048, 2048, (20, 3)).tolist()
    log = b"".join(activity([at], xyz, 26 * (at % 2)) + battery(at) for at, xyz in enumerate(counts))
    (path := tmp_path / "wrist.gt3x").write_bytes(gt3x(log))
    np.testing.assert_array_equal(read_actigraph(path).xyz[:, :].T, np.repeat(counts, 30, axis=0))


def test_an_old_gt3x_runs_from_its_start_date_at_341_counts_per_g(read):
    info = "Serial Number: NEO1\nSample Rate: 30\nStart Date: 638451504000000000"
    epochs = read(".gt3x", archive({"info.txt": info, "activity.bin": bytes.fromhex(twelve_bits(0, 0, -682) * 304)}))
    assert epochs.start == START
    np.testing.assert_allclose([epochs.channels["anglez"], epochs.channels["enmo"]], [[-90, -90], [1, 1]], rtol=1e-5)


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".gt3x", gt3x(activity([*range(5), *range(15, 20)]))),
        (".cwa", cwa([*range(5), *range(15, 20)])),
        (".bin", geneactiv([0, 15], pages=2)),
    ],
    ids=SUFFIXES,
)
def test_a_gap_is_missing_and_shifts_nothing(read, suffix, content):
    np.testing.assert_allclose(read(suffix, content).channels["enmo"], [0.25, NAN, NAN, 0.25])


IDLE = {
    "until it wakes": (idle(5) + wake(15) + activity(range(15, 20)), [0, 0, 0.25]),
    "for part of a sample": (idle(5) + wake(13) + activity(range(13, 15)), [0, 0.1]),
    "twice over": (idle(5) + wake(9) + idle(10) + wake(15) + activity([15]), [0, 0, 0.25]),
    "until readings resume": (idle(5) + activity([15]), [0, 0, 0.25]),
    "until the log ends": (idle(5) + battery(60), [0] * 11),
    "not after it wakes": (idle(5) + wake(10) + activity([20]), [0, NAN, NAN, 0.25]),
    "not once the battery is dead": (idle(5) + battery(60) + activity([600]), [0] * 11 + [NAN] * 108 + [0.25]),
    "not in an unknown posture": (idle(15) + wake(20) + activity([20]), [NAN] * 3 + [0.25]),
}


@pytest.mark.parametrize(("log", "enmo"), IDLE.values(), ids=IDLE)
def test_idle_sleep_holds_the_last_angle(read, log, enmo):
    epochs = read(".gt3x", gt3x(activity(range(5)) + log))
    np.testing.assert_allclose(epochs.channels["enmo"][1:], enmo, rtol=1e-5)
    np.testing.assert_allclose(epochs.channels["anglez"][1:], np.where(np.isnan(enmo), NAN, -53.1301), rtol=1e-5)
    assert ("idle sleep" in epochs.notes[-1]) == (0 in enmo)


def test_repeated_and_damaged_records_are_left_out_and_counted(read):
    flipped = activity([5], (0, 0, 2000))[:-2] + b"\0\0"
    epochs = read(".gt3x", gt3x(activity(range(5)) + activity([4], (0, 0, 2000)) + flipped + activity(range(6, 10))))
    np.testing.assert_allclose(epochs.channels["enmo"], [0.25, 0.25])
    assert epochs.notes[0] == "Left out 2 damaged or repeated records."


def test_damaged_sectors_are_missing_and_counted(read):
    epochs = read(".cwa", cwa()[: 7 * 512] + bytes(5 * 512) + cwa()[12 * 512 :])
    np.testing.assert_allclose(epochs.channels["enmo"], [0.25, NAN, 0.25, 0.25])
    assert epochs.notes[0] == "Damaged sectors were left out: 5 of 20."


def test_a_cwa_cut_between_sectors_is_noted_against_its_planned_stop(read):
    note = read(".cwa", cwa()[: 12 * 512]).notes[0]
    assert "end at 2024-03-04T12:00:09, but the device was set to stop at 2024-03-04T12:00:20" in note


def test_a_cwa_without_a_planned_stop_says_that_a_cut_would_not_show(read):
    assert "end at 2024-03-04T12:00:19. The device had no stop time" in read(".cwa", cwa(stop=None)).notes[0]


LOG = activity(range(20))
REFUSED = {
    **{f"empty {suffix}": (suffix, b"", "is empty") for suffix in SUFFIXES},
    "table as gt3x": (".gt3x", b"a,b\n1,2\n", "not an ActiGraph file"),
    "gt3x as cwa": (".cwa", gt3x(LOG), "not an Axivity file"),
    "cwa as bin": (".bin", cwa(), "not a GENEActiv file"),
    "unknown suffix": (".wav", b"RIFF", "not a device file"),
    "another zip": (".gt3x", archive({"a.txt": "a"}), "without info.txt"),
    "cut zip": (".gt3x", gt3x(LOG)[:-30], "damaged or cut short"),
    "changed zip": (".gt3x", archive({"info.txt": INFO, "log.bin": LOG}, 0).replace(b"MOS2", b"MOS3"), "damaged"),
    "cut log": (".gt3x", gt3x(LOG[:-10]), "part of the way through a record"),
    "stray bytes in a log": (".gt3x", gt3x(b"?" + LOG), "belong to no record"),
    "log without readings": (".gt3x", gt3x(battery(0)), "no raw acceleration"),
    "log at another rate": (".gt3x", gt3x(LOG, INFO.replace("Rate: 30", "Rate: 60")), "no raw acceleration"),
    "rate of zero": (".gt3x", gt3x(LOG, INFO.replace("Rate: 30", "Rate: 0")), "Sample Rate .* from 10 to 1024"),
    "no factory calibration": (
        ".gt3x",
        archive({"info.txt": INFO, "log.bin": LOG, "calibration.json": '{"isCalibrated": false}'}),
        "without their factory calibration",
    ),
    "bzip2": (".gt3x", archive({"info.txt": INFO}, zipfile.ZIP_BZIP2), "neither Deflate nor Zstandard"),
    "gt3x going back": (".gt3x", gt3x(LOG + activity([10])), "goes back from 2024-03-04T12:00:19 to .*12:00:10"),
    "gt3x too long": (".gt3x", gt3x(LOG + activity([732 * DAY])), "limit of a recording is 732 days"),
    "gt3x idle too long": (".gt3x", gt3x(LOG + idle(20) + wake(9000 * DAY)), "limit of a recording is 732 days"),
    "gt3x in 1970": (".gt3x", gt3x(activity([-START])), "outside the years"),
    "old gt3x in year 1": (
        ".gt3x",
        archive({"info.txt": INFO + "Start Date: 0", "activity.bin": bytes(900)}),
        "0001-01-01.* outside the years",
    ),
    "cut cwa header": (".cwa", cwa()[:512], "is truncated"),
    "cut cwa sector": (".cwa", cwa()[:-1], "is truncated"),
    "cwa without sectors": (".cwa", cwa([]), "no raw acceleration"),
    "cwa of one axis": (".cwa", cwa(axes=1), "cannot be decoded"),
    "cwa going back": (".cwa", cwa([10, 11, 0]), "goes back"),
    "cwa too long": (".cwa", cwa([0, 9000 * DAY]), "limit of a recording"),
    "cut bin header": (".bin", geneactiv()[:100], "header is truncated"),
    "cut bin page": (".bin", geneactiv()[:-14], "truncated or damaged at page 4"),
    "bin cut between pages": (".bin", geneactiv([0, 5]), "promises 4 pages, and it holds 2"),
    "bin promising too much": (".bin", geneactiv(pages=10**14), "promises 100,000,000,000,000 pages"),
    "bin without pages": (".bin", geneactiv([], pages=0), "no raw acceleration"),
    "bin with bad digits": (".bin", geneactiv()[:-3] + b"x\r\n", "900 of its 1,200 readings decode"),
    "bin with a gain of zero": (".bin", geneactiv().replace(b"gain:25600", b"gain:0"), "factory calibration"),
    "bin at 1 MHz": (".bin", geneactiv().replace(b":60.0", b":1000000"), "outside 5 to 3200 Hz"),
    "bin going back": (".bin", geneactiv([0, 5, 0, 5]), "goes back"),
    "bin centuries on": (".bin", geneactiv([0, 5, 10, 73_000 * DAY]), "outside the years"),
    "bin beyond 64 bits of time": (".bin", geneactiv([0, 5, 10, 900_000 * DAY]), "readings decode"),
    "bin that makes actfast panic": (".bin", geneactiv().replace(b"Temperature:30.0", b"Temperature"), "decoded"),
}


@pytest.mark.parametrize(("suffix", "content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_faulty_file_is_refused_by_name(read, suffix, content, message):
    with pytest.raises(InputError, match=rf"wrist\{suffix}: .*{message}"):
        read(suffix, content)


@pytest.mark.parametrize("name", ["info.txt", "log.bin"])
def test_a_zip_that_expands_without_bound_is_refused_in_little_memory(read, name):
    bomb = archive({"info.txt": INFO, name: bytes(2**24)})
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="expands to 16,777,216 bytes; the limit"):
            read(".gt3x", bomb)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


def test_a_missing_file_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"gone\.cwa: cannot be read"):
        read_device(tmp_path / "gone.cwa")


def test_without_actfast_the_refusal_gives_the_install_command(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "actfast", None)
    with pytest.raises(InputError, match=r'pip install "\.\[devices\]"'):
        read(".cwa", cwa())


def test_an_interrupt_is_not_taken_for_a_panic(read, monkeypatch):
    def interrupted(path, lenient):
        raise KeyboardInterrupt

    monkeypatch.setattr(actfast, "read", interrupted)
    with pytest.raises(KeyboardInterrupt):
        read(".cwa", cwa())


def test_threads_read_what_one_thread_reads(read):
    files = [(suffix, content) for suffix, content, _ in (SOUND["12-bit log"], SOUND["cwa"], SOUND["bin"])]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda file: read(*file).channels["anglez"].tolist(), files))
    assert together == [read(*file).channels["anglez"].tolist() for file in files]


def test_importing_the_package_loads_neither_actfast_nor_scipy():
    code = "import sys, nightproof.sleep.devices; sys.exit(bool({'actfast', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


# Computed by ActiGraph's own reader, pygt3x 0.7.1, which rounds an old file's readings to 0.001 g.
@pytest.mark.parametrize(
    ("name", "first", "seconds", "idle_seconds", "mean"),
    [
        ("pygt3x_small.gt3x", 1_557_142_718, 27_009, 21_918, (-0.31643, 0.31966, 0.25389)),
        ("pygt3x_neo.gt3x", 1_640_001_300, 600, 0, (-0.06401, 0.06239, -0.67725)),
        ("wristpy_idle_sleep_mode.gt3x", 1_732_615_260, 129, 24, (-0.19832, 0.01939, -0.55870)),
    ],
)
def test_real_gt3x_files_decode_as_actigraphs_reader_has_them(shared, name, first, seconds, idle_seconds, mean):
    raw = read_actigraph(shared / "devices" / name)
    assert (raw.times[0] // 10**9, len(raw.times), np.diff(raw.idle[:, :2]).sum()) == (first, seconds, idle_seconds)
    np.testing.assert_allclose(raw.xyz[:, :].mean(axis=1) * raw.unit, mean, atol=5e-4)
    assert np.isfinite(read_device(shared / "devices" / name).channels["anglez"]).all()
