"""The stored form of a `trees` model: the part of LightGBM's text that prediction needs, and its strict check.

LightGBM's parser trusts its input: a wrong child or feature index makes it crash or loop. So only text that matches
this one layout, byte for byte, and whose trees are really trees, is ever passed to it.
"""

import re
from collections.abc import Sequence
from itertools import product

from nightproof.errors import InputError
from nightproof.sleep.detectors.tree_features import feature_names
from nightproof.sleep.reading import MOST_CHANNELS

MAX_BYTES = 4_000_000

_FOOTER = "\n\nend of trees\n"

_INDEX = "(?:0|[1-9][0-9]{0,3})"
_CHILD = "-?[1-9][0-9]{0,3}"
# With two digits of exponent, every number is finite, and so is any sum of leaves.
_NUMBER = r"-?[0-9]{1,20}(?:\.[0-9]{1,24})?(?:e[-+][0-9]{2})?"
_FIELDS = {
    "Tree": _INDEX,
    "num_leaves": _INDEX,
    "num_cat": "0",
    "split_feature": _INDEX,
    "threshold": _NUMBER,
    "decision_type": "2",  # A numerical split, without a branch for missing values.
    "left_child": _CHILD,
    "right_child": _CHILD,
    "leaf_value": _NUMBER,
}
_PER_SPLIT = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
_TREE = re.compile("\n".join(f"{key}=(?P<{key}>(?:{item}(?: {item})*+)?)" for key, item in _FIELDS.items()))


def header_for(names: Sequence[str]) -> str:
    """How a model of some features begins. `feature_infos` would hold their ranges, which prediction does not read."""
    return f"""tree
version=v4
num_class=1
num_tree_per_iteration=1
label_index=0
max_feature_idx={len(names) - 1}
objective=binary sigmoid:1
feature_names={" ".join(names)}
feature_infos={" ".join(["none"] * len(names))}

"""


def trimmed(text: str, names: Sequence[str]) -> bytes:
    """Keep only the trees of LightGBM's own output. The rest names threads and settings that vary by version."""
    lines = [line for line in text.splitlines() if line.partition("=")[0] in _FIELDS]
    return (header_for(names) + "\n".join(lines).replace("\nTree=", "\n\nTree=") + _FOOTER).encode()


def check_model(model: bytes) -> None:
    """Refuse anything but what `trimmed` can give."""
    if len(model) > MAX_BYTES:
        raise _refusal(f"it has {len(model):,} bytes, and at most {MAX_BYTES:,} are allowed")
    text = model.decode("latin-1")
    recipes = (
        feature_names(has_angles=has_angles, further_channels=count)
        for count, has_angles in product(range(MOST_CHANNELS + 1), (True, False))
    )
    if not (names := next((names for names in recipes if text.startswith(header_for(names))), None)):
        raise _refusal("it does not begin as a model of this version's features does")
    if not text.endswith(_FOOTER):
        raise _refusal('it does not end with "end of trees"')
    for position, tree in enumerate(text[len(header_for(names)) : -len(_FOOTER)].split("\n\n")):
        if fault := _fault(tree, position, len(names)):
            raise _refusal(f"tree {position} {fault}")


def _fault(tree: str, position: int, features: int) -> str | None:
    match = _TREE.fullmatch(tree)
    if not match or match["Tree"] != str(position) or match["num_cat"] != "0":
        return "has a field that is missing, unknown or malformed"
    fields = {key: value.split() for key, value in match.groupdict().items()}
    leaves = len(fields["leaf_value"])
    if match["num_leaves"] != str(leaves) or any(len(fields[key]) != leaves - 1 for key in _PER_SPLIT):
        return "has lists that do not fit its number of leaves"
    if any(int(feature) >= features for feature in fields["split_feature"]):
        return "splits on a feature that does not exist"
    if leaves > 1 and not _is_tree([int(child) for child in fields["left_child"] + fields["right_child"]]):
        return "has branches that do not form a tree"
    return None


def _is_tree(children: list[int]) -> bool:
    """Whether all but the root have one parent, which comes earlier. Left children are first; leaf i is -1 - i."""
    splits = len(children) // 2
    once_each = sorted(children) == [*range(-splits - 1, 0), *range(1, splits)]
    return once_each and all(child < 0 or child > place % splits for place, child in enumerate(children))


def _refusal(fault: str) -> InputError:
    return InputError(f"The trees model cannot be read: {fault}. Get an intact copy, or train it again.")
