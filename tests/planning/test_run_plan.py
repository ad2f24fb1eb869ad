"""Bad input gets its place and its fix, before any call, and nothing is recorded."""

import pytest

from tests.support.banks import make_bank
from tests.support.model_server import error


def test_all_of_a_banks_problems_are_listed_at_once(casebook, server, tmp_path):
    rows = [["a", "A?", "Rule", "high"], ["a", "B?", "Rule", ""], ["c", "C?", "regex:(", ""]]
    make_bank(tmp_path, rows, ["id", "question", "must_include", "pass_score"])
    for command in (["check"], ["sync"], ["run", *server.flags()]):
        done = casebook(*command, "bank.xlsx", "--json", code=2)
        assert all(cell in done.stderr for cell in ("tab Cases", "D2", "A3", "C4"))
        assert len(done.json["errors"]) == 3
    assert not server.requests
    assert [path.name for path in tmp_path.iterdir()] == ["bank.xlsx"]


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--judge openai/j", "No model was named"),
        ("--model openai/x --api-base URL", "No judge was named"),
        ("--model anthropic/x JUDGE", "ANTHROPIC_API_KEY"),
        ("--model nobody/x JUDGE", "who serves"),
        ("BOTH --case FE", "no case"),
        ("BOTH --suite fresh-30", "fresh-30d"),
        ("BOTH --suite post-cutoff", "cutoff = "),
        ("BOTH --scores scores.csv", "cannot take a tab"),
        ("BOTH --baseline 7", "no runs yet"),
        ("BOTH --max-cost 1", "price"),
        ("BOTH --min-pass-rate most", "80%"),
        ("JUDGE --answers missing.jsonl", "missing.jsonl"),
        ("JUDGE --answers-column GPT5", "must_include"),
    ],
)
def test_a_bad_set_up_stops_at_once_with_the_fix(casebook, server, bank, tmp_path, flags, advice):
    parts = {"URL": [server.url], "JUDGE": server.judge_flags("openai/j"), "BOTH": server.flags()}
    given = (flag for word in flags.split() for flag in parts.get(word, [word]))
    done = casebook("run", *given, "--json", code=2)
    assert advice in done.stderr and advice in "".join(done.json["errors"])
    assert not server.requests and not (tmp_path / "runs").exists()


def test_a_wrong_key_records_nothing_and_takes_no_number(casebook, server, bank, tmp_path):
    working, server.answer = server.answer, lambda request: error(401, "Incorrect API key")
    before = bank.read_bytes()
    assert "key" in casebook("run", *server.flags(), "--concurrency", 1, code=2).stderr
    assert len(server.requests) == 1 and bank.read_bytes() == before
    assert not list(tmp_path.rglob("journal.jsonl"))
    server.answer = working
    assert casebook("run", *server.flags(), "--json").run["run"] == 1


def test_every_bad_line_of_an_answers_file_is_named(casebook, server, bank, tmp_path):
    lines = [
        '{"id": "FR", "answer": "Paris"}',
        "",
        '{"id": "IT"',
        '{"id": "PER", "answer": ""}',
        '{"id": "PE"}',
    ]
    (tmp_path / "a.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    done = casebook("run", "--answers", "a.jsonl", *server.judge_flags("openai/j"), code=2)
    assert [f"line {number}:" in done.stderr for number in range(1, 6)] == [False, False, True, True, True]
    assert 'Did you mean "PE"?' in done.stderr


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("bank = bank.xlsx", "line 1"),
        ('model = "x"', "[run]"),
        ('[run]\nmodels = ["x"]', 'Did you mean "model"?'),
        ('[run]\nrepeat = "3"', "under [run], at repeat: expected a whole number"),
        ('[run]\nsandbox = "none"', "--sandbox none"),
        ('[models.x]\napi_key = "sk-secret"', "api_key_env"),
        ('[models.x]\ncutoff = "June"', "under [models.x], at cutoff: expected a date"),
        ("format = 2", "newer casebook"),
    ],
)
def test_a_mistake_in_the_settings_is_named(casebook, tmp_path, text, advice):
    (tmp_path / "casebook.toml").write_text(text)
    done = casebook("check", "bank.xlsx", code=2)
    assert "casebook.toml" in done.stderr and advice in done.stderr and "sk-secret" not in done.stderr


def test_no_output_is_written_over_the_bank_or_history(casebook, bank, tmp_path):
    before = bank.read_bytes()
    (tmp_path / "link.json").symlink_to(bank)
    for out in ("bank.xlsx", "link.json", "runs/bank/1/journal.jsonl", "casebook.toml"):
        casebook("sync", "--out", out, code=2)
    casebook("export", "--format", "prompts", "--out", "bank.xlsx", code=2)
    assert bank.read_bytes() == before
