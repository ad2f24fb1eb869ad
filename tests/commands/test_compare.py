"""Comparisons, their baselines and the gates."""

import pytest

from casebook.analysis.statistics import mcnemar, wilson
from tests.support.banks import answers, case_json, edit, journal, make_bank, score_table
from tests.support.model_server import error, judge_by_last_word, verdict
from tests.support.workbooks import read_tab, tab_names


@pytest.mark.parametrize(
    ("passed", "cases", "interval"),
    [(0, 20, (0, 0.1611)), (21, 30, (0.5212, 0.8334)), (70, 100, (0.6042, 0.7811))],
)
def test_wilsons_interval(passed, cases, interval):
    assert wilson(passed / cases, cases) == pytest.approx(interval, abs=5e-5)


@pytest.mark.parametrize(
    ("fixed", "broke", "p"),
    [(0, 0, 1), (1, 0, 1), (5, 0, 0.0625), (0, 6, 0.03125), (10, 2, 0.0386), (900, 900, 1)],
)
def test_mcnemars_exact_test(fixed, broke, p):
    assert mcnemar(fixed, broke) == pytest.approx(p, abs=5e-5)


def test_one_fix_one_regression_and_three_that_cannot_be_compared(casebook, server, tmp_path):
    bank = make_bank(tmp_path, [[id, f"{id}?", "Says yes", ""] for id in "ABCD"])
    server.answer = lambda request: "no" if request.question == "A?" else "yes"
    casebook("run", bank, *server.flags(), "--prompt-version", "v1")
    edit(bank, "Cases", C4="Clearly says yes", A6="E", B6="E?", C6="Says yes")
    server.answer = lambda request: "no" if request.question == "B?" else "yes"
    server.judge = lambda request: error(400) if "D?" in request.question else judge_by_last_word(request)
    done = casebook(
        "run", bank, *server.flags(), "--prompt-version", "v2", "--fail-on-regression", "--json", code=3
    )

    comparison = done.run["comparison"]
    assert (comparison["baseline"], comparison["changed"], comparison["p_value"]) == (
        1,
        ["prompt_version"],
        1,
    )
    assert (comparison["fixed"], comparison["broke"]) == (["A"], ["B"])
    assert comparison["not_comparable"] == {"C": "rules edited", "D": "ungraded in this run", "E": "new case"}
    broke = comparison["flips"][0]
    assert (broke["cause"], broke["answer_before"], broke["answer_after"]) == ("prompt", "yes", "no")
    assert [rule["id"] for rule in broke["rules"]] == ["I1"]
    assert "could be noise" in done.stderr
    first = score_table(bank, "Run 2 model v2")[1][0]
    assert (first["Case"], first["Change"], first["Earlier answer"]) == ("B", "Broke", "yes")
    assert casebook("compare", bank, "--json").json == comparison
    assert "B" in casebook("compare", bank, "--fail-on-regression", code=3).stdout


def test_the_baseline_is_the_models_latest_whole_run(casebook, server, bank):
    def baseline(model, *flags):
        return casebook("run", *server.flags(model), *flags, "--no-tab", "--json").run["comparison"]

    assert baseline("openai/a") is None
    server.answers = answers("FR")
    other = baseline("openai/b", "--fail-on-regression", "--environment", "cloud")
    assert (other["baseline"], other["broke"], other["changed"]) == (1, ["FR"], ["model", "environment"])
    assert baseline("openai/a", "--case", "IT")["baseline"] == 1
    assert baseline("openai/a")["baseline"] == 1
    assert baseline("openai/a", "--baseline", "openai/b")["baseline"] == 2
    assert "More than one thing changed" in casebook("report", "--run", "openai/b").stdout


def test_gates(casebook, server, bank):
    server.answers = answers("FR")
    casebook("run", *server.flags(), "--min-pass-rate", "0.66", "--fail-on-regression")
    assert "66.67%" in casebook("run", *server.flags(), "--min-pass-rate", "70%", code=1).stdout
    edit(bank, "Cases", D2="Names Oz", D3="Names Oz", D4="Names Oz")
    assert (
        "No case can be compared" in casebook("run", *server.flags(), "--fail-on-regression", code=1).stdout
    )


def test_a_changed_system_prompt_keeps_a_case_comparable(casebook, server, bank):
    casebook("run", *server.flags())
    edit(bank, "Cases", E1="system_prompt", E2="Be vague.")
    server.answers = answers("FR", "IT")
    comparison = casebook("run", *server.flags(), "--json").run["comparison"]
    assert (comparison["changed"], comparison["broke"]) == (["system_prompt"], ["FR", "IT"])
    assert [flip["cause"] for flip in comparison["flips"]] == ["prompt", "chance"]


def test_samples_that_disagree_are_flaky_and_not_a_flip(casebook, server, bank):
    casebook("run", *server.flags())
    replies = iter(["Paris", "Lyon"])
    server.answer = lambda request: next(replies)
    comparison = casebook("run", *server.flags(), "--case", "FR", "--repeat", 2, "--json").run["comparison"]
    assert (comparison["flaky"], comparison["broke"]) == (["FR"], [])


def test_a_flip_is_put_down_to_chance_flakiness_or_the_judge(casebook, server, bank):
    def causes(*wrong):
        server.answers = answers(*wrong)
        comparison = casebook("run", *server.flags(), "--json").run["comparison"]
        return comparison and {flip["id"]: flip["cause"] for flip in comparison["flips"]}

    causes()
    assert causes("FR") == {"FR": "chance"}
    server.judge = lambda request: verdict({"I1": "Lima" not in request.raw, "N1": False})
    assert causes() == {"FR": "flaky", "PE": "judge"}


def test_a_regrade_asks_no_model_and_takes_its_sources_place(casebook, server, bank, tmp_path):
    casebook("run", *server.flags())
    casebook("run", *server.flags())
    edit(bank, "Cases", C2="Names Lyon", B3="Largest city of Italy?")
    server.requests.clear()
    done = casebook("regrade", "--run", 1, "--json")

    assert not server.asked and "IT" in done.stderr
    assert (done.run["run"], done.run["regrade_of"], done.statuses) == (3, 1, {"FR": "fail", "PE": "pass"})
    comparison = done.run["comparison"]
    assert (comparison["baseline"], comparison["changed"], comparison["broke"]) == (1, ["rules"], ["FR"])
    assert comparison["flips"][0]["cause"] == "rules"
    assert [entry["run"] for entry in case_json(tmp_path)["FR"]["execution_history"]] == [1, 2, 3]
    assert casebook("run", *server.flags(), "--json").run["comparison"]["baseline"] == 2
    assert casebook("regrade", *server.judge_flags("openai/other"), "--json").run["comparison"][
        "changed"
    ] == ["judge"]


def test_a_regrade_with_a_new_key_keeps_the_judges_endpoint(casebook, server, bank):
    casebook("run", *server.flags(), "--case", "FR")
    # Were the endpoint lost, this is where the request would go.
    env = {"NEW_KEY": "sk-rotated-123", "OPENAI_BASE_URL": server.url.replace("/v1", "/elsewhere")}
    casebook("regrade", "--judge-api-key-env", "NEW_KEY", env=env)
    assert server.judged[-1].headers["Authorization"] == "Bearer sk-rotated-123"
    assert journal(bank.parent, 2)[0]["grading"]["judges"][0]["api_base"] == server.url


def test_the_overview_and_history_follow_the_runs(casebook, server, bank):
    for wrong in (["FR"], []):
        server.answers = answers(*wrong)
        casebook("run", *server.flags())
    assert tab_names(bank) == ["Cases", "Overview", "Run 1 model", "Run 2 model"]
    rows = [[cell for cell in row if cell is not None] for row in read_tab(bank, "Overview")]
    assert "rewrites this tab" in rows[1][0]
    first, second = (row for row in rows if row and row[0] in ("1 · model", "2 · model"))
    assert (first[1], second[1]) == (pytest.approx(2 / 3), 1)
    assert ["Capital of France?", "FR", "Pass", "Fail"] in rows
    assert [run["passed"] for run in casebook("history", "--json").json["runs"]] == [2, 3]
    runs = casebook("history", "--case", "FR", "--json").json["runs"]
    assert [run["results"][0]["status"] for run in runs] == ["fail", "pass"]
