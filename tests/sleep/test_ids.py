import pytest

from nightproof import InputError
from nightproof.sleep.ids import check_names, unmatched

RECORDED = ["144", "007", "7", "123456e78901"]


@pytest.mark.parametrize(
    "names", [["../x"], ["<script>"], ["=1+1"], ["a|b"], ["-a"], ["a\n"], [""], ["é"], ["P1", "p1"]]
)
def test_names_that_cannot_name_a_file_are_refused(names):
    with pytest.raises(InputError):
        check_names(names, "series id", "here")


def test_ids_are_text():
    check_names(RECORDED, "series id", "here")
    assert unmatched(["007", "123456e78901"], RECORDED, "diary") == []
    with pytest.raises(InputError, match=r'"144.00".* did you mean "144"'):
        unmatched(["144.00", "007"], RECORDED, "diary")


def test_a_stranger_is_ignored_only_when_it_can_be_no_misspelling():
    assert unmatched([*RECORDED, "999"], RECORDED, "diary") == ["999"]
    with pytest.raises(InputError, match='no recording for "145", and no row for "144"'):
        unmatched([*RECORDED[1:], "145"], RECORDED, "diary")
