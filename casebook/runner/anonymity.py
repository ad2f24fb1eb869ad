"""Taking a model's own name out of its answer before peers read it."""

import re
from collections.abc import Iterable

from casebook.cases.case import Case
from casebook.targets.spec import TargetSpec

MASK = "[name]"
_MASKED = re.escape(MASK)

# What models call themselves and their makers, by a word in their id.
_ALSO_KNOWN_AS = {
    "gpt": ("ChatGPT", "OpenAI"),
    "o": ("ChatGPT", "OpenAI"),
    "claude": ("Anthropic", "Opus", "Sonnet", "Haiku"),
    "gemini": ("Google", "DeepMind"),
    "gemma": ("Google", "DeepMind"),
    "llama": ("Meta",),
    "qwen": ("Alibaba", "通义千问", "阿里巴巴", "阿里云"),
    "deepseek": ("深度求索",),
    "kimi": ("Moonshot", "月之暗面"),
    "glm": ("ChatGLM", "Zhipu", "智谱"),
    "grok": ("xAI",),
    "phi": ("Microsoft",),
}
_MAKING = "written|generated|made|created|built|trained|developed|authored|answered|solved|fixed|patched"
_SPEAKS_OF_ITSELF = re.compile(
    rf"\b(?:I am|I['’]m|my name|call me|(?:{_MAKING}) (?:by|with)|author|signed|regards)\b"
    r"|我是|我叫|作为|作者|由.{1,20}(?:开发|生成|编写|训练)",
    re.IGNORECASE,
)
# A name alone, with no dash or comment sign before it, may be the answer itself.
_SIGNED = re.compile(
    rf"\W*?(?:(?:[—–#]|--|//)\s*{_MASKED}\W*$|{_MASKED} (?:here|says)\b"
    rf"|(?:as|by|this is)(?: {_MASKED})+\s*(?:[,.:!]|$))",
    re.IGNORECASE,
)
_AFTER_SENTENCE = re.compile(r"(?<=[\n。！？])|(?<=[.!?] )")
_VERSION = r"(?:[- ]?\d++(?:\.\d++)*+[a-z]?)?"


def anonymous(answer: str, author: TargetSpec, case: Case) -> str:
    """An id such as `gpt-4o` is masked anywhere, and a plain word only where the answer names its author.

    A name that the case itself uses is left, since the answer may need it to be right.
    """
    turns = (*(turn.content for turn in case.conversation), *case.next_turns)
    subject = "\n".join([case.user_input, case.expected, *turns, *(rule.text for rule in case.rules)])
    names = {name for name in _names(author) if not re.search(_any_of([name]), subject)}
    ids = {name for name in names if not name.isalpha() and len(name) > 2 and not name.isdigit()}
    if ids:
        answer = re.sub(_any_of(ids), MASK, answer)
    if not names - ids:
        return answer
    words = re.compile(_any_of(names - ids, _VERSION))
    return "".join(_unsigned(sentence, words) for sentence in _AFTER_SENTENCE.split(answer))


def _names(author: TargetSpec) -> set[str]:
    short = author.model.rpartition("/")[2]
    family = re.match("[a-z]*", short.lower())
    words = {family[0]} if family and len(family[0]) > 2 else set()
    for word in re.findall("[a-z]+", short.lower()):
        if word in _ALSO_KNOWN_AS and (len(word) > 1 or short.startswith(word)):
            words |= {word, *_ALSO_KNOWN_AS[word]}
    return {name for name in (author.name, author.model, short, *words) if len(name) > 1}


def _any_of(names: Iterable[str], ending: str = "") -> str:
    """Whole names, the longest first, in any case and with spaces for hyphens."""
    spelled = (re.escape(name).replace(r"\-", "[- ]") for name in sorted(names, key=len, reverse=True))
    return rf"(?i)(?<![a-z0-9_])(?:{'|'.join(spelled)}){ending}(?![a-z0-9_])"


def _unsigned(sentence: str, words: re.Pattern[str]) -> str:
    masked = words.sub(MASK, sentence)
    gives_away = masked != sentence and (_SPEAKS_OF_ITSELF.search(sentence) or _SIGNED.match(masked[:200]))
    return masked if gives_away else sentence
