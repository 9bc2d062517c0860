from builders import write

from nightproof.protocol.grouping import read_grouping, read_subgroups


def test_a_row_with_only_a_note_moves_nobodys_subgroup(tmp_path):
    sexes = dict(zip("abcdef", "ffmmfm", strict=True))
    rows = ((f"{person}1.csv.gz", person, sex, "") for person, sex in sexes.items())
    path = write(tmp_path / "groups.csv", "file,person,sex,note", ",,,first wave", *rows)
    groups = read_grouping(path, [f"{person}1" for person in sexes]).groups
    assert read_subgroups(path, groups) == {"sex": sexes}
