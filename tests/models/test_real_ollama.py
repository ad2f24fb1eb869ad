"""A real Ollama with a real small model, in a network namespace that has only loopback."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.command import REPOSITORY

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ISOLATED = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """All that `ollama_visit` saw. One test reads it, so that parallel workers start one server."""
    program = os.environ.get("CASEBOOK_TEST_OLLAMA") or shutil.which("ollama")
    if not program:
        pytest.skip("needs Ollama: put it on PATH, or name it in CASEBOOK_TEST_OLLAMA")
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace, so that Ollama reaches no other host")
    hub = pytest.importorskip("huggingface_hub")
    folder = tmp_path_factory.mktemp("ollama")
    try:
        weights = hub.snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors"])
    except OSError:
        pytest.skip(f"needs {MODEL}, which could not be downloaded")
    shutil.copytree(weights, folder / "weights")  # Ollama follows no link out of a model's folder
    command = [*ISOLATED, sys.executable, "-m", "tests.models.ollama_visit", program, folder]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_real_ollama_answers_the_starter_and_cuts_nothing_unnoticed(seen):
    assert seen["starter"] and all(answer.strip() for answer in seen["starter"])
    assert seen["whole"]["text"] == seen["streamed"]["text"] != ""
    assert seen["whole"]["first_token_ms"] is None and seen["streamed"]["first_token_ms"] > 0
    assert seen["long prompt"]["input_tokens"] > 300  # the server's own context is 256
    assert "num_ctx" in seen["long prompt in a fixed context"]["fault"]
    assert "was full" in seen["long reply in a fixed context"]["fault"]
    assert "cannot see pictures" in seen["picture"]["fault"]
    assert "was not found" in seen["unknown model"]["fault"]
