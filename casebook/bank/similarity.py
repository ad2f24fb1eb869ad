"""Finding texts that are nearly the same, in time that grows in step with their number."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

# Only the rarest words of a text bring up candidates, and only the latest few for each word.
_RARE_WORDS = 6
_CANDIDATES = 4
_OVERLAP = 0.8

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
_FIGURE = re.compile(r"\d+(?:\.\d+)?|[+*/×÷^<>=]|\b(?:not|never|no)\b|n't|[不没]")
_FILLER = "a an the is are s of please kindly tell me 请 问 的 吗 呢 啊 呀 了"
_FILLER_WORDS = frozenset(_FILLER.split())


def near_pairs(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """For each lower-case text that is much like an earlier one, the index of that one and its own.

    Texts with other numbers, operators or negations are different questions, however alike their words.
    """
    words = [frozenset(_WORD.findall(text)) - _FILLER_WORDS for text in texts]
    uses = Counter(chain.from_iterable(words))
    rank = {word: position for position, word in enumerate(sorted(uses, key=lambda w: (uses[w], w)))}
    earlier: dict[tuple[str, str], list[int]] = {}
    for index, own in enumerate(words):
        figures = " ".join(_FIGURE.findall(texts[index]))
        # Two texts that overlap enough must share one of these words.
        rare = sorted(own, key=rank.__getitem__)[: min(len(own) // 5 + 2, _RARE_WORDS)]
        candidates: set[int] = set()
        for word in rare:
            if uses[word] > 1:
                holders = earlier.setdefault((word, figures), [])
                candidates.update(holders[-_CANDIDATES:])
                holders.append(index)
        match = next((other for other in sorted(candidates) if _alike(own, words[other])), None)
        if match is not None:
            yield match, index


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
