"""Finding texts that are nearly the same, in time that grows in step with their number."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from sys import intern

# Only the rarest words of a text bring up candidates, and only the latest few for each word.
_RARE_WORDS = 6
_CANDIDATES = 4
_OVERLAP = 0.8

_WORD = r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+"  # slow to compile, and often not needed
_FIGURE = re.compile(r"[0-9+*/×÷^<>=][0-9]*(?:\.[0-9]+)?")
_NO_FIGURES = bytes(code for code in range(128) if not _FIGURE.match(chr(code)))
_NEGATIONS = frozenset({"not", "never", "no", "t", "不", "没"})  # `t` is what `n't` leaves
_ONLY_LETTERS = bytes(code if chr(code).isalpha() else ord(" ") for code in range(256))
_FILLER = "a an the is are s of please kindly tell me 请 问 的 吗 呢 啊 呀 了"
_FILLER_WORDS = frozenset(_FILLER.split())


def near_pairs(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """For each lower-case text that is much like an earlier one, the index of that one and its own.

    Texts with other numbers, operators or negations are different questions, however alike their words.
    """
    words = [tuple(set(map(intern, _words(text))) - _FILLER_WORDS) for text in texts]
    uses = Counter(chain.from_iterable(words))
    rank = {word: position for position, word in enumerate(sorted(sorted(uses), key=uses.__getitem__))}
    lone = sum(count == 1 for count in uses.values())  # these rank first, and bring up nothing
    earlier: dict[str, dict[int, tuple[int, ...]]] = defaultdict(dict)
    for index, own in enumerate(words):
        figures = " ".join([*_figures(texts[index]), *sorted(_NEGATIONS.intersection(own))])
        # Two texts that overlap enough must share two of these words.
        rare = sorted(map(rank.__getitem__, own))[: min(len(own) // 5 + 3, _RARE_WORDS)]
        holders = earlier[figures]
        sharing: list[int] = []
        for word in rare:
            if word < lone:
                continue
            latest = holders.get(word, ())
            sharing += latest
            holders[word] = (index, *latest[: _CANDIDATES - 1])
        if len(own) > 2 and len(set(sharing)) == len(sharing):
            continue
        sharing.sort()
        if len(own) > 2:
            sharing = [other for other, following in pairwise(sharing) if other == following]
        for other in dict.fromkeys(sharing):
            if _alike(frozenset(own), frozenset(words[other])):
                yield other, index
                break


def _figures(text: str) -> list[str]:
    if text.isascii() and not text.encode().translate(None, _NO_FIGURES):  # several times faster
        return []
    return _FIGURE.findall(text)


def _words(text: str) -> list[str]:
    if text.isascii():  # the same words, several times faster
        return text.encode().translate(_ONLY_LETTERS).decode().split()
    return re.findall(_WORD, text)


def _alike(first: frozenset[str], second: frozenset[str]) -> bool:
    shared = len(first & second)
    if shared >= _OVERLAP * (len(first) + len(second) - shared):
        return True
    return len(first) == len(second) == shared + 1 and _one_slip_apart(*first ^ second)


def _one_slip_apart(first: str, second: str) -> bool:
    """A letter added, lost, changed or swapped with its neighbour, in a word long enough to tell."""
    if min(len(first), len(second)) < 5:
        return False
    start = next(
        index for index in range(len(first) + 1) if first[index : index + 1] != second[index : index + 1]
    )
    one, other = first[start:], second[start:]
    swapped = one[1:2] + one[:1] + one[2:]
    return other in (one[1:], swapped) or other[1:] in (one, one[1:])
