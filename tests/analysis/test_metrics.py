"""The figures of one run."""

from itertools import combinations

import pytest

from casebook.analysis.statistics import pass_at
from tests.support.banks import make_bank, mark, score_table, write_answers
from tests.support.model_server import error
from tests.support.programs import BROKEN, HALF_RIGHT, HEADERS, RIGHT, WRONG, coding, prose, task_of
from tests.support.sandboxes import require

PRICED = '[models."openai/model"]\nprice = { input = 100, output = 500 }\n'  # $0.02 an answer


@pytest.mark.parametrize(("k", "samples", "passed"), [(1, 5, 2), (2, 5, 2), (3, 6, 1), (4, 5, 2), (3, 4, 0)])
def test_pass_at_k_is_the_share_of_draws_that_hold_a_pass(k, samples, passed):
    draws = list(combinations(range(samples), k))
    assert pass_at(k, samples, passed) == pytest.approx(sum(min(d) < passed for d in draws) / len(draws))


def test_pass_at_k_by_group_with_unknown_figures_null(casebook, tmp_path):
    rows = [
        prose("A", difficulty="Hard", tags="x, y"),
        prose("B", difficulty="easy", tags="x", domain="other"),
        prose("C", difficulty="hard"),
        prose("S", difficulty="easy", tags="synthetic"),
    ]
    bank = make_bank(tmp_path, rows, HEADERS)
    passes = {"A": 1, "B": 4, "C": 0, "S": 0}
    given = [(id, "yes" if n < count else "no") for id, count in passes.items() for n in range(4)]
    done = casebook("run", bank, "--answers", write_answers(tmp_path / "a.jsonl", given), "--json")

    figures = done.run["figures"]
    assert (figures["cases"], figures["samples"], figures["solved"]) == (3, 12, 5)
    assert figures["pass_at_k"] == pytest.approx({"1": 1.25 / 3, "2": 0.5, "3": 1.75 / 3, "4": 2 / 3})
    assert figures["pass_at_1"] == done.run["pass_rate"]
    rates = {kind: {k: v["pass_at_1"] for k, v in figures[kind].items()} for kind in figures if "by_" in kind}
    assert list(rates["by_difficulty"].items()) == [("easy", 1), ("Hard", 0.125)]
    assert (rates["by_topic"], rates["by_domain"]) == ({"x": 0.625, "y": 0.25}, {"other": 1, "prose": 0.125})
    known = {name for name, value in figures.items() if value not in (None, {}) and "by_" not in name}
    assert known == {"cases", "samples", "solved", "pass_at_1", "pass_at_k"}
    assert "pass@2 50%" in done.stderr
    assert "Verdicts" not in done.stderr


def test_marks_apply_and_a_fault_is_in_no_figure(casebook, server, tmp_path):
    (tmp_path / "casebook.toml").write_text(PRICED)
    bank = make_bank(tmp_path, [*map(prose, "ABC"), prose("D", "Says yes")], HEADERS)
    server.answer = lambda request: "yes" if task_of(request) in "AD" else "no"
    server.judge = lambda request: error(400)
    run = casebook("run", bank, *server.flags(), "--json", code=3).run
    figures = run["figures"]
    assert run["cost_usd"] == pytest.approx(0.08)
    assert (figures["samples"], figures["cost_usd"], figures["cost_per_solved_usd"]) == (3, 0.06, 0.06)
    assert (figures["input_tokens"], figures["output_tokens"]) == (300, 60)
    assert figures["median_latency_ms"] <= figures["p95_latency_ms"] <= figures["wall_ms"]

    mark(bank, "Run 1 model", "B", verdict="Pass")
    mark(bank, "Run 1 model", "C", verdict="Bad case")
    casebook("triage", bank)
    figures = casebook("report", bank, "--json").run["figures"]
    assert (figures["cases"], figures["pass_at_1"], figures["cost_per_solved_usd"]) == (2, 1, 0.02)


@pytest.mark.sandbox
def test_repair_success_and_attempts_to_ac(casebook, server, tmp_path):
    require("bubblewrap")
    tries = {
        "first": [RIGHT],
        "third": [BROKEN, WRONG, RIGHT],
        "never": [WRONG] * 3,
        "overfit": [WRONG, HALF_RIGHT],
        "unwarned": [HALF_RIGHT],
        "prose": ["yes"],
    }
    bank = make_bank(tmp_path, [*map(coding, list(tries)[:-1]), prose("prose")], HEADERS)
    server.answer = lambda request: tries[task_of(request)].pop(0)
    done = casebook("run", bank, *server.flags(judges=()), "--mode", "repair", "--json")

    figures = done.run["figures"]
    assert (figures["repair_tries"], figures["attempts_to_ac"]) == (3, 2)
    assert figures["repair_success"] == pytest.approx(1 / 3)
    assert "Repair success 33%" in score_table(bank, "Run 1 model")[0]
    assert "Attempts to AC" in casebook("leaderboard", bank).stdout
