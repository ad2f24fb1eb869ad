"""English text as sentences and as the words that carry its meaning."""

import re
import unicodedata

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Dr|St|Ms|vs)\.)(?<!^\d\.)\s+(?![a-z])", re.M)
_PIECE = re.compile(r"\S{1,200}(?:\s+\S{1,200}){0,59}")
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "a an the of to in on at by for from with as and or but if that this these those it its is are was "
        "were be been being has have had do does did will would can could should may might must s t i you he "
        "she they we his her their your our them him me my there which who what when than then so such also "
        "about into not no user writer",
    )
)
_NUMBERS = {
    word: str(number)
    for number, word in enumerate(
        re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")
    )
}
_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nobody|nothing|neither|nor|cannot|without|unable|impossible|myth|false|"
    r"misconception|avoid|beware)\b|n['’]t\b",
    re.I,
)


def sentences_of(text: str) -> list[str]:
    """Passages of the text itself, of at most 60 words each."""
    sentences = (sentence for line in text.splitlines() for sentence in _SENTENCE_END.split(line))
    return [piece for sentence in sentences for piece in _PIECE.findall(sentence)]


def key_words(text: str) -> list[str]:
    """Rough stems, without accents and without the commonest words."""
    plain = (
        unicodedata.normalize("NFKD", text.casefold().replace("’", "'")).encode("ascii", "ignore").decode()
    )
    words = re.findall(r"\d+(?:\.\d+)?|[a-z]+", re.sub(r"(?<=\d),(?=\d{3})", "", plain))
    return [_stem(word) for word in words if word not in _COMMON]


def overlap(wanted: str, text: str) -> float:
    """The share of the wanted key words that the text has."""
    words = set(key_words(wanted))
    return len(words.intersection(key_words(text))) / len(words) if words else 0.0


def negated(text: str) -> bool:
    return _NEGATION.search(text) is not None


def _stem(word: str) -> str:
    if word[0].isdigit():
        return word
    return _NUMBERS.get(word) or re.sub(r"(?<=...)(?:ing|ed|es|ly|s|e)$", "", word)[:6]
