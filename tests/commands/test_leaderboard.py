"""Which runs are ranked together, and in what order."""

import time
from datetime import date, timedelta

from tests.support.banks import edit, make_bank, mark, score_table, write_answers
from tests.support.model_server import error, judge_by_last_word, verdict
from tests.support.programs import HEADERS, prose, task_of


def solving(server, **solved):
    """Each model, by its name without the provider, passes the cases whose letters it is given."""
    server.answer = lambda request: "yes" if task_of(request) in solved[request.model] else "no"
    return [*server.flags(*(f"openai/{name}" for name in solved)), "--no-tab"]


def standings(board):
    return [(row["rank"], row["model"].removeprefix("openai/"), row["run"]) for row in board["rows"]]


def test_correctness_then_cost_then_wall_time(casebook, server, tmp_path):
    prices = {"best": 9, "dear": 5, "slow": 1, "quick": 1}
    (tmp_path / "casebook.toml").write_text(
        "".join(
            f'[models."openai/{name}"]\nprice = {{ input = {n}, output = {n} }}\n'
            for name, n in prices.items()
        )
    )
    bank = make_bank(tmp_path, [prose("A"), prose("B"), prose("S", tags="synthetic")], HEADERS)
    flags = solving(server, unpriced="AS", dear="AS", slow="A", quick="A", best="AB")
    answer = server.answer
    server.answer = lambda request: time.sleep(request.model == "slow") or answer(request)
    casebook("run", bank, *flags)

    (board,) = casebook("leaderboard", bank, "--json").json["boards"]
    assert [name for _, name, _ in standings(board)] == ["best", "quick", "slow", "dear", "unpriced"]
    assert (board["cases"], board["rows"][0]["correctness"]) == (2, 1)
    assert board["rows"][-1]["figures"]["cost_usd"] is None
    shown = casebook("leaderboard", bank, "--by", "domain", env={"COLUMNS": "60"}).stdout
    assert max(map(len, shown.splitlines())) <= 60
    assert "$/solved" in shown
    assert "By domain" in shown


def test_an_incomplete_run_cannot_win_on_the_cases_that_it_lacks(casebook, server, tmp_path):
    bank = make_bank(tmp_path, list(map(prose, "ABCD")), HEADERS)
    flags = solving(server, lucky="AB", down="", steady="AB", weak="A")
    answer = server.answer
    lacks = {"lucky": "CD", "down": "ABCD"}
    server.answer = lambda r: error(400) if task_of(r) in lacks.get(r.model, "") else answer(r)
    casebook("run", bank, *flags, code=3)

    (board,) = casebook("leaderboard", bank, "--json").json["boards"]
    assert standings(board) == [(1, "steady", 3), (2, "lucky", 1), (3, "weak", 4), (None, "down", 2)]
    lucky = board["rows"][1]
    assert (lucky["complete"], lucky["ungraded"], lucky["pass_rate"], lucky["assured"]) == (False, 2, 1, 0.5)
    assert "openai/lucky is incomplete" in casebook("leaderboard", bank).stdout


def test_other_settings_and_cases_make_other_boards(casebook, server, tmp_path):
    bank = make_bank(tmp_path, [prose("A", tags="first"), prose("B")], HEADERS)
    (tmp_path / "casebook.toml").write_text('[suites.first]\ntag = "first"\n')
    casebook("run", bank, *solving(server, a="AB"), "--temperature", "0.5", "--prompt-version", "v2")
    casebook("run", bank, *solving(server, a="AB"), "--mode", "repair")
    casebook("run", bank, *solving(server, old="AB"))
    edit(bank, "Cases", D3="regex: yes")
    casebook("run", bank, *solving(server, a="AB", b="A"))
    casebook("run", bank, *solving(server, a=""))
    casebook("run", bank, *solving(server, c="A"), "--case", "A")

    first, *others = casebook("leaderboard", bank, "--json").json["boards"]
    assert (standings(first), first["differences"]) == ([(1, "b", 5), (2, "a", 6)], {})
    assert [list(board["differences"]) for board in others] == [
        ["cases"],
        ["cases", "mode", "attempts"],
        ["cases", "prompt", "sampling"],
        ["cases"],
    ]
    assert others[0]["differences"]["cases"] == "1 case with another question or key"
    shown = casebook("leaderboard", bank).stdout
    assert "repair mode (first board: model mode)" in " ".join(shown.split())
    assert "1 more board" in shown
    on_suite = casebook("leaderboard", bank, "--suite", "first", "--json").json["boards"][0]
    assert {run for _, _, run in standings(on_suite)} == {3, 5, 6, 7}


def test_a_regrade_takes_its_sources_place_and_equals_share_a_rank(casebook, tmp_path):
    bank = make_bank(tmp_path, list(map(prose, "AB")), HEADERS)
    for model, replies in [("a", ["no", "no"]), ("a", ["yes", "no"]), ("b", ["no", "no"])]:
        answers = write_answers(tmp_path / "a.jsonl", zip("AB", replies, strict=True))
        casebook("run", bank, "--answers", answers, "--model", model)
    mark(bank, "Run 3 b", "B", verdict="Pass")
    casebook("triage", bank)
    casebook("regrade", bank, "--run", "1", "--no-tab")
    casebook("regrade", bank, "--run", "3", "--no-tab")

    (board,) = casebook("leaderboard", bank, "--json").json["boards"]
    # The mark holds wherever B got the answer "no".
    assert standings(board) == [(1, "a", 2), (2, "b", 5)]
    mark(bank, "Run 3 b", "A", verdict="Bad case")
    casebook("triage", bank)
    assert standings(casebook("leaderboard", bank, "--json").json["boards"][0]) == [(1, "a", 2), (1, "b", 5)]


def test_freshness_views_use_each_models_own_cut_off(casebook, server, tmp_path):
    def ago(days):
        return (date.today() - timedelta(days)).isoformat()

    ages = {"A": ago(900), "B": ago(200), "C": ago(60), "D": ago(5), "E": ""}
    rows = [[*prose(id), day, "yes" if id == "E" else "no"] for id, day in ages.items()]
    bank = make_bank(tmp_path, rows, [*HEADERS, "published_at", "private"])
    casebook("run", bank, *solving(server, early="ABC", late="AD", undated="ABCDE"))
    assert "cutoff =" in casebook("leaderboard", bank, "--suite", "post-cutoff", code=2).stderr
    (tmp_path / "casebook.toml").write_text(
        f'[models."openai/early"]\ncutoff = {ago(400)}\n[models."openai/late"]\ncutoff = {ago(30)}\n'
    )

    undated, early, late = (
        {name: (view["cases"], view["pass_rate"]) for name, view in row["views"].items()}
        for row in casebook("leaderboard", bank, "--json").json["boards"][0]["rows"]
    )
    assert (undated["post-cutoff"], early["post-cutoff"][0], late["post-cutoff"]) == ((0, None), 3, (1, 1))
    assert [late[view] for view in ("all", "fresh-90d", "fresh-30d", "private")] == [
        (5, 0.4),
        (2, 0.5),
        (1, 1),
        (1, 0),
    ]
    after = casebook("leaderboard", bank, "--suite", "post-cutoff", "--json").json
    assert standings(after["boards"][0]) == [(1, "late", 2), (2, "early", 1)]
    assert "openai/undated is left out" in after["warnings"][0]
    assert 'Did you mean "fresh-90d"' in casebook("leaderboard", bank, "--suite", "fresh-90", code=2).stderr


def test_peer_score_breaks_a_tie_and_self_bias_is_shown(casebook, server, tmp_path):
    bank = make_bank(tmp_path, [prose("A", "Says yes\nSays please\nSays thanks\nSays goodbye")], HEADERS)
    replies = {"vain": "yes vain", "fair": "yes please", "good": "yes please thanks"}
    server.answer = lambda request: replies[request.model]
    server.judge = lambda request: (
        verdict(dict.fromkeys(request.judging[1], True))
        if request.model == "vain" and "vain" in request.judging[0]
        else judge_by_last_word(request)
    )
    models = server.flags(*(f"openai/{name}" for name in replies), judges=())
    done = casebook("run", bank, *models, "--judge", "peers", "--json")

    assert [run["peer_score"] for run in done.json["runs"]] == [25, 50, 75]
    assert [run["self_bias"]["net"] for run in done.json["runs"]] == [75, 0, 0]
    assert "Self-bias +75.0 points, or +75.0 net of its leniency." in done.stderr
    assert "Peer score 25.0" in score_table(bank, "Run 1 vain")[0]
    (board,) = casebook("leaderboard", bank, "--json").json["boards"]
    assert standings(board) == [(1, "good", 3), (2, "fair", 2), (3, "vain", 1)]
    assert {bias["model"]: bias["raw"] for bias in board["self_bias"]}["openai/vain"] == 75
    assert "+75.0" in casebook("leaderboard", bank).stdout


def test_a_bank_with_no_runs_has_no_boards(casebook, bank):
    assert casebook("leaderboard", "--json").json["boards"] == []
