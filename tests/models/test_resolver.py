import os
import ssl
import subprocess
import sys

import pytest

from casebook.errors import CasebookError
from casebook.models import resolver
from casebook.models.model import ModelSpec, Price
from casebook.models.prices import cost_of, estimate_tokens
from casebook.models.replies import split_reasoning
from casebook.models.resolver import key_status, prepare
from casebook.sheets.google.connection import Connection, Session
from tests.models.calls import ask
from tests.support.providers import ProviderServer

SERVER = "http://127.0.0.1:8000/v1"


def prepared(model, **options):
    spec = prepare(ModelSpec(model, model, **options))
    assert prepare(spec) == spec
    return spec


@pytest.mark.parametrize(
    ("model", "full_name", "variable"),
    [
        ("gpt-4o-mini", "openai/gpt-4o-mini", "OPENAI_API_KEY"),
        ("anthropic/claude-sonnet-4-5", "anthropic/claude-sonnet-4-5", "ANTHROPIC_API_KEY"),
        ("gemini-2.5-pro", "gemini/gemini-2.5-pro", "GEMINI_API_KEY"),
    ],
)
def test_a_hosted_model_needs_its_key_and_gets_its_listed_price(model, full_name, variable, monkeypatch):
    with pytest.raises(CasebookError, match=f"export {variable}="):
        prepared(model)
    monkeypatch.setenv(variable, "sk-123456\n")
    spec = prepared(model)
    assert (spec.name, spec.model, spec.api_key_env) == (model, full_name, variable)
    assert 0 < spec.price.cached_input < spec.price.input < spec.price.output < 100
    assert prepared(model, price=Price(7, 8)).price == Price(7, 8)
    assert (variable, True) in [status[1:] for status in key_status()]


def test_the_endpoint_is_pinned_whatever_the_environment_says_later(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-123456")
    own = prepared("openai/gpt-4o-mini")
    monkeypatch.setenv("OPENAI_BASE_URL", SERVER)
    moved = prepared("openai/gpt-4o-mini")
    assert (moved.api_base, moved.api_key_env, moved.price) == (SERVER, "OPENAI_API_KEY", None)
    assert prepare(own) == own
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert prepare(moved) == moved


def test_a_server_from_the_environment_needs_no_key(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", SERVER)
    assert prepared("qwen") == ModelSpec("qwen", "openai/qwen", SERVER)


def test_an_unlisted_model_has_no_price_and_ollama_is_free(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-123456")
    assert prepared("openai/claude-sonnet-4-5").price is None
    assert prepared("ollama/qwen3").price == Price(0, 0)


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        ("antropic/claude", {}, "Did you mean anthropic/claude"),
        ("mystery", {}, "--api-base"),
        ("openai/", {}, "names no model"),
        ("m", {"api_base": "localhost:8000"}, "not a web address"),
        ("m", {"api_base": "http://127.0.0.1:port"}, "not a web address"),
        ("m", {"api_base": "http://me:SECRET@127.0.0.1/v1"}, "password or a key"),
        ("m", {"api_base": SERVER + "?api_key=SECRET"}, "password or a key"),
        ("m", {"api_base": SERVER, "api_key_env": "sk-SECRET"}, "not the key itself"),
        ("m", {"api_base": SERVER, "api_key_env": "NEVER_SET"}, "NEVER_SET is not set"),
        ("m", {"api_base": SERVER, "parameters": {"api_key": "SECRET"}}, "api_key_env"),
        (
            "m",
            {"api_base": SERVER, "parameters": {"extra_headers": {"Authorization": "SECRET"}}},
            "api_key_env",
        ),
        ("m", {"api_base": SERVER, "parameters": {"extra_body": {"api_key": "SECRET"}}}, "api_key_env"),
        ("m", {"api_base": SERVER, "parameters": {"stream": True}}, "sets stream itself"),
        ("m", {"api_base": SERVER, "price": Price(-1, 1)}, "0 or more"),
        ("vertex_ai/m", {"api_base": SERVER}, "cannot be given an endpoint"),
    ],
)
def test_a_bad_set_up_names_its_fix_and_never_its_secret(model, options, words):
    with pytest.raises(CasebookError, match=words) as caught:
        prepared(model, **options)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize("path", ["", "/", "/api/v1", "/apps/anthropic", "/compatible-mode/v1"])
def test_each_of_dashscopes_addresses_leads_to_its_chat_on_the_same_host(monkeypatch, path):
    host = "https://dashscope-intl.aliyuncs.com"
    monkeypatch.setenv("DASHSCOPE_API_BASE", host + path)
    assert resolver.address_of(prepared("dashscope/qwen-plus")) == f"{host}/compatible-mode/v1"
    assert resolver.address_of(prepared("dashscope/qwen-plus", api_base=SERVER)) == SERVER


def test_a_local_folder_is_pinned_by_its_full_path(tmp_path, monkeypatch):
    monkeypatch.setattr(resolver, "find_spec", lambda name: True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    with pytest.raises(CasebookError, match=r"config\.json"):
        prepared("local/mine")
    (tmp_path / "mine/config.json").touch()
    assert prepared("local/mine").model == f"local/{tmp_path.resolve()}/mine"


def test_a_local_model_needs_the_extra(monkeypatch):
    monkeypatch.setattr(resolver, "find_spec", lambda name: None)
    with pytest.raises(CasebookError, match=r"\[local\]"):
        prepared("local/org/model")


@pytest.mark.parametrize(
    ("raw", "parts"),
    [
        ("<think>No.</think>\nAll is risk.", ("All is risk.", "No.", False)),
        (" <THINKING>a</THINKING><think>b</think>c", ("c", "a\n\nb", False)),
        ("<think>Let me", ("", "Let me", True)),
        ("Let me see.\n</think>\n\nYes.", ("Yes.", "Let me see.", False)),
        ("Write <think> and </think> tags.", ("Write <think> and </think> tags.", "", False)),
        ("Close it with `</think>`.", ("Close it with `</think>`.", "", False)),
        ("<thought>No.</thought>Yes.", ("Yes.", "No.", False)),
        ("[THINK]No.[/THINK]Yes.", ("Yes.", "No.", False)),
        (
            "<|channel|>analysis<|message|>No.<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>",
            ("Yes.", "No.", False),
        ),
        ("<|channel|>analysis<|message|>Let me", ("", "Let me", True)),
        ("analysisNo.assistantfinalYes.", ("Yes.", "No.", False)),
        ("    indented\n", ("    indented\n", "", False)),
    ],
)
def test_reasoning_is_split_from_the_visible_text(raw, parts):
    assert split_reasoning(raw) == parts


def test_cost_goes_by_bucket_and_unknown_is_never_zero():
    assert cost_of(Price(10, 20, 1, 12), 1000, 50, 800, 100) == pytest.approx(
        (1000 + 800 + 1200 + 1000) / 1e6
    )
    assert cost_of(Price(10, 20), 1000, 0, 800) == pytest.approx(0.01)
    assert cost_of(None, 1000, 50) is None
    assert cost_of(Price(10, 20), None, None) is None


def test_tokens_are_estimated_in_english_and_chinese():
    assert [estimate_tokens(text) for text in ("", "word" * 10, "投资有风险。", "ok, 好的")] == [0, 10, 6, 3]


def test_models_and_google_check_certificates_alike_and_neither_imports_litellm(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    files = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    try:
        subprocess.run([*request.split(), *files], check=True, capture_output=True)
    except FileNotFoundError:
        pytest.skip("needs openssl")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = ProviderServer()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    program = (
        "import sys; from tests.models.calls import *;"
        f"print(ask_many(ModelSpec('m', 'a/b', 'https://127.0.0.1:{server.server_port}'), 1));"
        "assert 'litellm' not in sys.modules"
    )

    def run(**variables):
        return subprocess.check_output([sys.executable, "-c", program], env=os.environ | variables, text=True)

    with server:
        untrusted = run()
        assert "CERTIFICATE_VERIFY_FAILED" in untrusted and "set SSL_CERT_FILE" in untrusted
        assert "Hello." in run(REQUESTS_CA_BUNDLE=str(certificate))
        google = f"https://127.0.0.1:{server.server_port}"
        with pytest.raises(CasebookError, match="set SSL_CERT_FILE"):
            Connection("id", None, google).export()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert ask(ModelSpec("m", "a/b", google)).text == "Hello."
        assert Session(None).get(google).status_code == 404
