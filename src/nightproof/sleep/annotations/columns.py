"""Which columns of a diary hold its onsets, wakeups and dates, by the many names that labs give them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from nightproof.errors import InputError, quoted, some
from nightproof.files.names import simplified
from nightproof.files.tables import Table

DIARY_ROLES = {
    "onset": [
        "onset",
        "sleeponset_ts",
        "onset_ts",
        "sleep_onset",
        "onset_time",
        "sleep_start",
        "fell_asleep",
        "bedtime",
    ],
    "wakeup": ["wakeup", "wakeup_ts", "wakeup_time", "wake", "wake_time", "sleep_end", "sleep_offset", "woke_up"],
    "date": ["date", "calendar_date", "night_of", "night_date", "sleep_date", "bed_date", "morning_of", "morning"],
    "onset date": ["onset_date", "sleep_onset_date"],
    "wakeup date": ["wakeup_date", "wake_date"],
}
"""The names by which a header is known. The patterns below then decide."""
NAME_IT = "Rename the one that is, or name it with {flags}."
PERIOD_ROLES = (*DIARY_ROLES, "latency", "kind", "is nap", "is night")

# For each role, the names that mean it, from the most exact to the least. Two that are equally exact need a question.
# GGIR has times of day in its _ts columns, and decimal hours under the plain names.
_PATTERNS = {
    "id": (
        r"\b(study|participant|subject|patient) (id|code|number|no)\b",
        r"^(subj|part|pt|ppt|sub) ?id$|^external (data )?reference$|participante?$|"
        r"^(sujet|sujeto|teilnehmer|deelnemer|proefpersoon|vp)\b",
    ),
    "onset": (
        r"^(sleep)? ?onset ts$",
        r"onset|(fell|fall|falling) asleep|^(time )?asleep( at| time)?$|"
        r"sleep (start|begin)|start of sleep|einge?schlaf|endorm|se durmió|in slaap",
        r"lights? (out|off)|tr(y|ied|ying)\b.*\bsleep|(go|went) to sleep|eyes closed|licht (aus|uit)|try ?sleep",
        r"bed ?time(?! end)|(in|into|to) ?bed|^bed$|zu bett|^sleep time$|coucher|acostó|naar bed",
        r"^(start|begin|from)( time| ?date ?time| timestamp| at| utc| local)*$",
    ),
    "wakeup": (
        r"^wake ?up ts$",
        r"final (a?wak|wok)|last (a?wak|wok)",
        r"wake|woke|waking|^(time )?awake( at| time)?$|"
        r"sleep (end|offset|stop)|end of sleep|^offset( time)?$|auf(ge)?wach|réveil|despertó|wakker",
        r"lights? on|out ?(of )?bed|(get|got|getting) up|\b(rise|arise|rising)\b|bedtime end|"
        r"auf(ge)?st[ae]|\blever|levantó|opgestaan",
        r"^(end|stop|to|until)( time| ?date ?time| timestamp| at| utc| local)*$",
    ),
    "date": (
        r"^(calendar )?date$",
        r"(night|evening|morning) of|^morning$|\bdate\b|datum|nacht (vom|zum)|nuit du|fecha|diarydate",
        r"^day$",
    ),
    "onset date": (r"(onset|asleep|sleep start) date|date\b.*\b(onset|asleep)|^start date$",),
    "wakeup date": (r"(wake|woke|wake ?up|sleep end) date|date\b.*\b(wake|woke)|^end date$",),
    "latency": (r"latency|\bsol\b|(how long|minutes|time|mins?)\b.*\bto (fall a)?sleep|einschlafdauer|latenz",),
    "kind": (r"^((event|sleep|period|episode|interval|entry) )?(type|kind)$|^(event|period|episode)$",),
    "is nap": (r"^is nap$",),
    "is night": (r"^(is )?main sleep$",),
}
_NOT_A_TIME = re.compile(
    r"latency|duration|how (long|many)|minutes|\bmins?\b|hours|\bhrs\b|\bnumber\b|\bn\b|\bnum\b|count|times\b|total|"
    r"after|quality|feel|mood|\bnap|wear|\bdate\b(?! ?time)|guider|error|dauer|anzahl|wakenings|early|earlier|alarm|"
    r"\bstep\b|\bam pm$|siest|nombre"
)
_NOT_THE_DATE = re.compile(r"birth|dob|consent|enrol|visit|entered|entry|recorded|^(start|end) date$")
NOT_A_NIGHT = re.compile(r"naps?|(non|no|not) ?(wear|worn)( log)?|off ?wrist|(watch|device) (off|remov\w+)")
_TIME_OR_AMOUNT = re.compile(r"time (in bed|awake|asleep)|(awake|sleep) time")
_IN_BED = 2
"""From this rank on, an onset's column holds when someone went to bed or tried to sleep."""


def spaced(name: str) -> str:
    """A column's name as lower-case words, without any unit or hint in brackets.

    >>> spaced("SleepOnset_time (hh:mm)")
    'sleep onset time'
    """
    name = unicodedata.normalize("NFKC", name[:300])
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", re.sub(r"(?<=.)[(\[][^(\[]*[)\]]\s*$", "", name))
    return " ".join(re.findall(r"[^\W_]+", words.casefold()))


def rank_of(name: str, role: str) -> int | None:
    """How exactly a name means a role, from 0 for the most; None if it does not."""
    words = spaced(name)
    if role in ("onset", "wakeup") and (_NOT_A_TIME.search(words) or rank_of(name, "latency") is not None):
        return None
    if role == "onset" and rank_of(name, "wakeup") is not None:
        return None
    if role == "date" and (
        _NOT_THE_DATE.search(words) or any(rank_of(name, own) is not None for own in ("onset date", "wakeup date"))
    ):
        return None
    if role == "latency" and re.search(r"\brem\b|what time|\btr(y|ied)\b|\bwent\b", words):
        return None
    # A name in one letter case, such as LIGHTSOUT, does not show where its words part.
    patterns = (re.sub(r" (?!\?)", " ?", pattern) for pattern in _PATTERNS[role])
    return next((rank for rank, pattern in enumerate(patterns) if re.search(pattern, words)), None)


def candidates(header: Iterable[str], role: str) -> list[str]:
    """The columns that mean a role most exactly."""
    ranks = {name: rank for name in header if (rank := rank_of(name, role)) is not None}
    return [name for name, rank in ranks.items() if rank == min(ranks.values())]


def find_diary_columns(table: Table, given: Mapping[str, str]) -> None:
    """Give a table its column for each of the `PERIOD_ROLES`: the one `given`, or the only one that fits."""
    for role in PERIOD_ROLES:
        table.matches.pop(role, None)
    use_named_columns(table, given)
    free = [name for name in table.header if name not in given.values() and not _is_an_amount(table, name)]
    own_dates: dict[str, str] = {}
    for role in (*PERIOD_ROLES, *(() if "id" in table else ("id",))):
        is_needless = (role == "latency" and not is_bedtime(table)) or (role == "date" and "onset date" in own_dates)
        found = [] if role in given or is_needless else candidates(free, role)
        if len(found) > 1 and (
            role in ("id", "onset", "wakeup", "latency") or (role == "date" and _needs_a_date(table))
        ):
            raise InputError(
                f"{table.where}: each of {some(found)} could be the {role}. Choose with --column {role}=NAME."
            )
        if found:
            table.matches[role] = found[:1]
        if role in ("onset", "wakeup") and role in table and (date := _date_of(table, table.matches[role][0])):
            own_dates[f"{role} date"] = date
    table.matches |= {role: [name] for role, name in own_dates.items()}
    for name in free if "date" in table else ():
        if (rank_of(name, "onset") or 0) >= _IN_BED and _date_of(table, name) == table.matches["date"][0]:
            table.matches["bedtime on the date"] = [name]
    if "kind" not in table and "kind" not in given and (kinds := [name for name in free if _holds_kinds(table, name)]):
        table.matches["kind"] = kinds[:1]
    for role in ("onset", "wakeup"):
        # A survey's own start date is not that of the sleep which it asks about.
        named = [spaced(table.matches.get(each, [""])[0]).partition(" ")[0] for each in (role, f"{role} date")]
        if named[1] in ("start", "end") and named[0] != named[1]:
            del table.matches[f"{role} date"]


def use_named_columns(table: Table, given: Mapping[str, str]) -> None:
    """Apply `--column ROLE=NAME`. An empty name says that no column has that role."""
    for role, wanted in given.items():
        alike = [name for name in table.header if simplified(name) == simplified(wanted) != ""]
        if not wanted:
            table.matches.pop(role, None)
        elif wanted in table.header or len(alike) == 1:
            table.matches[role] = [wanted] if wanted in table.header else alike
        else:
            raise InputError(
                f"{table.where}: there is no column {quoted(wanted)}; its columns are {some(table.header, 20)}."
            )


def bedtime_columns(table: Table) -> dict[str, str]:
    """The columns by which a night begins when someone tried to sleep or went to bed, if a diary says that."""
    names = [name for name in table.header if (rank_of(name, "onset") or 0) >= _IN_BED]
    found = candidates((name for name in names if not _is_an_amount(table, name)), "onset")
    is_in_bed = len(found) == 1 and not spaced(found[0]).startswith(("start", "begin", "from", "sleep"))
    return {"onset": found[0], "latency": ""} if is_in_bed else {}


def is_bedtime(table: Table) -> bool:
    """Whether the onset's column says when someone went to bed, so that any latency comes on top of it."""
    return "onset" in table and (rank_of(table.matches["onset"][0], "onset") or 0) >= _IN_BED


def _date_of(table: Table, time: str) -> str | None:
    """The column that is named as this one is, but for its date: `Bed date` beside `Bed time`."""
    wanted = spaced(time).replace(" ", "").removesuffix("time") + "date"
    return next((name for name in table.header if spaced(name).replace(" ", "") == wanted), None)


def _holds_kinds(table: Table, name: str) -> bool:
    """Whether a column, whatever its name, tells sleep from naps or non-wear."""
    words = [spaced(text) for text in table.first_texts(name) if text]
    has_nights = any(re.fullmatch(r"((night|main) ?)?sleep|night", word) for word in words)
    return has_nights and any(NOT_A_NIGHT.fullmatch(word) for word in words)


def _is_an_amount(table: Table, name: str) -> bool:
    """Whether a column such as `Time in bed` says for how long, and not when."""
    texts = table.first_texts(name) if _TIME_OR_AMOUNT.fullmatch(spaced(name)) else []
    return any(texts) and all(re.fullmatch(r"\d*|NA", text) for text in texts)


def _needs_a_date(table: Table) -> bool:
    """Whether the onsets are times of day alone."""
    texts = table.first_texts(table.matches["onset"][0]) if "onset" in table else []
    return bool(texts) and not any(re.search(r"\d[-/.]\d+[-/.]\d", text) for text in texts)
