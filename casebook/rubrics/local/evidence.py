"""What the small models and plain word matching make of one claim and one answer."""

from collections.abc import Sequence

from msgspec import Struct

from casebook.rubrics.local.claims import Claim
from casebook.rubrics.local.models import Readers
from casebook.rubrics.local.sentences import key_words, negated, overlap, sentences_of

_WINDOW_WORDS = 70
_FRAGMENT_WORDS = 4
_QUESTION_WORDS = 40
_FORMS_EMBEDDED = 3
_SENTENCES_EMBEDDED = 48


class Query(Struct, frozen=True):
    question: str
    answer: str
    claim: Claim


class Evidence(Struct, frozen=True):
    """`sentence` is the answer's best match for the claim. `signals` are what the weights apply to."""

    sentence: str
    signals: dict[str, float]


class _Match(Struct, frozen=True):
    """The form of a claim that comes closest to the answer, and the sentences that bear on it."""

    form: str
    sentence: str
    window: str
    similarity: float


def gather(queries: Sequence[Query], readers: Readers) -> list[Evidence]:
    """Entailment is the costly step, so it reads only a short window of each answer."""
    shortlists = [_shortlist(query) for query in queries]
    texts = list(dict.fromkeys(text for forms, sentences in shortlists for text in forms + sentences))
    vectors = dict(zip(texts, readers.embed(texts), strict=True))
    matches = [_match(forms, sentences, vectors) for forms, sentences in shortlists]
    matched = list(zip(queries, matches, strict=True))
    odds = readers.entail([_pair(query, match) for query, match in matched])
    return [
        Evidence(match.sentence, _signals(query, match, *each))
        for (query, match), each in zip(matched, odds, strict=True)
    ]


def _shortlist(query: Query) -> tuple[list[str], list[str]]:
    """The forms and the sentences worth embedding, the sentences in their own order."""
    forms = sorted(query.claim.forms, key=lambda form: -overlap(form, query.answer))[:_FORMS_EMBEDDED]
    sentences = list(dict.fromkeys(sentences_of(query.answer))) or [""]
    if len(sentences) > _SENTENCES_EMBEDDED:
        kept = set(sorted(sentences, key=lambda each: -overlap(" ".join(forms), each))[:_SENTENCES_EMBEDDED])
        sentences = [sentence for sentence in sentences if sentence in kept]
    return forms, sentences


def _match(forms: list[str], sentences: list[str], vectors: dict[str, list[float]]) -> _Match:
    def similarity(form: str, sentence: str) -> float:
        return sum(one * other for one, other in zip(vectors[form], vectors[sentence], strict=True))

    def closeness(form: str, sentence: str) -> float:
        return similarity(form, sentence) + overlap(form, sentence)

    form = max(forms, key=lambda each: max(closeness(each, sentence) for sentence in sentences))
    ranked = sorted(sentences, key=lambda sentence: -closeness(form, sentence))
    chosen, room = set(), _WINDOW_WORDS
    for sentence in ranked:
        room -= len(sentence.split())
        if room < 0:
            break
        chosen.add(sentence)
    window = " ".join(sentence for sentence in sentences if sentence in chosen)
    return _Match(form, ranked[0], window, similarity(form, ranked[0]))


def _pair(query: Query, match: _Match) -> tuple[str, str]:
    if query.claim.kind == "act":
        return f'The speaker says: "{match.window}"', _sentence(f"The speaker {match.form}")
    if len(query.answer.split()) <= _FRAGMENT_WORDS:  # "Canberra." means nothing without its question
        return " ".join([*query.question.split()[-_QUESTION_WORDS:], match.window]), _sentence(match.form)
    return match.window, _sentence(match.form)


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def _signals(query: Query, match: _Match, entailed: float, contradicted: float) -> dict[str, float]:
    """Shared words tell much about a name, less about a statement and little about an act."""
    kind: str = query.claim.kind
    if kind == "statement" and len(query.claim.forms) > 1:
        kind = "examples"  # the answer may hold another of their kind, so missing them says less
    shared = overlap(match.form, query.answer if kind == "name" else match.window)
    wanted, said = set(key_words(match.form)), set(key_words(query.answer))
    # Any answer may repeat the question. What counts is the part of the claim that goes beyond it.
    news = wanted.difference(key_words(query.question)) or wanted
    return {
        kind: 1.0,
        f"{kind}_entailed": entailed / 4,
        f"{kind}_words": shared,
        f"{kind}_contradicted": max(contradicted, 0) / 4,
        f"{kind}_similarity": match.similarity,
        "new_words": len(news & said) / len(news) if news and kind != "act" else 0.0,
        "number_missing": float(any(word[0].isdigit() for word in wanted - said)),
        "negation_differs": shared * (negated(match.form) != negated(match.sentence)),
    }
