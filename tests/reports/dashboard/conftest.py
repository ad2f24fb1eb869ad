"""One history, with a marker planted in every private text, and one browser for all the tests."""

import json

import pytest

from casebook import Workspace
from tests.support.banks import make_bank, mark
from tests.support.command import Casebook
from tests.support.model_server import ModelServer, completion, error

MARKUP = (
    '</script><script>window.broken = 1</script><img src=x onerror="window.broken = 1"><!-- <script>'
    "{{ 7 * 7 }} **bold** &amp; \x1b[31m \u202e \u2028 </dialog><style>body{display:none}</style>"
)
TAG = "<img src=x onerror=alert(1)>"
HEADERS = ["id", "question", "must_include", "domain", "system_prompt", "conversation", "expected"]
HEADERS += ["tags", "owner", "tests", "must_not_include"]
TESTS = [{"input": "2", "output": "4", "visible": True}, {"input": "SECRET-input", "output": "SECRET-output"}]
ROWS = [
    ["BROKE", "SECRET-question one?", "SECRET-rule Paris", "travel", "SECRET-system", "", "SECRET-expected"],
    ["FIXED", "法国的首都是哪里？", "提到 巴黎", "Travel", "", "User: SECRET-turn\nAssistant: Yes"],
    ["DOWN", "Down?", "Says yes", "law", "", "", "", "SECRET-tag", "SECRET-metadata"],
    ["MARKED", "Marked?", "Says yes", "law", "", "", "", "", "", "", "SECRET-veto"],
    ["__proto__", f"Markup? {TAG}", f"{TAG} Says yes", TAG],
    ["CODE", "Double it.", "", "code", "", "", "", "", "", json.dumps(TESTS)],
]
CODE = "```python\n# SECRET-code\nprint(int(input()) * {})\n```"


def _answer(request):
    first = "first" in request.system
    if "Double it" in request.raw:
        return CODE.format(2 if len(request.messages) > 2 else 3)
    replies = {
        ROWS[0][1]: f"<think>SECRET-reasoning</think>SECRET-answer: it is {'Paris' if first else 'Lyon'}.",
        ROWS[1][1]: "法国的首都是里昂。" if first else "法国的首都是巴黎。",
        "Down?": "yes",
        "Marked?": "Certainly.",
    }
    text = replies.get(request.question, f"{MARKUP} {'yes' if first else 'x' * 3000}")
    return completion(text)


def _judge(request):
    answer, rules = request.judging
    words = {id: text.split()[-1] for id, text in rules.items()}
    found = [
        {
            "id": id,
            "present": word in answer,
            "reason": f"SECRET-reason {TAG}",
            "quote": word * (word in answer),
        }
        for id, word in words.items()
    ]
    if "SECRET-answer" in answer:
        found[0]["quote"] = "SECRET-answer"
    return json.dumps({"rules": found, "category": "Facts"})


@pytest.fixture(scope="package")
def history(tmp_path_factory):
    """Runs 1 and 2 are a priced model's, 3 is an unpriced one's, and 4 is in repair mode."""
    folder = tmp_path_factory.mktemp("dashboard")
    casebook = Casebook(folder)
    prompts = [["version", "system_prompt"], ["v1", "SECRET-prompt first"], ["v2", "SECRET-prompt second"]]
    bank = make_bank(folder, ROWS, HEADERS, Prompts=prompts)
    (folder / "casebook.toml").write_text(
        'bank = "bank.xlsx"\n[categories]\nTone = "Meta"\n'
        '[models.priced]\nmodel = "openai/priced"\nprice = {input = 10, output = 50}\n'
    )
    with ModelServer() as server:
        server.answer, server.judge = _answer, _judge
        casebook("run", *server.flags("priced"), "--prompt-version", "v1", "--sandbox", "none")
        server.judge = lambda request: (
            error(400, "SECRET-fault") if "Down?" in request.raw else _judge(request)
        )
        both = server.flags("priced", "openai/unpriced")
        casebook("run", *both, "--prompt-version", "v2", "--sandbox", "none", code=3)
        mark(
            bank,
            Workspace(bank).report(2).runs[0].tab,
            "MARKED",
            verdict="Pass",
            note=f"SECRET-note\n{TAG}",
            reviewer="SECRET-who",
        )
        casebook("run", *server.flags("priced"), "--mode", "repair", "--case", "CODE", "--sandbox", "none")
        casebook("compare", "--run", 2, "--confirm", 3)
    casebook("report", "--html", "full.html", "--run", 2)
    casebook("report", "--html", "redacted.html", "--run", 2, "--redact")
    return casebook


@pytest.fixture
def visit(browser, history):
    """Opens a page. The test fails on a script error, a breach of the policy, or any request for more."""
    context, trouble = browser.new_context(offline=True), []
    page = context.new_page()
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda problem: trouble.append(problem.stack))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request() or request.url.startswith("blob:") or trouble.append(request.url)
        ),
    )

    def open_page(name="full.html", address=""):
        page.goto((history.folder / name).as_uri() + address)
        page.wait_for_selector("#conclusion h1")
        return page

    yield open_page
    context.close()
    assert not trouble
