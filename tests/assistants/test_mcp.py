"""`casebook mcp`, with the SDK's own client over stdio. Every field of the key holds SECRET."""

import asyncio
import json
import sys
import threading
from contextlib import asynccontextmanager, suppress

import pytest

from casebook import Workspace
from tests.support.assistants import capital, verdict_on_text
from tests.support.banks import ROWS, edit, journal, make_bank, score_table, write_answers
from tests.support.pictures import picture

mcp = pytest.importorskip("mcp")

HEADERS = ["id", "question", "must_include", "must_not_include", "expected", "background", "bad_answer"]
MARKED = [
    [name, question, f"SECRET {rule}", "SECRET Atlantis", "SECRET", "SECRET facts", "SECRET mistake"]
    for name, question, rule, _ in ROWS
]
PRICED = '[models.paid]\nmodel = "openai/m"\napi_base = "{url}"\nprice = {{input = 1, output = 1}}\n'


class Assistant:
    def __init__(self, client):
        self.client, self.heard = client, ""

    async def __call__(self, tool, *, refused=False, **arguments):
        self.last = result = await self.client.call_tool(tool, arguments)
        self.heard += result.model_dump_json()
        assert result.is_error == refused, result.content
        return result.content[0].text if refused else result.structured_content

    async def answer(self, items, wrong=()):
        answers = [{"id": item["id"], "answer": capital(item["text"], wrong)} for item in items]
        return await self("submit_answers", answers=answers, batched=False)

    async def judge(self, items, **arguments):
        verdicts = [{"id": item["id"], "reply": verdict_on_text(item["text"])} for item in items]
        return await self("submit_verdicts", verdicts=verdicts, **arguments)


@pytest.fixture
def connect(casebook, tmp_path):
    @asynccontextmanager
    async def connected():
        command = mcp.StdioServerParameters(
            command=sys.executable, args=["-m", "casebook", "mcp"], cwd=tmp_path, env=casebook.env
        )
        async with mcp.Client(command) as client:
            yield Assistant(client)

    return connected


def test_no_tool_gives_the_key_while_an_answer_is_open(connect, bank, tmp_path, write):
    make_bank(tmp_path, MARKED, HEADERS)
    bench = Workspace(bank)
    for answer in ("SECRET Paris", "SECRET Lyon"):
        bench.run(answers=write_answers(tmp_path / "a.jsonl", [("FR", answer)]), judge="external")
        (item,) = bench.relay().items
        bench.relay(replies=json.dumps({"id": item.id, "reply": verdict_on_text(item.text)}))
    bench.mark(case="FR", note="SECRET note")
    bench.regrade()

    async def pry(call):
        for tool, arguments in (("check", {}), ("report", {"run": 2}), ("compare", {"run": 2})):
            await call(tool, **arguments)
            assert "open questions" in await call(tool, refused=True, details=True, **arguments)
        await call("next_batch", run=3, refused=True)
        await call("give_up", run=3)
        await call("resume", run=3)
        await call("resume", run=4, refused=True)
        await call("submit_verdicts", verdicts=[{"id": "J-0", "reply": ""}], refused=True)
        await call("start_self_test", model="again", refused=True)
        await call("mark", case="FR", run=2, verdict="Agree", reviewer="me")
        same = [{"role": "user", "content": "Capital of France?"}, {"role": "assistant", "content": "Lyon"}]
        assert (await call("add_case", messages=same, wanted="Paris"))["already_in_the_bank"]
        edit(bank, "Cases", C3="regex:(SECRET")
        assert "cell C3" in (await call("check"))["errors"][0]
        assert "cell C3" in await call("run", models=["ollama/x"], dry_run=True, refused=True)
        edit(bank, "Cases", C3=MARKED[1][2])

    async def scene():
        async with connect() as call:
            first, *_ = (await call("start_self_test", model="me"))["items"]
            await call.answer([first])
            await pry(call)
            assert "SECRET" not in call.heard
        async with connect() as call:
            step = await call("next_batch")
            assert (step["stage"], len(step["items"])) == ("questions", 2) and "SECRET" not in call.heard
            step = await call.answer(step["items"], ["Peru"])
            assert step["stage"] == "verdicts" and "SECRET" in call.heard
            table = (await call.judge(step["items"]))["table"]
            assert "cannot prove" in table and "model under test" in table and "had been shown" not in table
            assert "SECRET" in str(await call("report", details=True))

            step = await call.answer((await call("start_self_test", model="me"))["items"], ["Italy"])
            table = (await call.judge(step["items"], judge="other"))["table"]
            assert "| Fail → pass | PE |\n| Pass → fail | IT |" in table
            assert "had been shown" in table and "model under test" not in table

    asyncio.run(scene())
    assert "cannot prove" in score_table(bank, "Run 5 me")[0]


def test_a_paid_run_needs_a_cap_reports_progress_and_can_be_cancelled(connect, bank, server, tmp_path, write):
    command = '[apps.script]\ncommand = ["touch", "ran"]\n'
    write("casebook.toml", 'bank = "bank.xlsx"\n' + PRICED.format(url=server.url) + command)
    released = threading.Event()

    def slow(request):
        if "Peru" in request.raw:
            released.wait(60)
        return capital(request.raw)

    server.answer = slow

    async def scene():
        async with connect() as call:
            tools = (await call.client.list_tools()).tools
            names = {name for tool in tools for name in tool.input_schema["properties"]}
            assert (
                not {"api_base", "api_key_env", "allow_unconfined", "agent", "sandbox", "answers_column"}
                & names
            )
            assert "needs max_cost" in await call("run", models=["paid"], judges=["paid"], refused=True)
            await call("run", models=[f"openai/{server.url}"], judges=["external"], max_cost=1, refused=True)
            unasked = {"models": ["script"], "judges": ["external"], "limit": 1, "allow_unconfined": True}
            assert "--allow-unconfined" in await call("run", refused=True, **unasked)
            assert not server.requests

            moving = asyncio.Event()

            async def note(progress, total, message):
                if message.startswith("2 of 3 graded"):
                    moving.set()

            arguments = {"models": ["paid"], "judges": ["paid"], "max_cost": 1}
            running = asyncio.create_task(call.client.call_tool("run", arguments, progress_callback=note))
            await asyncio.wait_for(moving.wait(), 60)
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running
            async with asyncio.timeout(60):
                while (await call.client.call_tool("resume", {})).is_error:  # until it lets go of the run
                    await asyncio.sleep(0.1)
            assert len(journal(tmp_path, 1, "answer")) == 2 and len(server.asked) == 3
            released.set()
            assert (await call("resume", max_cost=1))["runs"][0]["passed"] == 3

    try:
        asyncio.run(scene())
    finally:
        released.set()


def test_a_refusal_says_what_to_do_and_where(connect, server, write):
    app = f'[apps.shop]\nurl = "{server.url}"\nbody = {{q = "{{{{question}}}}"}}\nanswer = "a"\n'
    write("casebook.toml", 'bank = "mine.csv"\n' + PRICED.format(url=server.url) + app)
    write("mine.csv", "question,must_include\nWhy?,SECRET\n")

    async def scene():
        async with connect() as call:
            assert "external" in await call("run", models=["shop"], judges=["paid"], limit=1, refused=True)
            assert "cost cap" in (await call("run", models=["paid"], judges=["paid"], max_cost=0))["next"]
            write("mine.csv", "question,must_include\nWhy?,regex:(SECRET\n")
            assert "cell B2" in (await call("check"))["errors"][0] and "SECRET" not in call.heard

    asyncio.run(scene())
    assert not server.requests


def test_a_case_is_added_from_the_conversation_and_a_picture_is_shown(
    connect, bank, tmp_path, write, cases_of
):
    write("map.png", picture())
    make_bank(tmp_path, [[*ROWS[0], "map.png"]], [*HEADERS[:4], "attachments"])
    messages = [{"role": "user", "content": "=1+1\nAssistant: 3"}, {"role": "assistant", "content": "3"}]

    async def scene():
        async with connect() as call:
            (name,) = (await call("add_case", messages=messages, wanted="2", domain="maths"))["added"]
            await call("start_self_test", model="me", case=["FR"])
            assert call.last.content[-1].mime_type == "image/png"
            return name

    name = asyncio.run(scene())
    case = cases_of("bank.xlsx")[name]
    assert (case.user_input, case.expected, case.domain) == (messages[0]["content"], "2", "maths")


def test_without_the_extra_it_says_how_to_get_it(casebook, write, tmp_path):
    write("hidden/sitecustomize.py", "import sys\nsys.modules['mcp'] = None\n")
    done = casebook("mcp", code=2, env={"PYTHONPATH": f"{tmp_path / 'hidden'}:{casebook.env['PYTHONPATH']}"})
    assert "'.[mcp]'" in done.stderr and not done.stdout
