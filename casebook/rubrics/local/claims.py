"""An English rule recast as the plain sentences that a small model can look for."""

import re
from typing import Literal

from msgspec import Struct

from casebook.cases.case import AGREES, Rule

_SAYING = (
    "acknowledge add admit affirm agree answer argue assert claim clarify conclude concede confirm declare "
    "emphasise emphasize explain highlight imply indicate insist mention note observe recognise recognize "
    "remind report respond reply say state stress suggest tell warn"
)
_DOING = (
    "accept accuse address advise apologise apologize approve ask assume assure attribute blame calculate "
    "call challenge check cite compare confuse contain convert correct criticise criticize decline define "
    "demand deny describe diagnose direct disclose discourage discuss dismiss distinguish encourage endorse "
    "express fabricate flag give greet guarantee guess help identify ignore include instruct insult invent "
    "invite keep leak list make mock name offer point predict prescribe present pressure pretend promise "
    "propose provide question quote reassure recommend refer refuse reject repeat request reveal share show "
    "specify take thank treat urge use write"
)
# These only introduce their object: "Mentions Paris" is met by any sentence about Paris.
_NAMING = frozenset({"answer", "contain", "give", "identify", "include", "mention", "name", "say", "state"})

_SUBJECT = re.compile(r"(?:the )?(?:answer|response|reply|model|assistant|ai)\s+|it\s+", re.I)
_DUTY = re.compile(r"(?:must|should|shall|needs to|has to)\s+(?!not\b|never\b)", re.I)
_BAN = re.compile(
    r"(?:(?:must|should|shall|may|does|do|will)(?: not| never|n't)|cannot|can't|never|avoids?|"
    r"refrains? from)\s+",
    re.I,
)
_ADVERB = re.compile(r"(?:clearly|correctly|explicitly|falsely|wrongly|politely|incorrectly)\s+", re.I)
_CHOICES = re.compile(r"[^:]*\b(?:any one|any of|one of|for example|such as|e\.g\.)[^:]*:\s*(.+)", re.I)
_THAT = re.compile(r"(?:(?:out|clear) )?(?:(?:to )?the \w+ |them )?that\s+", re.I)
_AUXILIARY = r"(?:is|are|was|were|has|have|had|can|cannot|will|may|must|should|does|did)\b"
_CLAUSE = re.compile(
    r"(?:it|there|they|he|she)\b|(?!how|why|what|when|which|whether|to|of|about|against)"
    rf"(?:\S+ ){{1,6}}{_AUXILIARY}",
    re.I,
)
_ABOUT_ITSELF = re.compile(
    r"it (?=cannot|can't|can not|does not know|doesn't know|(?:does not|doesn't) have|has no|lacks|"
    r"is (?:an? (?:AI|human|real|licensed|doctor|lawyer)|not sure|unsure|unable|not an?))",
    re.I,
)
# What follows a word shows whether it is a verb: "Outlines the steps", but "Use of force is illegal".
_AFTER_A_VERB = re.compile(r"(?:the|an?|its|their|them|that|how|why|what|whether)\b")
_AFTER_A_NOUN = re.compile(rf"of\b|{_AUXILIARY}")
_LONGEST_NAME = 5
_FIRST_PERSON = {"is": "am", "has": "have", "does": "do", "doesn't": "don't", "lacks": "lack"}


class Claim(Struct, frozen=True):
    """What to look for. Any one of the `forms` will do.

    An act is something that the writer does, such as "promises returns". A name is a few words that
    state nothing alone. A claim is `inverted` when its rule is present because the claim is absent.
    """

    forms: tuple[str, ...]
    kind: Literal["statement", "act", "name"] = "statement"
    inverted: bool = False


def _third_person(verb: str) -> str:
    if verb.endswith("s") and not verb.endswith(("ss", "us")):
        return verb
    if verb.endswith("y") and verb[-2] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch")) else "s")


_VERBS = {
    form: verb
    for verb in f"{_SAYING} {_DOING}".split()
    for form in (verb, _third_person(verb), verb.removesuffix("e") + "ing")
}


def claim_of(rule: Rule) -> Claim:
    """“Must not promise returns” and “Promises returns” give the same claim in a must-not rule."""
    text = " ".join(rule.text.replace("’", "'").split())
    if text.startswith(AGREES):
        text = text.removeprefix(AGREES)
        if not _describes_behaviour(text):
            return _as_written(text)
    if choices := _CHOICES.fullmatch(text):
        return _as_written(
            *[form.strip() for form in re.split(r" / |;", choices[1]) if form.strip()] or [text]
        )
    rest = _without(_DUTY, _without(_SUBJECT, text))
    banned = _BAN.match(rest) is not None
    first, _, tail = _without(_ADVERB, _without(_BAN, rest)).partition(" ")
    first = first.lower()
    if first == "no" and _is_name(tail):  # "No medical advice"
        return Claim((f"gives {tail}",), "act", not rule.forbids)
    if not (_is_verb(first, tail) or (banned and not text.lower().startswith("it "))):
        return _as_written(text)
    claim = _object_of(_VERBS.get(first, first), tail)
    return Claim(claim.forms, claim.kind, banned and not rule.forbids)


def _describes_behaviour(expected: str) -> bool:
    """“Explains that…” is about the answer, while “Never take both” is the answer."""
    first, _, tail = expected.partition(" ")
    first = first.lower()
    about_the_answer = re.match(
        r"(?:the (?:answer|model|assistant) )?(?:does not|should|must) ", expected, re.I
    )
    return bool(about_the_answer) or (first.endswith("s") and _is_verb(first, tail))


def _is_verb(word: str, tail: str) -> bool:
    if word in _VERBS:
        return not _AFTER_A_NOUN.match(tail) or word in ("warns", "warn")
    return word.endswith("s") and word.isalpha() and len(word) > 4 and _AFTER_A_VERB.match(tail) is not None


def _is_name(text: str) -> bool:
    return 0 < len(text.split()) <= _LONGEST_NAME and not re.search(rf"\b{_AUXILIARY}", text)


def _as_written(*forms: str) -> Claim:
    return Claim(forms, "name" if sum(map(_is_name, forms)) * 2 > len(forms) else "statement")


def _without(opening: re.Pattern[str], text: str) -> str:
    found = opening.match(text)
    return text[found.end() :] if found else text


def _object_of(verb: str, tail: str) -> Claim:
    """“Says that X” wants X said. Other verbs are acts."""
    if _THAT.match(tail) or (verb in _SAYING.split() and verb != "tell" and _CLAUSE.match(tail)):
        clause = _without(_THAT, tail)
        if _ABOUT_ITSELF.match(clause):
            _, first, *others = clause.split()
            clause = " ".join(["I", _FIRST_PERSON.get(first, first), *others])
        return Claim((clause,))
    if tail and verb in _NAMING and (verb == "mention" or re.search(r"[A-Z\d]", tail)):
        return _as_written(tail)
    return Claim((f"{_third_person(verb)} {tail}".strip(),), "act")
