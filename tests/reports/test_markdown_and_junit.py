"""`compare --markdown` and `--junit`."""

from xml.etree import ElementTree

from markdown_it import MarkdownIt

from tests.support.banks import make_bank, mark, write_answers
from tests.support.model_server import error, verdict

MARKUP = (
    "@someone #12 https://example.com ![x](y) <img src=x> ]]> | `a` ``b``\n```\n</details>\n\n# x\r# y"
    f"\n{'`' * 300}\n\x1b[31m\0\ufffe\ud800\u2028<b>&amp;"
)


def live_text(markdown):
    """All that a reader would treat as anything but code."""
    tokens = [each for token in MarkdownIt().parse(markdown) for each in token.children or [token]]
    assert not {token.type for token in tokens} & {"link_open", "image", "html_inline", "fence"}
    return " ".join(token.content for token in tokens if token.type not in ("code_inline", "code_block"))


def test_markup_stays_text_and_the_summary_fits_a_comment(casebook, server, tmp_path):
    ids = [f"@someone`<b>{number}" for number in range(60)]
    bank = make_bank(tmp_path, [[id, f"{id}?", "Is like [this](https://example.com) yes", ""] for id in ids])
    for answer in (MARKUP + "yes", MARKUP + "长" * 20_000):
        ready = write_answers(tmp_path / "answers.jsonl", [(id, answer) for id in ids])
        flags = ["--model", "@someone", "--no-tab", *server.judge_flags("openai/judge")]
        casebook("run", bank, "--answers", ready, *flags)
    files = ["--markdown", "out/pr.md", "--junit", "out/junit.xml"]
    casebook("compare", bank, *files, "--fail-on-regression", code=1)

    summary = (tmp_path / "out" / "pr.md").read_text(encoding="utf-8")
    live = live_text(summary)
    assert not any(sign in live for sign in ("@", "#", "example.com", "<img", "<b>", "`"))
    assert "60 broke" in live and "Gate failed" in live and "more than fits" in live
    assert "<img src=x>" in summary and 50_000 < len(summary.encode()) <= 60_000
    assert live.count("<details>") == live.count("</details>") > 10
    cases = ElementTree.parse(tmp_path / "out" / "junit.xml").findall("*/testcase")
    assert [case.get("name") for case in cases] == ids
    assert "]]>" in cases[0].findtext("system-out") and "Broke since run 1" in cases[0].findtext("failure")


def test_a_first_run_has_files_too_and_a_fault_is_an_error(casebook, server, tmp_path):
    ids = ["pass", "fail", "fault", "tie", "bad"]
    bank = make_bank(tmp_path, [[id, f"{id}?", "Says yes", ""] for id in ids])

    def judge(request):
        answer = request.judging[0]
        passed = request.model == "a" if answer == "tie?" else answer == "pass?"
        return error(400) if answer == "fault?" else verdict({"I1": passed})

    server.judge = judge
    casebook("run", bank, *server.flags(judges=["openai/a", "openai/b"]), code=3)
    mark(bank, "Run 1 model", "bad", verdict="Bad case")
    casebook("triage", bank)
    done = casebook("compare", bank, "--markdown", "pr.md", "--junit", "junit.xml", "--json")

    assert done.json == {"baseline": None, "run": 1, "pass_rate": 0.5, "gate_failures": []}
    summary = (tmp_path / "pr.md").read_text(encoding="utf-8")
    assert "no earlier run" in summary and "1 ungraded" in summary
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["5", "1", "1", "2"]
    kinds = [case[0].tag if len(case) else None for case in suite.findall("testcase")]
    assert kinds == [None, "failure", "error", "skipped", "skipped"]
    casebook("compare", bank, "--min-pass-rate", "50%", code=3)

    before = bank.read_bytes()
    for flags in (["--junit", bank], ["--markdown", "runs/bank/x.md"], ["--markdown", "a", "--junit", "./a"]):
        casebook("compare", bank, *flags, code=2)
    assert bank.read_bytes() == before
