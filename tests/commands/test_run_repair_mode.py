from tests.support.code_bank import (
    ONLY_VISIBLE,
    RIGHT,
    RIGHT_DIFF,
    WRONG,
    WRONG_DIFF,
    asked,
    attempts,
    block,
    in_turn,
    leaks,
)
from tests.support.model_server import error

ALL_PASS = {"double": "pass", "add": "pass", "prose": "pass"}


def test_the_model_sees_visible_failures_and_no_key(casebook, server, coding_bank, tmp_path):
    server.answer = in_turn(double=["No.", block(WRONG), block(RIGHT)], add=[WRONG_DIFF, RIGHT_DIFF])
    outcome = casebook("run", *server.flags(judges=()), "--mode", "repair", "--attempts", 4, "--json")
    assert (outcome.run["mode"], outcome.statuses) == ("repair", ALL_PASS)
    used = {case: attempt.get("attempts", 1) for case, attempt in attempts(tmp_path).items()}
    assert used == {"double": 3, "add": 2, "prose": 1}
    feedback = asked(server, "double")[-1].question
    assert "23" in feedback and "42" in feedback
    assert "test_one" in asked(server, "add")[-1].question
    assert not leaks("".join(request.raw for request in server.requests))


def test_hidden_tests_grade_the_last_attempt_and_earn_no_other(casebook, server, coding_bank):
    server.answer = in_turn(double=[block(ONLY_VISIBLE), block(RIGHT)], add=[WRONG_DIFF], prose=["Rome"])
    outcome = casebook("run", *server.flags(judges=()), "--mode", "repair", "--attempts", 2, "--json")
    assert [result["verdict"] for result in outcome.run["results"]] == ["WA", "FAIL", None]
    assert [len(asked(server, case)) for case in ("double", "add", "prose")] == [1, 2, 1]
    assert not leaks("".join(request.raw for request in server.requests))


def test_a_fault_in_a_later_attempt_is_ungraded_until_resumed(casebook, server, coding_bank):
    server.answer = in_turn(double=[block(WRONG), error(500)])
    flags = [*server.flags(judges=()), "--mode", "repair", "--case", "double", "--json"]
    assert casebook("run", *flags, code=3).statuses == {"double": "ungraded"}
    server.answer = in_turn(double=[block(WRONG), block(RIGHT)])
    assert casebook("resume", "--json").statuses == {"double": "pass"}
