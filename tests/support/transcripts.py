"""Banks with turns and tools, and a loopback server's replies as a model that calls and as an app."""

import json

from casebook import Workspace
from tests.support.model_server import Response, completion
from tests.support.workbooks import make_workbook

TOOLS = [
    ["name", "description", "parameters", "result"],
    ["look_up", "Finds an order.", "order_id (integer): from the receipt", '{"status": "shipped"}'],
    ["refund", "Pays it back.", '{"type": "object", "properties": {"order_id": {}}}', "Refunded."],
]


def workspace_with(folder, *cases, **tabs):
    """Each case is its cells by header. Ids are A, B, C…"""
    headers = list(dict.fromkeys(header for case in cases for header in case))
    rows = [[chr(65 + at), *(case.get(header) for header in headers)] for at, case in enumerate(cases)]
    return Workspace(make_workbook(folder / "bank.xlsx", {"Cases": [["id", *headers], *rows], **tabs}))


def calling(name, text=None, **arguments):
    call = {
        "id": f"call-{name}",
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }
    return completion(text, "tool_calls", tool_calls=[call])


def add_app(folder, server, paths=("sources", "tool_calls")):
    """`[apps.shop]`, which the server answers with `app_reply`. Returns the options of a run."""
    lines = [
        f'url = "{server.url}"',
        'body = { model = "shop", messages = "{{messages}}" }',
        'answer = "text"',
    ]
    lines += [f'{path} = "{path}"' for path in paths]
    (folder / "casebook.toml").write_text("\n".join(["[apps.shop]", *lines]))
    return {"model": "shop", "judge": "openai/judge", "judge_api_base": server.url}


def app_reply(text, sources=(), calls=()):
    return Response(200, {"text": text, "sources": list(sources), "tool_calls": list(calls)})
