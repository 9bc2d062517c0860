import nightproof


def test_six_groups_are_enough_for_a_verdict_and_five_are_not(tmp_path):
    summary = nightproof.split(manifest=[f"t{n}" for n in range(36)], output=tmp_path / "frozen")
    assert [summary.partitions[name].groups for name in ("validation", "test")] == [5, 6]
    assert summary.notes == ("The validation partition has 5 groups to score; any verdict needs 6.",)
