"""Apps that run on this machine: a command, a function, and a command as the judge."""

import json
import os
import shutil
import sys
import time

import pytest

from casebook import CasebookError, Workspace
from tests.support.command import REPOSITORY

CAT = {"command": ["cat"]}


def script(shop, text, name="shop.py"):
    (shop.folder / name).write_text(text)
    return {"command": [sys.executable, "-S", name]}


def function(shop, text):
    (shop.folder / "shop.py").write_text(text)
    return {"python": "shop:answer"}


def test_a_command_gets_a_lone_question_bare_and_anything_more_as_messages(shop):
    shop.bank(
        {"question": "Paris; $(id) 巴黎"}, {"system_prompt": "Be brief.", "must_not_include": "literal: MARK"}
    )
    lone, more = shop.run(CAT, allow_unconfined=True).results
    assert lone.answer == "Paris; $(id) 巴黎"
    assert json.loads(more.answer) == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Capital of France?"},
    ]


def test_a_command_is_found_from_the_workspace_and_starts_in_an_empty_folder(shop):
    shop.bank({"Tier": "gold"})
    table = script(
        shop, "import json, os, sys\nprint(json.dumps({'a': json.load(sys.stdin), 's': os.listdir()}))"
    )
    result = shop.result(
        table | {"body": ["{{question}}", "{{Tier}}"], "answer": "a[1]", "sources": "s"},
        allow_unconfined=True,
    )
    assert (result.answer, list(result.sources)) == ("gold", [])


def test_a_command_that_fails_is_a_fault_with_its_last_words(shop):
    fault = shop.fault(
        {"command": ["sh", "-c", "echo Paris; echo No index >&2; exit 4"]}, allow_unconfined=True
    )
    assert "exited with code 4 (No index)" in fault


def test_a_command_that_hangs_is_ended_with_its_children(shop):
    late = shop.folder / "late"
    table = {"command": ["sh", "-c", f"(sleep 0.4; touch {late}) & sleep 60"]}
    assert "no reply within" in shop.fault(table, allow_unconfined=True, timeout=0.05)
    time.sleep(0.5)
    assert not late.exists()


def test_consent_is_kept_outside_the_workspace_until_the_table_changes(shop, tmp_path_factory):
    ran = tmp_path_factory.mktemp("trace") / "ran"
    table = {"command": ["sh", "-c", f"echo >> {ran}; echo Paris"]}
    with pytest.raises(CasebookError, match=r"would run `sh -c.*--allow-unconfined"):
        shop.run(table)
    shop.workspace.dry_run(model="shop", allow_unconfined=True)
    with pytest.raises(CasebookError, match="--allow-unconfined"):
        shop.run()
    assert not ran.exists() and not shop.workspace.history().runs
    assert shop.run(allow_unconfined=True).passed == shop.run().passed == 1
    copy = shutil.copytree(shop.folder, tmp_path_factory.mktemp("clone") / "copy")
    with pytest.raises(CasebookError, match="--allow-unconfined"):
        Workspace(copy).run(model="shop")
    with pytest.raises(CasebookError, match="--allow-unconfined"):
        shop.run(table | {"ignore": ["attachments"]})
    assert ran.read_text() == "\n\n"


def test_a_stored_run_from_another_machine_needs_consent_too(shop, monkeypatch, tmp_path_factory):
    shop.fault({"command": ["sh", "-c", "echo $CITY"]}, allow_unconfined=True)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("other")))
    monkeypatch.setenv("CITY", "Paris")
    with pytest.raises(CasebookError, match="--allow-unconfined"):
        shop.workspace.resume()
    assert shop.workspace.resume(allow_unconfined=True).runs[0].passed == 1


def test_a_function_has_one_process_for_each_worker_and_none_outlives_the_run(shop):
    shop.bank(*({"question": f"Question {number}?"} for number in range(12)))
    text = "import os\ndef answer(messages):\n    print('noise')\n    return f'{os.getpid()} {os.listdir()}'"
    answers = {
        result.answer
        for result in shop.run(function(shop, text), allow_unconfined=True, concurrency=2).results
    }
    assert len(answers) == 2 and not (shop.folder / "__pycache__").exists()
    for pid, files in map(str.split, answers):
        assert files == "[]"
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("async def answer(messages): return 'Paris'", {}),
        ("def answer(messages): yield from ('Pa', 'ris')", {}),
        (
            "import types\ndef answer(messages): return types.SimpleNamespace(text='Paris')",
            {"answer": "text"},
        ),
    ],
)
def test_a_function_may_be_async_stream_or_return_an_object(shop, text, keys):
    assert shop.result(function(shop, text) | keys, allow_unconfined=True).answer == "Paris"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("raise KeyError('index')", "KeyError: 'index', at line 4 of shop.py"),
        ("os._exit(1)", "its process ended"),
        ("return None", "returned None"),
        ("return {'text': 'Paris'}", "Try answer = 'text'"),
    ],
)
def test_a_functions_fault_spoils_only_its_own_case(shop, line, said):
    shop.bank({"question": "bad"}, {})
    text = "import os\ndef answer(messages):\n    if messages[-1]['content'] == 'bad':\n"
    text += f"        {line}\n    return 'Paris'"
    bad, good = shop.run(function(shop, text), allow_unconfined=True).results
    assert (bad.status, good.status) == ("ungraded", "pass") and said in bad.fault


def test_a_functions_late_reply_never_answers_the_next_case(shop):
    shop.bank({"question": "slow"}, {"question": "quick"})
    seen = shop.folder / "seen"
    text = (
        f"import os, time\ndef answer(messages):\n    if not os.path.exists({str(seen)!r}):\n"
        f"        open({str(seen)!r}, 'w').close()\n        time.sleep(60)\n"
        "    return messages[-1]['content']"
    )
    run = shop.run(function(shop, text), allow_unconfined=True, concurrency=1, timeout=2)
    assert [result.answer for result in run.results] == ["slow", "quick"]


def test_a_function_that_cannot_be_loaded_is_refused(shop):
    with pytest.raises(CasebookError, match="No module named 'missing'"):
        shop.run(function(shop, "import missing"), allow_unconfined=True)


JUDGE = f"""
import json, sys
sys.path.insert(0, {str(REPOSITORY)!r})
from tests.support.judge_requests import parse_request
request = "".join(sys.stdin.read().rpartition("# Conversation")[1:])
answer, rules = parse_request([{{"content": request}}])
found = [{{"id": id, "present": text.split()[-1] in answer}} for id, text in rules.items()]
print("Here is my verdict:", json.dumps({{"rules": found, "category": "Facts"}}))
"""


def test_a_command_judges_after_consent_and_serves_a_regrade_as_stored(shop, table):
    shop.bank(
        {"must_include": "Names Paris"}, {"question": "Capital of Italy?", "must_include": "Names Rome"}
    )
    shop.describe(shop=table, helper=script(shop, JUDGE, "judge.py"))
    assert shop.workspace.dry_run(model="shop", judge="helper").estimates[0].judge_cost_usd is None
    with pytest.raises(CasebookError, match="--allow-unconfined"):
        shop.run(judge="helper")
    assert [result.status for result in shop.run(judge="helper", allow_unconfined=True).results] == [
        "pass",
        "fail",
    ]
    shop.describe()
    assert shop.workspace.regrade(no_tab=True).runs[0].passed == 1


def test_a_command_that_gives_no_verdict_leaves_the_case_ungraded(shop, table):
    shop.bank({"must_include": "Names Paris"})
    shop.describe(shop=table, helper={"command": ["echo", "Please log in."]})
    assert "no usable verdict" in shop.fault(judge="helper", allow_unconfined=True)


def test_a_command_and_a_function_get_a_picture_within_their_messages(shop):
    from PIL import Image

    Image.new("RGB", (8, 8)).save(shop.folder / "map.png")
    shop.bank({"attachments": "map.png"})
    echo = function(shop, "import json\ndef answer(messages): return json.dumps(messages)")
    for table in (CAT, echo):
        (message,) = json.loads(shop.result(table | {"attachments": True}, allow_unconfined=True).answer)
        assert [part["type"] for part in message["content"]] == ["image_url", "text"]


def test_a_secret_that_a_command_only_inherits_is_hidden_too(shop, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "pk-live-0123456789")
    monkeypatch.setenv("SORT_KEY", "created_at")
    table = script(shop, "import os\nprint(os.environ['OTHER_KEY'], os.environ['SORT_KEY'])")
    assert shop.result(table, allow_unconfined=True).answer.endswith(" created_at")
    assert "0123456789" not in shop.stored()
