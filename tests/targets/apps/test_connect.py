"""`connect`: from a pasted curl command to a table that runs."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest

from casebook import CasebookError
from tests.support import builders
from tests.support.app_server import Sent, as_json, stream
from tests.support.command import REPOSITORY

SECRET = "s3cret-Value-42"
URL = "http://127.0.0.1:9/chat"
ASKED = {"url": URL, "body": {"query": "{{question}}"}}


def written(shop):
    return tomllib.loads((shop.folder / "casebook.toml").read_text("utf-8"))["apps"]["shop"]


@pytest.mark.parametrize(
    ("curl", "table"),
    [
        (
            f"""$ curl -sX POST '{URL}' \\\r\n -H Content-Type:application/json -d '{{"query":"Hi"}}' | jq""",
            ASKED,
        ),
        (
            f"""curl '{URL}' -H 'sec-ch-ua: x' --data-raw $'{{"query":"It\\'s\\\\n"}}' --compressed""",
            ASKED,
        ),
        (f'curl ^"{URL}^" ^\n --data-raw ^"^{{^\\^"query^\\^":^\\^"Hi^\\^"^}}^"', ASKED),
        (
            f"""curl {URL} -H "Authorization: Bearer $MY_KEY" --json '{{"query": "Is $X due?"}}'""",
            ASKED | {"headers": {"Authorization": "Bearer {{env.MY_KEY}}"}},
        ),
        (
            f"curl -G {URL} -d lang=en --data-urlencode 'ask=How are you?'",
            {"url": URL + "?lang=en&ask={{question}}"},
        ),
        (
            f"""curl {URL} -d '{{"model": "m", "messages": [{{"role": "user", "content": "Hi"}}]}}'""",
            {"url": URL, "body": {"model": "m", "messages": "{{messages}}"}},
        ),
        (
            f"""curl {URL} -d '{{"input": {{"问": "你好"}}, "lang": "zh", "sessionId": null}}'""",
            {"url": URL, "body": {"input": {"问": "{{question}}"}, "lang": "zh", "sessionId": "{{session}}"}},
        ),
        (
            f"""curl {URL} -d '{{"q": "Hi", "file": null}}'""",
            {"url": URL, "body": '{"q": "{{question}}", "file": null}'},
        ),
    ],
)
def test_a_curl_command_is_read_as_people_paste_it(shop, curl, table):
    assert shop.workspace.connect("shop", curl).table == written(shop) == table


def test_secrets_are_sent_in_the_trial_but_never_written_or_shown(shop, app, casebook):
    (shop.folder / "casebook.toml").write_text('bank = "bank.xlsx"  # ours\n')
    app.reply = lambda request: {"answer": f"Paris {request.wire}"}
    curl = (
        f"curl '{app.url}/chat?api_key={SECRET}1' -H 'Authorization: Bearer {SECRET}2' -b 'sid={SECRET}3' "
        f"""-d '{{"query": "Hi", "auth": {{"token": "{SECRET}4"}}}}'"""
    )
    outcome = casebook("connect", "shop", input=f"{curl}\ny\n")
    (request,) = app.requests
    assert all(f"{SECRET}{number}" in request.wire for number in range(1, 5))
    text = (shop.folder / "casebook.toml").read_text()
    assert SECRET not in text + outcome.output and text.startswith('bank = "bank.xlsx"  # ours\n')
    assert (
        re.findall(r"export (\w+)", outcome.stdout) == re.findall(r"env\.(\w+)", text)
        and text.count("env.") == 4
    )


@pytest.mark.parametrize("answer", ["", "n\n"])
def test_nothing_is_sent_unless_the_user_agrees(shop, app, casebook, answer):
    outcome = casebook("connect", "shop", "--curl", f"curl {app.url} -d q=Hi", input=answer)
    assert not app.requests and "No question was sent" in outcome.stderr and written(shop)["url"] == app.url


@pytest.mark.parametrize(
    ("sent", "keys"),
    [
        (Sent("It is Paris."), {}),
        (
            as_json(
                {
                    "message": "ok",
                    "error": None,
                    "结果": {
                        "reply": "It is Paris.",
                        "docs": [{"content": "A long, long page."}],
                        "tool_calls": [],
                    },
                }
            ),
            {
                "answer": '"结果".reply',
                "sources": '"结果".docs[].content',
                "tool_calls": '"结果".tool_calls',
                "error": "error",
            },
        ),
        (
            as_json({"choices": [{"message": {"role": "assistant", "content": "It is Paris."}}]}),
            {"answer": "choices[0].message.content"},
        ),
        (
            stream(("metadata", {"run_id": "1"}), ("data", '"It is "'), ("data", '"Paris."'), ("end", None)),
            {"event": "data", "end": "end"},
        ),
        (
            stream({"text": "It is"}, {"text": "It is Paris."}, "[DONE]"),
            {"answer": "text", "end": "[DONE]", "cumulative": True},
        ),
    ],
)
def test_one_reply_gives_the_paths(shop, app, sent, keys):
    app.reply = lambda request: sent
    result = shop.workspace.connect("shop", f"""curl {app.url} -d '{{"query": "Hi"}}'""", send=True)
    assert (written(shop), len(app.requests)) == (ASKED | {"url": app.url} | keys, 1)
    assert result.answer == shop.result().answer == "It is Paris."


@pytest.mark.parametrize("closing", [(), ("[DONE]",)])
def test_a_stream_that_nothing_closes_draws_a_warning(shop, app, closing):
    app.reply = lambda request: stream({"text": "It is "}, {"text": "Paris."}, *closing)
    shop.workspace.connect("shop", f"""curl {app.url} -d '{{"query": "Hi"}}'""", send=True)
    assert any("breaks off" in warning for warning in shop.warnings) == (not closing)


@pytest.mark.parametrize(
    ("builder", "path", "body"),
    [
        (
            builders.dify_chat,
            "/v1/chat-messages",
            '{"inputs": {}, "query": "Hi", "response_mode": "blocking"}',
        ),
        (builders.dify_workflow, "/v1/workflows/run", '{"inputs": {"ask": "Hi"}}'),
        (builders.coze, "/v3/chat?conversation_id=1", '{"bot_id": "73"}'),
        (builders.fastgpt, "/api/v1/chat/completions", '{"chatId": "1", "messages": []}'),
        (builders.ragflow, "/api/v1/chats/c7/completions", '{"question": "Hi"}'),
    ],
)
def test_a_builders_curl_command_gives_its_kind(shop, app, builder, path, body, monkeypatch):
    app.reply = builder
    curl = f"curl {app.url}{path} -H 'Authorization: Bearer {builders.KEY}' -d '{body}'"
    assert list(shop.workspace.connect("shop", curl, send=True).variables) == ["SHOP_KEY"]
    monkeypatch.setenv("SHOP_KEY", builders.KEY)
    assert builder.__name__.startswith(written(shop)["kind"]) and shop.result().status == "pass"


def test_a_kind_and_an_address_are_enough(shop, app, monkeypatch):
    app.reply = builders.dify_chat
    monkeypatch.setenv("SHOP_KEY", builders.KEY)
    assert shop.workspace.connect("shop", kind="dify", url=app.url, send=True).answer == "It is Paris."
    with pytest.raises(CasebookError, match="--replace"):
        shop.workspace.connect("shop", kind="fastgpt", url=app.url)
    shop.workspace.connect("shop", f'curl {URL} --json \'{{"query": "Hi"}}\'', replace=True)
    assert written(shop) == ASKED


@pytest.mark.parametrize(
    ("curl", "said"),
    [
        ("wget URL", "not a curl command"),
        ("curl URL -d '{", "never closed"),
        ("curl URL -d @body.json", "Paste the body"),
        ("curl URL -F q=Hi", "cannot send the form"),
        ("""curl URL -d '{"a": "x", "b": "y"}'""", "--question"),
        ("curl URL -d q=Hi", "HTTP 503"),
    ],
)
def test_what_cannot_be_connected_writes_nothing(shop, app, curl, said):
    app.reply, before = lambda request: as_json({}, 503), (shop.folder / "casebook.toml").read_bytes()
    with pytest.raises(CasebookError, match=said):
        shop.workspace.connect("shop", curl.replace("URL", app.url), send=True)
    assert (shop.folder / "casebook.toml").read_bytes() == before and len(app.requests) <= 1


def test_the_manual_goes_from_the_examples_curl_line_to_a_fixed_flip(tmp_path, casebook):
    folder = shutil.copytree(REPOSITORY / "examples/support", tmp_path / "support")
    page = (REPOSITORY / "docs/apps.md").read_text("utf-8")
    _, *steps = re.findall(r"```sh\n(.*?)```", page.split("\n## ")[1], re.DOTALL)
    with subprocess.Popen(
        [sys.executable, "app.py", "0"], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as example:
        try:
            script = "".join(steps).replace("http://127.0.0.1:8321/chat", example.stdout.readline().strip())
            script = f'casebook() {{ {shlex.quote(sys.executable)} -m casebook "$@"; }}\n{script}'
            ran = subprocess.run(
                ["sh", "-ec", script], cwd=folder, env=casebook.env, capture_output=True, text=True
            )
        finally:
            example.kill()
    assert ran.returncode == 0, ran.stderr
    for shown in re.findall(r"```(?:text|toml)\n(.*?)```", page.split("\n## ")[1], re.DOTALL):
        assert [line for line in shown.splitlines() if line not in ran.stdout and "8321" not in line] == []
