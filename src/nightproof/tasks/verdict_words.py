"""The words by which a cell says how a task went, as regular expressions."""

RAN = "success|succeeded|successful|ok|completed?|done|finished"
"""Words that may say that a task passed, or only that it ran."""
PASSED = "pass|passed|correct|right|resolved|solved|accepted|bestanden|richtig|réussi|✓|✔|✅|☑|👍|🟢"
FAILED = (
    "fail|failed|failure|incorrect|wrong|wrong answer|unresolved|unsolved|not (correct|resolved|solved|passed|ok)|nok|"
    "unsuccessful|nicht bestanden|fehlgeschlagen|falsch|échec|échoué|✗|✘|✕|❌|👎|🔴"
)
YES, NO = "true|yes|y|wahr|ja|vrai|oui|verdadero|sí", "false|no|n|nein|faux|non|falso"
UNSCORED = (
    "err|error|errored|exception|crash|crashed|timeout|timed.out|skip|skipped|cancell?ed|aborted|pending|unscored|"
    r"blocked|untested|not.run|not.scored|running|queued|tbd|rate.limit(ed)?|\w+[ _]error|error:.*|⚠|—|–"
)
INSPECT_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}

PLAIN_WORDS = {
    word for words in (RAN, PASSED, FAILED, YES, NO, UNSCORED) for word in words.split("|") if word.isalpha()
}
