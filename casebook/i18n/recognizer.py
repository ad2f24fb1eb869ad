"""Translating a finished English message, by finding the catalogue's template that made it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

from casebook.i18n.catalog import Entry, entries
from casebook.i18n.template import NUMBER, Template, is_balanced, partition_outside_quotes

# The extractor's notes. Any other placeholder holds a name or a path, and is kept as it is.
MESSAGES, QUOTED = "Messages: ", "People's and models' text: "

_WORD = re.compile(r"[A-Za-z]+")
_SENTENCE_END = re.compile(r"(?<=[.?!]) +(?=\S)")
_BREAK = re.compile(r"[.?!:;] |\n")
_OUTCOME = re.compile(r": [a-z ]+\. ")  # as in "{name}: left out. {error}"
_PLAIN_WORDS = re.compile(r"(?:^| )[a-z]+ [a-z]+(?: |$)")
_PREDICATE = re.compile(r" (?=(?:is|was|has|cannot|needs|would|refers) )")
_ASIDE = re.compile(r"([^()]+) \((.*)\)", re.DOTALL)
_NUMBER_WITH_ASIDE = re.compile(r"\d+ \(")  # as in "row 4 (CASE-003)"
_RUNS_ON = re.compile(r", [a-z]+(?: |$)")
# Chinese takes a space beside a Latin word or a number, and none beside more Chinese.
_WIDE = "\u4e00-\u9fff"
_HAN = re.compile(f"[{_WIDE}]")
_NEEDLESS_SPACE = re.compile(f"[{_WIDE}] \0[{_WIDE}（]|[{_WIDE}]\0 [{_WIDE}]|[。）”]\0 | \0(?=[（“])")
_MISSING_SPACE = re.compile(f"(?<=[{_WIDE}])\0(?=[A-Za-z0-9`-])|(?<=[A-Za-z0-9`%])\0(?=[{_WIDE}])")
_CLOSING = {'"': '"', "“": "”", "(": ")"}
_SEPARATORS = {"; ": "；", ", ": "，"}
_RESUMING = "casebook resume"
# These bound the work on any text, which is then linear in its length.
_MOST_STEPS = 400
_MOST_SENTENCES = 12
_DEEPEST = 8
# A template of fewer letters, such as "{a} and {b}", fits many texts that it did not make.
_TELLING_LETTERS = 12
_WORDS_IN_A_NAME = 5


class _Pattern(Template):
    def __init__(self, english: str, entry: Entry) -> None:
        super().__init__(english)
        self.translation = entry.translation
        self.messages, self.quoted = (_noted(entry, label) for label in (MESSAGES, QUOTED))
        self.words = _WORD.findall(" ".join(self.literals))
        self.letters = sum(map(len, self.words))
        is_labelled = self.literals[0].endswith(": ") or any(map(_OUTCOME.fullmatch, self.literals))
        self.is_telling = self.letters >= _TELLING_LETTERS or is_labelled


def _noted(entry: Entry, label: str) -> set[str]:
    return {name for note in entry.notes if note.startswith(label) for name in note[len(label) :].split(", ")}


def _without_resuming(english: str, entry: Entry) -> _Pattern | None:
    """A fault is shown without its last sentence where there is no run to resume."""
    start, chinese = english.rpartition(". ")[0], entry.translation.rstrip("。").rpartition("。")[0]
    if not (start and chinese) or _RESUMING in start + chinese:
        return None
    cut = _Pattern(f"{start}.", entry._replace(translation=f"{chinese}。"))
    return cut if set(cut.names) == set(Template(chinese).names) else None


class Recognizer:
    def __init__(self, catalogue: Sequence[Entry], sources: tuple[str, ...]) -> None:
        """It knows the messages of the Python files whose paths start with one of `sources`."""
        self.whole: dict[str, str] = {}
        self.by_word: dict[str, list[_Pattern]] = {}
        self.translate = lru_cache(1024)(self._translate)
        for entry in catalogue:
            if any(file.endswith(".py") and file.startswith(sources) for file in entry.files):
                for english in entry.english:
                    self._add(_Pattern(english, entry))
                    if _RESUMING in english and (cut := _without_resuming(english, entry)):
                        self._add(cut)

    def _add(self, pattern: _Pattern) -> None:
        if not pattern.names:
            self.whole[pattern.literals[0]] = Template(pattern.translation).literals[0]
        elif pattern.words:
            # A word that touches a placeholder may be part of a longer one in the text.
            apart = [word for word in _WORD.findall("Q".join(pattern.literals)) if word in pattern.words]
            self.by_word.setdefault(max(apart or pattern.words, key=len), []).append(pattern)

    def _translate(self, text: str) -> str:
        return text if "\0" in text else _Search(self).known(text, 0) or text


class _Search:
    """The reading of one text. Each method gives None for what it does not know."""

    def __init__(self, index: Recognizer) -> None:
        self._index = index
        self._found: dict[str, str | None] = {}

    def known(self, text: str, depth: int) -> str | None:
        core = text.strip()
        if core not in self._found:
            if depth > _DEEPEST or len(self._found) > _MOST_STEPS or not _WORD.search(core):
                return None
            self._found[core] = None
            self._found[core] = next(filter(None, self._ways(core, depth + 1)), None)
        found = self._found[core]
        return found and text.replace(core, found, 1)

    def _ways(self, text: str, depth: int) -> Iterator[str | None]:
        """From the surest to the loosest."""
        yield self._index.whole.get(text)
        patterns = [each for word in set(_WORD.findall(text)) for each in self._index.by_word.get(word, ())]
        fitting = [(each, values) for each in patterns for values in each.readings(text)]
        fitting.sort(key=lambda fit: (-fit[0].letters, -len("".join(fit[0].literals)), fit[0].literals))
        yield from (self._filled(*fit, depth, strict=True) for fit in fitting)
        yield self._sentences(text, depth)
        yield self._placed(text, depth)
        yield self._listed(text, depth)
        yield self._predicated(text, depth)
        yield self._with_aside(text, depth)
        yield from (self._filled(*fit, depth, strict=False) for fit in fitting)
        yield self._lines(text, depth)
        yield self._reshaped(text, depth)

    def _filled(self, pattern: _Pattern, values: Sequence[str], depth: int, *, strict: bool) -> str | None:
        """Strictly, no value may run on into another sentence, unless it is a message or is quoted."""
        shown, telling = {}, pattern.is_telling
        for name, value, before in zip(pattern.names, values, pattern.literals, strict=False):
            if name in pattern.numbers:
                if not NUMBER.fullmatch(value.strip()):
                    return None
            elif name in pattern.quoted:
                if strict and _CLOSING.get(before[-1:], "\0" if telling else ": ") in value:
                    return None
            elif name in pattern.messages and (known := self.known(value, depth)):
                value = _seamed(known.lstrip(" "))
            elif (strict and _BREAK.search(value)) or not (telling or _is_name(value, pattern, before)):
                return None
            elif name in pattern.messages:
                value = _seamed(value)
            shown[name] = value
        return _spaced(Template(pattern.translation).filled(shown))

    def _sentences(self, text: str, depth: int) -> str | None:
        """Messages one after another, all known."""
        for end in list(_SENTENCE_END.finditer(text))[:_MOST_SENTENCES]:
            if (first := self.known(text[: end.start()], depth)) and (
                rest := self.known(text[end.end() :], depth - 1)
            ):
                return first + " " * first[-1].isascii() + rest
        return None

    def _lines(self, text: str, depth: int) -> str | None:
        """Up to the first line that is not known or that ends in a colon, since what follows is quoted."""
        first, found, rest = text.partition("\n")
        known = found and (first if _HAN.search(first[:12]) else self.known(first, depth))
        if not known:
            return None
        return f"{known}\n{rest if first.endswith(':') else self.known(rest, depth) or rest}"

    def _placed(self, text: str, depth: int) -> str | None:
        """A place, a colon and a message."""
        place, _, message = text.partition(": ")
        if place.count('"') % 2 or "\n" in place or _SENTENCE_END.search(place):
            return None
        known = self.known(message, depth) if " " in message else None  # one word may be anyone's
        return known and f"{self.known(place, depth) or place}：{known}"

    def _predicated(self, text: str, depth: int) -> str | None:
        """A name, and a message that goes on from it, such as "is empty"."""
        split = _PREDICATE.search(text)
        if not split or _BREAK.search(subject := text[: split.start()]) or not is_balanced(subject):
            return None
        known = self.known(text[split.end() :], depth)
        return known and _spaced(f"{_seamed(self.known(subject, depth) or subject)} {_seamed(known)}")

    def _with_aside(self, text: str, depth: int) -> str | None:
        """A message, and in brackets what a server or a library said."""
        parts = _ASIDE.fullmatch(text)
        known = self.known(parts[1], depth) if parts and " " in parts[1] else None
        return f"{known}（{parts[2]}）" if parts and known else None

    def _listed(self, text: str, depth: int) -> str | None:
        for separator, translated in _SEPARATORS.items():
            first, found, rest = partition_outside_quotes(text, separator)
            if found and (one := self.known(first, depth)) and (others := self.known(rest, depth - 1)):
                return one + translated + others
        return None

    def _reshaped(self, text: str, depth: int) -> str | None:
        """A phrase that was made into a sentence, or a sentence that was made into a phrase."""
        if text.endswith("."):
            phrase = self.known(text[:-1], depth)
            return phrase and phrase.rstrip("。") + "。"
        cases: list[Callable[[str], str]] = [str.lower, str.upper]
        for each in cases:
            other = each(text[0]) + text[1:]
            if found := self._index.whole.get(other) or self._index.whole.get(other + "."):
                return found.rstrip("。")
        return None


def _seamed(value: str) -> str:
    """Marks where a message meets the text round it, which are the only places that `_spaced` changes."""
    return f"\0{value}\0" if value else ""


def _spaced(text: str) -> str:
    text = text.replace("\0\0", "\0").replace("\0 \0", "\0 ")
    text = _NEEDLESS_SPACE.sub(lambda found: found[0].replace(" ", ""), text)
    return _MISSING_SPACE.sub(" ", text).replace("\0", "")


def _is_name(value: str, pattern: _Pattern, before: str) -> bool:
    """Short, and not the end of a sentence that the template is only a part of."""
    ends_a_sentence = value.endswith(".") and not pattern.literals[-1]
    is_prose = ends_a_sentence or _BREAK.search(value) or _PLAIN_WORDS.search(value)
    is_cut = value.endswith(",") or not is_balanced(value) or (not before and _RUNS_ON.search(value))
    is_short = len(value.split()) <= _WORDS_IN_A_NAME and not _NUMBER_WITH_ASIDE.match(value)
    return is_short and not is_prose and not is_cut


@cache
def recognizer(language: str, sources: tuple[str, ...], but: str = "") -> Recognizer:
    """`but` is a file whose messages it does not know."""
    return Recognizer([entry for entry in entries(language) if but not in entry.files], sources)
