import json
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builders import write

from nightproof import InputError
from nightproof.files.tables import open_table

ROLES = {"id": ("series_id", "subject", "id"), "value": ("value",)}
CLEAN = "series_id,value\n007,1.5\nZoë,\n7,-2\n"
TEXTS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": "series_id;value\n007;1,5\nZoë;NA\n7;-2\n",
    "sep line": "sep=;\nseries_id;value\n007;1,5\nZoë;\n7;−2\n",
    "title": 'Our "study, wave 2\nExported by, id\n\n' + CLEAN,
    "headers": " Value (g) ,note,Subject \n1.5,x,007\nn/a,y,Zoë\n-2.0,z,7\n",
    "row ids": "id,series_id,value\n1,007,1.5\n2,Zoë,\n3,7,-2\n",
    "empty rows": "\nseries_id,value\n\n007,1.5\n,\n   \nZoë,\n7,-2\n,,,\n\n",
    "ragged": "series_id,value\n007,1.5,\nZoë\n7,-2,,\n",
    "quoted": '"series_id","value","note"\n"007","1,5","two\nlines"\n"Zoë","",""\n"7","-2e0",""\n',
    "spaces": "series_id, value\n 007 , 1.5\nZoe\u0308, \n7, -2\n",
    "fenced": f"```csv\n{CLEAN}```\n",
}


def read(path):
    rows = open_table(path, ROLES).read()
    return rows.strings("id"), np.nan_to_num(rows.numbers("value"), nan=99).tolist()


EXPECTED = (["007", "Zoë", "7"], [1.5, 99, -2])


@pytest.mark.parametrize("name", TEXTS)
def test_text_as_people_save_it_reads_as_a_clean_file(tmp_path, name):
    (tmp_path / "t.csv").write_bytes(TEXTS[name].encode())
    assert read(tmp_path / "t.csv") == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("padding", [0, 20_000])
def test_usual_encodings_read_alike(tmp_path, encoding, padding):
    (tmp_path / "t.csv").write_bytes(CLEAN.replace("007,1.5\n", "007,1.5\n" + "\n" * padding).encode(encoding))
    assert read(tmp_path / "t.csv") == EXPECTED


def test_every_format_reads_alike(tmp_path):
    records = [{"series_id": "007", "value": 1.5}, {"series_id": "Zoë", "value": None}, {"series_id": "7", "value": -2}]
    write(tmp_path / "t.jsonl", *map(json.dumps, records))
    write(tmp_path / "t.json", json.dumps(records, indent=1))
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "t.parquet", row_group_size=2)
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (["A title"], [], ["Subject", "Value"], ["007", 1.5], ["Zoë"], [], [7, "-2"]):
        sheet.append(row)
    book.save(tmp_path / "t.XLSX")
    assert [read(path) for path in tmp_path.iterdir()] == [EXPECTED] * 4


def test_a_refusal_names_the_row_that_a_user_sees(tmp_path):
    path = write(tmp_path / "t.csv", "Title", "", "id,value", "a,1", "", "b", "c,about 3")
    with pytest.raises(InputError, match=r't\.csv, row 7: value "about 3" is not a number'):
        read(path)


@pytest.mark.parametrize(
    ("cells", "whole", "numbers"),
    [
        (["4992.0", "01", "1e3"], True, [4992, 1, 1000]),
        (["4,992", "12", "1,000,000"], True, [4992, 12, 1_000_000]),
        (["4.992", "12"], True, [4992, 12]),
        (["4\xa0992", "12"], True, [4992, 12]),
        (["4992,0", "12,0"], True, [4992, 12]),
        (["0,125", "1,250"], False, [0.125, 1.25]),
        (["1.250"], False, [1.25]),
        (["85%", "TRUE", "false"], False, [0.85, 1, 0]),
    ],
)
def test_numbers_as_people_spell_them(tmp_path, cells, whole, numbers):
    rows = open_table(write(tmp_path / "t.csv", "id;value", *(f"a;{cell}" for cell in cells)), ROLES).read()
    assert rows.numbers("value", whole=whole).tolist() == numbers


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", b"id,value\n", "no rows"),
        ("t.csv", b'id,value\na,"1,250"\n', "decimal comma or thousands"),
        ("t.csv", b"id,value\na,1,5\n", "row 2: the header has 2 columns"),
        ("t.csv", b'id,value\n"a,1\nb,2\n', "Close each quote"),
        ("t.csv", b'id,value,note\na,1,"open\nb,2,x\nc,3,y\n', "Close each quote"),
        ("t.csv", b"id,value\na,1\nb", "cut short"),
        ("t.csv", b"id,value,value\na,1,2\n", "two columns"),
        ("t.csv", b"\xd0\xcf\x11\xe0", "not a whole workbook without a password"),
        ("t.parquet", b"PAR1 cut short", "not a whole Parquet"),
        ("t.xlsx", b"id,value\n", "damaged or cut short"),
        ("t.jsonl", b'{"id": "a"}\n[1]\n', "row 2: a row must be a JSON object"),
        ("t.jsonl", b'{"id": "a"}\n{"id":', "line 2: this is not valid JSON"),
        ("t.json", b'[{"id": "a", "value": 1}, {"id"', "not valid JSON"),
        pytest.param(
            "t.jsonl", b'{"id": "a", "value": ' + b"[" * 900 + b"]" * 900 + b"}", "not a number|nested", id="deep"
        ),
    ],
)
def test_broken_tables_are_refused_by_name(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=rf"{name}.*({message})"):
        read(tmp_path / name)


def test_a_workbook_that_expands_without_bound_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(20 << 20))
    with pytest.raises(InputError, match="the limit is"):
        read(tmp_path / "t.xlsx")


def test_two_sheets_that_both_fit_are_refused(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Wave 2")):
        sheet.append(["id", "value"])
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match='"Wave 2" each hold'):
        read(tmp_path / "t.xlsx")
