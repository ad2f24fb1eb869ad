"""What a model drafts: rules for a captured conversation, and variants of a case."""

import json

from tests.support.model_server import error

CHAT = "User: Is 91 prime?\nAssistant: Yes.\nWanted: Says that it is 7 times 13"
RULES = {
    "must_include": ["Says that 91 is not prime"],
    "must_not_include": ["Calls 91 prime"],
    "domain": "maths",
    "failure_category": "procedural",
}


def writer(server, name="openai/writer"):
    return ["--model", name, "--api-base", server.url]


def variants(request):
    asked = json.loads(request.messages[1]["content"])
    numbers = range(len(asked["existing_variants"]), 9)
    listed = [{"user_input": f"{asked['user_input']} #{number}", "expected": number} for number in numbers]
    return json.dumps({"variants": [{"user_input": asked["user_input"], "expected": "a copy"}, *listed]})


def test_drafted_rules_stay_disabled_and_are_paid_for_once(casebook, server, small_bank, cases_of):
    server.answer = lambda request: f'<think>{{"x": 1}}</think>Here:\n```json\n{json.dumps(RULES)}\n```'
    assert "write yes under enabled" in casebook("capture", small_bank, *writer(server), input=CHAT).stdout
    case = cases_of("bank.xlsx")["CASE-010"]
    assert [rule.text for rule in case.rules] == ["Says that 91 is not prime", "Calls 91 prime"]
    assert (case.domain, case.failure_category) == ("maths", "Procedures")
    assert (case.enabled, case.tags, case.expected) == (False, ("draft",), "Says that it is 7 times 13")
    casebook("capture", small_bank, *writer(server), input=CHAT)
    assert len(server.requests) == 1


def test_an_unusable_draft_is_asked_for_again(casebook, server, small_bank, cases_of):
    replies = iter(["Looks fine to me.", json.dumps({"must_include": ["regex: ("]}), json.dumps(RULES)])
    server.answer = lambda request: next(replies)
    casebook("capture", small_bank, *writer(server), input=CHAT)
    assert len(cases_of("bank.xlsx")["CASE-010"].rules) == 2


def test_a_refused_key_leaves_the_bank_alone(casebook, server, small_bank):
    before = small_bank.read_bytes()
    server.answer = lambda request: error(401, "bad key")
    assert "Nothing was added" in casebook("capture", small_bank, *writer(server), input=CHAT, code=2).stderr
    assert small_bank.read_bytes() == before


def test_variants_are_synthetic_disabled_and_topped_up_to_the_count(casebook, server, small_bank, cases_of):
    server.answer = variants
    flags = ["generate", small_bank, *writer(server), "--domain", "maths", "--json", "--count"]
    assert casebook(*flags, 2).json["added"] == ["CASE-009-v1", "CASE-009-v2"]
    assert casebook(*flags, 2).json["added"] == [] and len(server.requests) == 1
    report = casebook(*flags, 3).json
    assert (report["added"], report["warnings"]) == (["CASE-009-v3"], [])
    case = cases_of("bank.xlsx")["CASE-009-v3"]
    assert (case.user_input, case.expected, case.domain) == ("What is 17 * 3? #2", "2", "maths")
    assert (case.parent, case.tags, case.enabled) == ("CASE-009", ("synthetic",), False)


def test_a_writer_that_is_under_test_draws_a_warning(casebook, server, small_bank):
    casebook("run", small_bank, *server.flags("openai/small"), "--no-tab")
    server.answer = variants
    outcome = casebook(
        "generate", small_bank, *writer(server, "openai/small"), "--case", "CASE-008", "--dry-run"
    )
    assert "openai/small is also a model under test" in outcome.stderr


def test_what_was_drafted_is_kept_when_one_case_fails(casebook, server, small_bank):
    server.answer = lambda request: "No." if "stock" in request.raw else variants(request)
    report = casebook("generate", small_bank, *writer(server), "--count", 1, "--json", code=3).json
    assert report["added"] == ["CASE-009-v1"] and "CASE-008: not drafted" in report["left_out"][0]
    server.answer = variants
    assert casebook("generate", small_bank, *writer(server), "--count", 1, "--json").json["added"] == [
        "CASE-008-v1"
    ]


def test_a_question_that_was_saved_twice_gets_one_drafted_row(casebook, server, small_bank, write):
    server.answer = lambda request: json.dumps(RULES)
    write("fails/1.txt", CHAT)
    folder = write("fails/2.txt", CHAT.replace("Yes.", "Surely.")).parent
    report = casebook("capture", small_bank, "--from", folder, *writer(server), "--json").json
    assert report["added"] == report["disabled"] == ["CASE-010"]
