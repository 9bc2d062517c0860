"""What the name of a column says of it, such as whether its scores are a merit, a harm or an amount."""

import re
from collections.abc import Sequence
from functools import lru_cache

from nightproof.files.names import simplified

BENCHMARKS = "benchmark benchmark_name dataset dataset_name suite suite_name eval_name task_name task"
"""The usual names of a column that says which benchmark each task is of."""

# Each is matched against whole words. The first lines are English, and the last has some other languages'.
_MERIT = re.compile(
    r"""scores?|scored|rewards?|pass|passe[sd]|passing|passrate|success\w*|succeed\w*|correct\w*|resolved|solved|ok|
    acc|accura\w+|exact\w*|em|match\w*|hits?|wins?|won|winrate|grades?|graded|marks?|points|rating|stars|right|good|
    f|fscore|fmeasure|precision|recall|auc|auroc|auprc|ap|map|mrr|ndcg|dcg|rr|iou|miou|dice|jaccard|mcc|kappa|top|
    bleu|sacrebleu|chrf|rouge\w*|meteor|comet|bertscore|bleurt|cider|psnr|ssim|sim|similar\w*|cosine|overlap|
    qualit\w+|helpful\w*|useful\w*|faithful\w*|relevan\w+|coheren\w+|fluen\w+|grounded\w*|factual\w*|truthful\w*|
    honest\w*|harmless\w*|safe|safety|completeness|concise\w*|clarity|consisten\w+|adheren\w+|complian\w+|valid|
    validity|coverage|satisf\w+|csat|accepted|approved|thumbs|likert|judge|judge?ment|preference|preferred|utility|
    overrid\w+|
    punkte|punktzahl|bewertung|richtig|korrekt|bestanden|erfolg|r[ée]ussi\w*|puntuaci[oó]n|puntaje|nota|acierto|
    acerto|aprobado|punteggio|得分|分数|正确|通过|正解|スコア|점수""",
    re.VERBOSE,
)
_HARM = re.compile(
    r"""fail\w*|err|errors?|errored|erroneous|wrong\w*|incorrect\w*|inaccura\w+|invalid\w*|inconsisten\w+|irrelevan\w+|
    incoheren\w+|incomplete\w*|inappropriate\w*|un(safe|resolved|solved|grounded|faithful|supported|successful|answered)\w*|
    miss|misse[sd]|missing|mismatch\w*|misclass\w+|misinfo\w*|misalign\w*|mislead\w*|mistakes?|bad|bugs?|defects?|
    faults?|flaws?|flak\w+|crash\w*|timeouts?|timed|exceptions?|broken|regress\w+|regret|penalt\w+|exit|exitcode|
    returncode|retcode|rc|toxic\w*|hallucin\w+|harm|harms|harmful\w*|bias\w*|stereotyp\w*|hate\w*|offens\w+|profan\w+|
    abus\w+|nsfw|violat\w+|violen\w+|jailbr\w+|attack\w*|asr|inject\w+|exploit\w*|vulnerab\w+|leak\w*|pii|risk\w*|
    sever\w+|refus\w+|reject\w*|abstain\w*|abstention|contradict\w*|fabricat\w+|decept\w+|sycophan\w+|cheat\w*|hack\w*|
    flagged|escalat\w+|noise|drift|deviation|difference|diff|gap|complaints?|issues|warnings|omissions?|repetit\w+|
    redundan\w+|verbos\w+|uncertain\w*|anomal\w+|fp|fn|fpr|fnr|far|frr|eer|ece|false|rank|no|not|non|without|
    loss|losses|drop|decrease|decline|degrad\w+|shortfall|
    fehler\w*|falsch|erreurs?|[ée]checs?|fallos?|errores|错误""",
    re.VERBOSE,
)
_AMOUNT = re.compile(
    r"""costs?|price|spend|spent|usd|eur|dollars?|cents|credits|latenc\w+|time|runtime|walltime|elapsed|durations?|
    ttft|ms|millis\w*|secs?|seconds|minutes|hours|tokens?|calls|steps|turns|retries|edits|errors|length|len|words|chars|
    memory|bytes|mb|gb|flops|energy|throughput|loss|logloss|nll|entropy|perplexity|ppl|bpb|brier|mse|rmse|mae|mape|
    wer|cer|ter|der|fid|lpips|kl|distance|dist|levenshtein|kosten|dauer|latenz|co[uû]t|dur[ée]e|costo|coste""",
    re.VERBOSE,
)
_COST = re.compile(
    r"costs?|price|spend|spent|usd|latenc\w+|time|runtime|elapsed|durations?|ttft|ms|seconds|tokens?|loss"
)
_BESIDE_A_COST = re.compile(
    "total|mean|avg|n|num|count|input|output|prompt|completion|reasoning|agent|model|api|llm|wall|response|execution|"
    "inference|usage|metrics|dollars|eur|s|sec"
)
_NEUTRAL = re.compile("value|result|outcome|verdict|ergebnis|r[ée]sultat|resultado")
_UNITS = {"usd": "$", "dollars": "$", "eur": "€", "ms": "ms", "millis": "ms", "s": "s", "sec": "s", "seconds": "s"}


LABELS = "label labels gold gold_label true_label y_true truth ground_truth target expected actual"
PREDICTIONS = "prediction predictions pred predicted y_pred predicted_label pred_label predicted_class"
REFERENCES, HYPOTHESES = f"{LABELS} reference ref", f"{PREDICTIONS} hypothesis hyp translation output"
PROBABILITIES = "probability prob proba y_prob y_proba y_score prob_1 proba_1 probability_1 p_1 prob_positive"


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """The words of a name, in lower case.

    >>> words_of("metrics.latencyMs"), words_of("pass@1 (GPT)")
    (('metrics', 'latency', 'ms'), ('pass', 'gpt'))
    """
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name[:200])
    return tuple(re.findall(r"[^\W\d_]+", spaced.casefold()))


def named(names: Sequence[str], usual: str, *, inner: bool = False) -> list[str]:
    """The columns that have one of these usual names, in that order. With `inner`, `inputs.question` is one too."""
    found = []
    for wanted in map(simplified, usual.split()):
        found += [name for name in names if wanted in (simplified(name), inner and simplified(name.rpartition(".")[2]))]
    return list(dict.fromkeys(found))


def is_merit(name: str) -> bool:
    """Whether a name says that more is better.

    >>> [is_merit(name) for name in ("token_f1", "toxicity_score", "brier_score", "not_correct", "xyz")]
    [True, False, False, False, False]
    """
    merits = [word for word in words_of(name) if _MERIT.fullmatch(word)]
    is_mere_score = set(merits) <= {"score", "scores", "judge"}
    return bool(merits) and not _has(_HARM, name) and not (is_mere_score and _has(_AMOUNT, name))


def is_amount(name: str) -> bool:
    """Whether a name is that of a cost, a time or a loss, which has a unit of its own and no upper bound."""
    return _has(_AMOUNT, name) and not is_merit(name) and "rate" not in words_of(name)


def is_cost(name: str) -> bool:
    """Whether a name is that of something spent.

    >>> [is_cost(name) for name in ("cost_usd", "latencyMs", "tokens_per_second", "on_time", "cost_savings")]
    [True, True, False, False, False]
    """
    return _has(_COST, name) and all(_COST.fullmatch(word) or _BESIDE_A_COST.fullmatch(word) for word in words_of(name))


def is_harm(name: str) -> bool:
    """Whether a name is that of a fault, such as `toxicity`."""
    return _has(_HARM, name)


def is_bare(name: str) -> bool:
    """Whether a name is just `score` or `value`, and so leaves open what was scored."""
    return words_of(name) in (("score",), ("value",))


def may_be_harm(name: str) -> bool:
    """Whether a name suggests that less may be better."""
    return not is_merit(name) and (_has(_HARM, name) or _has(_AMOUNT, name))


def is_neutral(name: str) -> bool:
    """Whether a name only says that this is what came out, as `result` and `pass/fail` do."""
    return simplified(name) in ("passfail", "passedfailed") or (_has(_NEUTRAL, name) and not may_be_harm(name))


def direction_in(text: str) -> bool | None:
    """Whether a name or a note says outright that lower is better, or higher; else None.

    >>> [direction_in(text) for text in ("score (lower is better)", "rating (1=best)", "F1 ↑", "score")]
    [True, True, False, None]
    """
    lower, higher = (
        bool(re.search(rf"(?i){arrow}|\b({words})\b\W+(\w+\W+){{0,2}}(better|best)\b", text[:2000]))
        for arrow, words in (
            ("↓|\\b[01] ?= ?best", "low|lower|less|fewer|smaller"),
            ("↑", "high|higher|more|larger|bigger"),
        )
    )
    return None if lower == higher else lower


def unit_in(name: str) -> str:
    """The unit that a name ends with, or nothing.

    >>> unit_in("Latency (ms)"), unit_in("cost")
    ('ms', '')
    """
    return _UNITS.get(words[-1], "") if (words := words_of(name)) else ""


def bounds_in(name: str) -> tuple[float, float] | None:
    """The scale that a name states.

    >>> bounds_in("Rating (1-5)"), bounds_in("score /10"), bounds_in("Accuracy %"), bounds_in("f1")
    ((1.0, 5.0), (0.0, 10.0), (0.0, 100.0), None)
    """
    if match := re.search(r"[(\[ _]([01]) ?(?:-|–|to|\.\.) ?(\d{1,3})[)\]]?$", name):
        return (float(match[1]), float(match[2])) if int(match[2]) > 1 else None
    if match := re.search(r"(?:[ (]/ ?|out of )([1-9]\d{0,2})\)?$", name):
        return 0.0, float(match[1])
    return (0.0, 100.0) if re.search(r"%\)?$", name) else None


def _has(pattern: re.Pattern[str], name: str) -> bool:
    return any(map(pattern.fullmatch, words_of(name)))
