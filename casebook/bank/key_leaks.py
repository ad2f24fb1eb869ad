"""Finding a case's key in the text that its model will see."""

import re
from collections.abc import Iterator

from casebook.cases.case import Case
from casebook.cases.values import plain

_SAYING = re.compile(
    r"^(?:(?:must )?(?:say|state|mention|explain|note)s?(?: that)? |(?:必须)?(?:指出|说明|提到))"
)
_GIVING_AWAY = re.compile(r"(?:answer is|answer:|hint:|答案[是为:]|提示:)\W{0,3}(?:it is |it's )?")


def comparable(text: str) -> str:
    """Lower case, on one line, without the punctuation at its end."""
    text = plain(text)
    return (text if text.isprintable() and "  " not in text else " ".join(text.split())).rstrip(".?!。 ")


def leaked_part(case: Case, shown: str) -> str | None:
    """What of the key is in `shown`, which is `comparable` text."""
    for name, text in _parts(case, shown):
        if text in shown and _is_long(text):
            return name
    # A short answer belongs in a question that offers a choice, or a passage to look in.
    if case.expected and ("answer" in shown or ":" in shown or "答案" in shown):
        for cue in _GIVING_AWAY.finditer(shown):
            expected = comparable(case.expected)
            after = shown[cue.end() + len(expected) :][:1]
            if (
                expected
                and shown.startswith(expected, cue.end())
                and not (after.isascii() and after.isalnum())
            ):
                return "the expected answer"
    return None


def _parts(case: Case, shown: str) -> Iterator[tuple[str, str]]:
    if _may_be_in(case.expected, shown):
        yield "the reference solution" if case.coding else "the expected answer", comparable(case.expected)
    for rule in case.must_include + case.must_not_include:
        if _may_be_in(rule.text, shown) and rule.source is None and not rule.mechanical:
            text = comparable(rule.body)
            yield f"rule {rule.id}", text if rule.forbids else _SAYING.sub("", text)
    if case.coding:
        yield "every assert", comparable(case.coding.asserts)


def _may_be_in(text: str, shown: str) -> bool:
    """A quick look at the last letters, which spares most texts the full comparison."""
    ending = text.rstrip(".?! ")[-4:]
    return not (ending.isascii() and ending.isalpha()) or ending.lower() in shown


def _is_long(text: str) -> bool:
    """Too long to be in a prompt by chance. A Chinese character takes three bytes, and says as much."""
    return len(text.encode()) >= 20
