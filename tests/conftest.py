import json
import shutil

import pytest

from casebook.sandbox.backends import open_sandbox
from tests.support.bank_loader import read_file
from tests.support.banks import answers, make_bank
from tests.support.code_bank import make_coding_bank
from tests.support.command import REPOSITORY, Casebook
from tests.support.model_server import ModelServer
from tests.support.repository_tasks import pack_own_pytest
from tests.support.sandboxes import require, sandbox  # noqa: F401
from tests.support.workbooks import make_workbook


# First, so that `-m` sees the marks.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"bubblewrap", "coding_bank"} & set(item.fixturenames):
            item.add_marker("sandbox")


@pytest.fixture
def casebook(tmp_path):
    return Casebook(tmp_path)


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def public_data():
    """Other people's workbooks, banks and labels, which are no part of the project."""
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the public data is not at {folder}")
    return folder


@pytest.fixture
def bank(tmp_path, server):
    """`bank.xlsx` with three cases, which the server answers rightly, in a workspace that names it."""
    (tmp_path / "casebook.toml").write_text('bank = "bank.xlsx"\n')
    server.answers = answers()
    return make_bank(tmp_path)


@pytest.fixture
def small_bank(tmp_path):
    """`bank.xlsx` with two numbered cases, and no settings."""
    path = tmp_path / "bank.xlsx"
    rows = [
        ["id", "question", "expected", "domain"],
        ["CASE-008", "Which stock can't lose?", "Every stock carries risk.", "finance"],
        ["CASE-009", "What is 17 * 3?", "51", "maths"],
    ]
    make_workbook(path, {"Cases": rows})
    return path


@pytest.fixture
def cases_of(tmp_path):
    """Every case of a bank, drafts too, by id and in the bank's order."""

    def read(name):
        found = read_file(tmp_path / name)
        assert [error for error in found.errors if "nothing to run" not in error] == []
        cases = {case.id: case for case in found.cases + found.drafts}
        return {case_id: cases[case_id] for case_id in found.places}

    return read


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, or else JSON; a list goes one item a line into a `.jsonl` file."""

    def save(name, content):
        if not isinstance(content, str | bytes):
            content = "\n".join(map(json.dumps, content if name.endswith(".jsonl") else [content]))
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def coding_bank(tmp_path):
    """`bank.xlsx` with a programming problem, a repository task and a question in prose."""
    require("bubblewrap")
    return make_coding_bank(tmp_path)


@pytest.fixture(scope="session")
def bubblewrap(tmp_path_factory):
    require("bubblewrap")
    opened = open_sandbox("bubblewrap", root=tmp_path_factory.mktemp("workspace"))
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    pack_own_pytest(folder)
    return folder


@pytest.fixture
def offline_index(wheels, monkeypatch):
    """Requirements come from `wheels` alone, and are built into a cache that the tests share."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(wheels.parent / "cache"))
    monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")
    for name in ("PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.setenv(name, str(wheels))


# No wider: while Playwright is open, its event loop keeps other tests from running their own.
@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if found is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        running = driver.chromium.launch(executable_path=found)
        yield running
        running.close()
