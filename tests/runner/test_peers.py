"""`--judge peers` on `run` and `regrade`."""

import pytest

from casebook.cases.case import Case, Rule
from casebook.models.model import ModelSpec
from casebook.runner.anonymity import anonymous
from tests.support.banks import journal, make_bank, write_answers
from tests.support.lineup import ANT, BEE, COD, MODELS, answering, by_model, lineup
from tests.support.model_server import ModelServer, error, judge_by_last_word, verdict
from tests.support.sandboxes import require


def results(done, model):
    return [(each["status"], each["score"]) for each in by_model(done.json["runs"])[model]["results"]]


def test_the_authors_own_opinion_changes_neither_status_nor_score(casebook, server, bank):
    answering(server, ant=["FR"], bee=["IT"])
    server.judge = lambda r: verdict({"I1": True, "N1": False}) if r.model == "ant" else judge_by_last_word(r)
    done = casebook("run", *lineup(server), "--judge", "peers", "--json")
    assert results(done, ANT) == [("fail", 0), ("pass", 100), ("pass", 100)]
    assert results(done, BEE)[1] == ("undecided", 50), "bee must not break the tie on its own answer"
    assert len(server.judged) == 27 and not any("Atlantis" in request.raw for request in server.asked)
    assert not any("openai/" in message["content"] for r in server.judged for message in r.messages)


def test_each_peer_judges_at_its_own_endpoint_also_in_a_regrade(casebook, server, bank, tmp_path):
    with ModelServer() as other:
        other.answers = server.answers
        urls = {"ant": server.url, "bee": server.url, "cod": other.url}
        tables = (
            f'[models.{name}]\nmodel = "openai/{name}"\napi_base = "{url}"\n' for name, url in urls.items()
        )
        (tmp_path / "casebook.toml").write_text(
            f'bank = "bank.xlsx"\n[run]\nmodel = {list(urls)}\n{"".join(tables)}'
        )
        casebook("run", *server.judge_flags("openai/judge"))
        assert casebook("regrade", "--run", 1, "--judge", "peers", "--json").run["judges"] == list(urls)
        assert casebook("regrade", "--json").run["judges"] == list(urls)
        assert [request.model for request in other.judged] == ["cod"] * 6
        assert not any(request.model == "cod" for request in server.requests)


@pytest.mark.sandbox
def test_quality_rules_rank_code_but_never_fail_it_and_a_resume_keeps_them(casebook, server, tmp_path):
    require("bubblewrap")
    bank = make_bank(
        tmp_path, [["echo", "Echo", '[{"input": "1", "output": "1"}]']], ["id", "question", "tests"]
    )
    rules = tmp_path / "rubrics" / "peers.md"
    rules.parent.mkdir()
    rules.write_text("Ours.\n- Uses\n  strip (weight 3)\n2. Uses main\n")
    programs = {"ant": "print(input().strip())", "bee": "print(input())", "cod": "print('2'.strip())"}
    server.answer = lambda request: f"Gladly!\n```python\n{programs[request.model]}\n```"
    server.judge = lambda request: error(400) if request.model == "cod" else judge_by_last_word(request)
    done = casebook("run", bank, *lineup(server), "--judge", "peers", "--json", code=3)
    assert results(done, ANT) == [("ungraded", None)]

    rules.write_text("Nothing is listed.")
    server.judge = judge_by_last_word
    done = casebook("resume", bank, "--json")
    assert [results(done, model) for model in MODELS] == [[("pass", 75)], [("pass", 0)], [("fail", 0)]]
    assert not any("Gladly" in request.raw or "Uses" in request.system for request in server.judged)
    assert journal(tmp_path, 3, "judged") == []
    assert "lists no rule" in casebook("regrade", bank, code=2).stderr


def test_a_set_up_that_peers_cannot_serve_is_refused_with_its_fix(casebook, server, bank, tmp_path):
    peers, ready = ("--judge", "peers"), write_answers(tmp_path / "ready.jsonl", [("FR", "Paris")])
    for flags, words in [
        (lineup(server, [BEE, COD]), "at least 3 models"),
        ([*lineup(server), "--judge", "local"], "cannot be mixed"),
        ([*lineup(server), "--judge-api-base", server.url], "their own endpoints"),
        (["--answers", ready], "cannot be asked to judge"),
    ]:
        assert words in casebook("run", *flags, *peers, code=2).stderr
    assert server.requests == []
    casebook("run", *server.flags())
    assert "at least 3 models" in casebook("regrade", *peers, code=2).stderr


@pytest.mark.parametrize(
    ("name", "answer", "shown"),
    [
        (
            "openai/gpt-4o",
            "GPT-4o thinks so. I'm ChatGPT, by OpenAI.",
            "[name] thinks so. I'm [name], by [name].",
        ),
        ("anthropic/claude-sonnet-4", "Yes.\n— Claude 4", "Yes.\n— [name]"),
        ("anthropic/claude-sonnet-4", "As Claude, I like Claude Monet.", "As [name], I like [name] Monet."),
        ("anthropic/claude-sonnet-4", "Claude Monet painted it.", None),
        ("openai/qwen2.5-7b", "我是通义千问，由阿里云开发。", "我是[name]，由[name]开发。"),
        ("openai/gpt-4o", "from openai import OpenAI\n", None),
        ("openai/gpt-4o", "from openai import OpenAI, Stream\n", None),
        ("openai/fast", "Quicksort is fast. I am steadfast.", None),
        ("openai/fast", "As it is fast, use it.", None),
        ("openai/fast", "fast", None),
        ("openai/fast", "x = 1\n# Author: fast\n", "x = 1\n# Author: [name]\n"),
        ("gemini/gemini-pro", "I am sure that it is Gemini.", None),
    ],
)
def test_a_models_own_name_is_masked_and_its_meaning_is_not(name, answer, shown):
    case = Case("c", "Tell me.", must_include=(Rule("I1", "Names Gemini"),))
    assert anonymous(answer, ModelSpec(name, name), case) == (shown or answer)
