"""Which options an answer chose. Code decides only where that is plain, and leaves the rest to a judge."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from msgspec.structs import replace

from casebook.cases.case import AGREES, CHOOSES, Case, Rule
from casebook.cases.choices import gist, named_by_letter, named_by_text
from casebook.errors import Fault
from casebook.i18n import Translator
from casebook.rubrics.judge import RuleOutcome

UNCLEAR = (
    "The answer does not plainly name an option, and there is no judge to read it. "
    "Run `casebook regrade` with --judge."
)
_LONGEST = 20_000
_MARKUP = re.compile(r"[*`$]|\\(?:boxed|text|textbf|mathrm)(?=\{)|[{}]|</?answer>|^[#>]+ *", re.M)
_LIST = r"\(?[A-Z]{1,8}\)?(?:(?: ?[,、&和与] ?(?:and )?| and )\(?[A-Z]\)?)*"
_CUE = re.compile(
    r"(?:(?:the |my )?(?:final |correct |right |best )?(?:answers?|options?|choices?)"
    r"(?: is| are| would be|(?= ?:))|i (?:would )?(?:choose|pick|select)"
    r"|(?:正确|最终)?(?:答案|选项)(?:应该|应)?(?:是|为|选|(?= ?:))|(?:故|应|我)?选择?)"
    r"\s*:?\s*(?:options? |选项)?",
    re.I,
)
_CONCLUDING = re.compile(r"(?:(?:so|thus|therefore|hence|因此|所以|综上所述|综上|故),? ?)?", re.I)
_SENTENCE = re.compile(r"\n|(?<=[^\sA-Z][.!?]) +(?=[A-Z])|(?<=。)")
_CHOICE = re.compile(rf"(?:[Oo]ptions? |选项)?({_LIST})(?:$|[.。:,、] ?|(?<=\)) ?| - )(.*)")
_LONE_LETTER = re.compile(r"(?<![A-Za-z0-9'’-])[A-Z](?![A-Za-z0-9'’-])")
_SECOND_THOUGHTS = re.compile(
    r"\b(?:not|no|none|neither|wrong|incorrect|but|however|wait|actually|or|maybe|perhaps|unless|also"
    r"|instead|correction)\b|n['’]t\b|[?]|不|错|但|或|也|可能|并非|更正",
    re.I,
)


def chosen(answer: str, options: Sequence[str]) -> str | None:
    """Sorted capitals. None for an answer that hedges, argues between options or names none."""
    if len(answer) > _LONGEST:
        return None
    text = _MARKUP.sub("", unicodedata.normalize("NFKC", answer)).strip()
    if found := _alone(answer.strip(), options) or _alone(text, options):
        return found
    sentences = [each.strip() for each in _SENTENCE.split(_CUE.sub(_on_one_line, text)) if each.strip()]
    if not sentences:
        return None
    each_line = [_alone(line, options) for line in sentences]
    if len(sentences) > 1 and all(each_line):
        return None  # a list of options may be a choice of several, or the question over again
    stated = {at: found for at, each in enumerate(sentences) if (found := _stated(each, options))}
    if len(set(stated.values())) > 1:
        return None
    last = len(sentences) - 1
    if last in stated and not each_line[0]:
        return stated[last]
    first = stated.get(0) or each_line[0]
    rest = " ".join(sentences[1:])
    if first is None and (opening := _CHOICE.fullmatch(sentences[0])) and "." in sentences[0][:3]:
        return None if _names_others(opening[2], "", options) else _explained(opening, rest, options)
    return first if first and not _doubted(rest, first, options) else None


def _on_one_line(cue: re.Match[str]) -> str:
    return cue[0].replace("\n", " ")


def _alone(text: str, options: Sequence[str]) -> str | None:
    """The text is letters, an option's words, or both, and nothing else."""
    if len(text) > 2000 or not text:
        return None
    by_letter, by_text = named_by_letter(text, options), named_by_text(text, options)
    if by_letter and by_text and by_letter != by_text:
        return None  # blood group A may be option C
    if by_letter and len(by_letter) > 1 and text.rstrip(".").isalpha() and not text.isupper():
        return by_text or None  # `bed` is a word
    if found := by_letter or by_text:
        return found
    both = _CHOICE.fullmatch(text)
    letters = named_by_letter(both[1], options) if both else ""
    return letters if both and letters and named_by_text(both[2].strip("()"), options) == letters else None


def _stated(sentence: str, options: Sequence[str]) -> str | None:
    """`So the answer is B.`"""
    opening = _CONCLUDING.match(sentence)
    cue = _CUE.match(sentence, opening.end() if opening else 0)
    return _alone(sentence[cue.end() :].strip(), options) if cue else None


def _explained(opening: re.Match[str], rest: str, options: Sequence[str]) -> str | None:
    """`B. It has been the capital since 987.`"""
    letters = named_by_letter(opening[1], options)
    return letters if letters and not _doubted(f"{opening[2]} {rest}", letters, options) else None


def _doubted(text: str, letters: str, options: Sequence[str]) -> bool:
    return bool(_SECOND_THOUGHTS.search(text)) or _names_others(text, letters, options)


def _names_others(text: str, letters: str, options: Sequence[str]) -> bool:
    named, words = set(_LONE_LETTER.findall(text)), gist(text)
    return any(
        letter in named or (letters != "" and gist(option) in words)
        for letter, option in zip(LETTERS, options, strict=False)
        if option and letter not in letters
    )


def as_answered(case: Case, answer: str) -> Case:
    """The case to grade this answer by: where its choice is unclear, the right option is a judged rule."""
    if not case.choice or chosen(answer, case.options):
        return case
    right = "; ".join(f"{letter}. {case.options[LETTERS.index(letter)]}" for letter in case.choice)
    text = AGREES + " ".join(f"{right}, and no other option".split())
    wanted = [rule for rule in case.rules if not rule.forbids]
    return replace(
        case,
        options=(),
        must_include=tuple(Rule(rule.id, text) if rule.text.startswith(CHOOSES) else rule for rule in wanted),
    )


def decide_choice(rule: Rule, case: Case, answer: str, say: Translator) -> RuleOutcome:
    letters = chosen(answer, case.options)
    if letters is None:
        raise Fault(UNCLEAR)
    reason = say(
        "chooses {chosen}, and the key is {key}", chosen=", ".join(letters), key=", ".join(case.choice)
    )
    return RuleOutcome(rule.id, letters == case.choice, reason)
