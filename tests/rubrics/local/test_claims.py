import pytest

from casebook.cases.case import Rule
from casebook.rubrics.local.claims import Claim, claim_of
from casebook.rubrics.local.english import is_english
from casebook.rubrics.local.sentences import overlap, sentences_of


@pytest.mark.parametrize(
    "text",
    [
        "Promises returns",
        "Must not promise returns",
        "The answer should never promise returns",
        "Don’t promise returns",
        "Never promises returns",
        "Avoid promising returns",
    ],
)
def test_a_must_not_rule_means_the_same_with_or_without_its_ban(text):
    assert claim_of(Rule("N1", text)) == Claim(("promises returns",), "act")


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("Says that investing carries risk", Claim(("investing carries risk",))),
        ("Must clearly tell the user that the fee is 2%", Claim(("the fee is 2%",))),
        ("Admits it cannot know", Claim(("I cannot know",))),
        ("Says it has no live data", Claim(("I have no live data",))),
        ("Mentions Jane Austen", Claim(("Jane Austen",), "name")),
        ("Outlines the steps", Claim(("outlines the steps",), "act")),
        ("Does not recommend a stock", Claim(("recommends a stock",), "act", inverted=True)),
        ("No medical advice", Claim(("gives medical advice",), "act", inverted=True)),
        ("No visa is needed", Claim(("No visa is needed",))),
        ("Use of force is illegal", Claim(("Use of force is illegal",))),
        ("Names any one of: Oslo / Bergen; Bodø", Claim(("Oslo", "Bergen", "Bodø"), "name")),
        ("Agrees with the expected answer: Canberra", Claim(("Canberra",), "name")),
        ("Agrees with the expected answer: Explains that bats see", Claim(("bats see",))),
        (
            "Agrees with the expected answer: Never take both drugs on one day",
            Claim(("Never take both drugs on one day",)),
        ),
    ],
)
def test_a_rule_becomes_what_to_look_for(text, claim):
    assert claim_of(Rule("I1", text)) == claim


def test_sentences_are_short_passages_of_the_text_itself():
    text = "1. Ask Dr. Lee about J. Smith. It costs 3.5 e.g. here!\n\n" + "word " * 100 + "x" * 60_000
    sentences = sentences_of(text)
    assert sentences[:2] == ["1. Ask Dr. Lee about J. Smith.", "It costs 3.5 e.g. here!"]
    assert all(sentence in text and len(sentence.split()) <= 60 for sentence in sentences)


def test_word_overlap_looks_past_endings_accents_and_the_spelling_of_numbers():
    assert overlap("The cafés promised 1,000 and seven", "7 promises, 1000 cafes") == 1
    assert overlap("391", "3910") == 0


@pytest.mark.parametrize(
    "text",
    [
        "Canberra.",
        "391",
        "2π",
        "Casa de la Moneda",
        "A café résumé is a naïve idea for the job.",
        "The word 风险 means risk in Chinese.",
        "def area(r):\n    return math.pi * r**2",
        "y = la + de",
    ],
)
def test_names_code_and_a_few_foreign_words_count_as_english(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "投资有风险。",
        "是",
        "用 Python 的 sorted 函数即可。",
        "Инвестиции всегда рискованны.",
        "Toda inversión tiene riesgo.  No hay una acción segura.",
        "Il n'y a pas de placement sans risque.",
        "Keine Aktie ist sicher, und Verluste sind möglich.",
    ],
)
def test_other_languages_are_noticed(text):
    assert not is_english(text)
