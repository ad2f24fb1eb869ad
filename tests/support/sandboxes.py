"""Real sandboxes for tests. Import the `sandbox` fixture to run a test in both back ends."""

import os
from functools import cache

import pytest

from casebook.sandbox.choosing import open_sandbox, probe

BACKENDS = [pytest.param(backend, marks=pytest.mark.sandbox) for backend in ("bubblewrap", "docker")]


def unavailable(reason):
    """Skip, unless this machine is meant to run every sandbox test."""
    if os.environ.get("CASEBOOK_REQUIRE_SANDBOXES") == "1":
        pytest.fail(f"CASEBOOK_REQUIRE_SANDBOXES is set, but: {reason}", pytrace=False)
    pytest.skip(reason)


@cache
def _probed():
    return {backend: (works, detail) for backend, works, detail in probe()}


def require(backend):
    works, detail = _probed()[backend]
    if not works:
        unavailable(detail)


@pytest.fixture(scope="module", params=BACKENDS)
def sandbox(request, tmp_path_factory):
    require(request.param)
    opened = open_sandbox(request.param, root=tmp_path_factory.mktemp("workspace"))
    yield opened
    opened.close()
