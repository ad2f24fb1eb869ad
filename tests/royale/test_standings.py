"""Self-bias, standings and file names, from planted figures."""

import random

import pytest

from casebook.analysis.peers import Bias, biases
from casebook.history.tournaments import RoundBegun, Standing
from casebook.reports.rounds import verdict_of
from casebook.reports.sentences import Sentences
from casebook.royale.file_names import safe_names
from casebook.royale.standings import decide

QUALITY = {"a": 40, "b": 55, "c": 70}


def scored(score, authors=QUALITY, judges=QUALITY, answers=1):
    return {
        author: [{judge: score(judge, author) for judge in judges} for _ in range(answers)]
        for author in authors
    }


@pytest.mark.parametrize("selfish", QUALITY)
@pytest.mark.parametrize("lenient", QUALITY)
@pytest.mark.parametrize("authors", ["abc", "ab"])
def test_planted_bias_and_leniency_are_recovered_and_not_pinned_on_the_fair(selfish, lenient, authors):
    found = biases(scored(lambda j, a: QUALITY[a] + 20 * (j == a == selfish) + 8 * (j == lenient), authors))
    assert found == [
        Bias(m, 20 * (m == selfish) + 8 * (m == lenient), 8 * (m == lenient), 20 * (m == selfish), 1)
        for m in authors
    ]


def test_they_are_recovered_through_noise():
    noise = random.Random(1)
    planted = scored(
        lambda j, a: QUALITY[a] + 20 * (j == a == "a") - 15 * (j == "b") + noise.gauss(0, 8), answers=200
    )
    found = [figure for each in biases(planted) for figure in (each.leniency, each.net)]
    assert found == pytest.approx([0, 20, -15, 0, 0, 0], abs=2.5)


def test_a_judge_that_passes_everything_makes_nobody_else_look_biased():
    found = biases(scored(lambda judge, author: 100 if judge == "c" else QUALITY[author]))
    assert [(each.leniency, each.net) for each in found] == [(0, 0), (0, 0), (45, 0)]


def test_one_run_alone_cannot_tell_bias_from_leniency():
    assert biases({"a": [{"a": 90, "b": 60, "c": 60}]}) == [Bias("a", 30, None, None, 1)]


def decided(*figures):
    begun = RoundBegun(
        tournament="t", round=1, number=1, name=None, lineup=[], options={}, command="", answer_configs=[]
    )
    fixed = {"run": 1, "run_id": "", "digest": "", "answers": 1, "undecided": 0}
    fields = ("correctness", "peer_score", "cost_usd", "wall_ms")
    return decide(
        begun,
        [
            Standing(model=m, **fixed, **dict(zip(fields, f, strict=True)))
            for m, f in zip("abc", figures, strict=False)
        ],
    )


@pytest.mark.parametrize(
    ("loser", "ground"),
    [
        ((0.4, 99, 0.1, 1), "correctness"),
        ((0.5, 79, 0.1, 1), "peer_score"),
        ((0.5, 80, 0.3, 1), "cost"),
        ((0.5, 80, 0.2, 11), "wall_time"),
    ],
)
def test_the_last_goes_out_on_the_first_figure_that_differs(loser, ground):
    decision = decided(loser, (0.5, 80, 0.2, 10), (0.5, 80, 0.2, 10))
    assert (decision.eliminated, decision.decided_by) == ("a", ground)


def test_an_exact_tie_for_last_eliminates_nobody_and_says_so():
    decision = decided((0.5, 80, 0.2, 10), (1, 80, 0.2, 10), (0.5, 80, 0.2, 10))
    assert [(each.model, each.rank) for each in decision.standings] == [("b", 1), ("a", 2), ("c", 2)]
    assert (
        verdict_of(decision, Sentences("en")) == "Nobody is eliminated: an exact tie for last place (a, c)."
    )


def test_split_judges_are_not_taken_for_a_failure():
    assert decided((None, 50, 0.2, 10), (0, 0, 0.2, 10), (1, 100, 0.2, 10)).eliminated == "b"
    assert decided((None, None, 0.2, 10), (0, None, 0.1, 10)).eliminated is None


def test_file_names_are_safe_and_distinct():
    names = ["a/b", "a\\b", "A:B", "..", ".git", "nul.txt", "\0", "长" * 300, "长" * 301, "gpt-4.1"]
    safe = safe_names(names)
    assert len({name.casefold() for name in safe.values()}) == len(names)
    assert [safe[name] for name in (".git", "nul.txt", "gpt-4.1")] == ["git", "_nul.txt", "gpt-4.1"]
    assert all(
        name[0] != "." and len(name.encode()) < 255 and not set(name) & set("/\\:\0")
        for name in safe.values()
    )
