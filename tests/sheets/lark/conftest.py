from contextlib import ExitStack

import pytest

from tests.sheets.conformance import BANK
from tests.support.lark_server import lark_sheet


@pytest.fixture
def serve(monkeypatch):
    with ExitStack() as servers:

        def start(tabs):
            server = servers.enter_context(lark_sheet(tabs))
            for name, value in server.environment.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


@pytest.fixture
def lark(serve):
    return serve({"Cases": BANK})
