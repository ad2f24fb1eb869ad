"""Cases and judges' opinions, written briefly."""

from casebook.cases.case import Case, Rule
from casebook.rubrics.judge import Finding, Opinion


def case_with(include=(), forbid=(), question="Which stock?", **fields):
    """A rule is its text, or `(text, weight)`."""

    def rules(letter, texts):
        pairs = [(text,) if isinstance(text, str) else text for text in texts]
        return tuple(Rule(f"{letter}{number}", *pair) for number, pair in enumerate(pairs, 1))

    return Case(
        "C1", question, must_include=rules("I", include), must_not_include=rules("N", forbid), **fields
    )


def opinion(judge="a", category=None, **findings):
    """A finding is a bool, or `(present, reason, quote, unsure)` as far as it is needed."""
    parts = {id: each if isinstance(each, tuple) else (each,) for id, each in findings.items()}
    return Opinion(judge, tuple(Finding(id, *each) for id, each in parts.items()), category)
