"""Whom the web app serves, and what it refuses."""

import signal
import socket

import httpx
import pytest

from casebook.web import exchange
from tests.support.banks import make_bank


def test_the_command_prints_its_address_first_and_ends_on_an_interrupt(casebook, bank):
    with casebook.start("app", "--no-browser") as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:") and "token=" in address
            with httpx.Client(trust_env=False) as client:
                assert client.get(address).status_code == 200
                assert client.get(address.partition("?")[0] + "api/bank").json()["cases"] == 3
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_a_port_in_use_and_a_missing_bank_are_explained(casebook):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = casebook("app", "--no-browser", "--port", taken.getsockname()[1], code=2)
    assert "--port" in refused.stderr
    assert "There is no bank" in casebook("app", "gone.xlsx", "--no-browser", code=2).stderr


def test_only_the_token_or_its_cookie_gets_in(web):
    with httpx.Client(base_url=web.origin, trust_env=False) as stranger:
        for path in ("/", "/?token=wrong", "/?token=é", "/api/state", "/static/main.js", "/results", "/none"):
            assert stranger.get(path).status_code == 401
        assert stranger.post("/api/quit").status_code == 401
        cookie = stranger.get(web.address).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=Strict" in cookie
        assert web.address.partition("=")[2] not in cookie
        assert stranger.get("/api/state").status_code == 200


def test_a_foreign_host_or_origin_is_refused_even_with_the_token(web):
    foreign = [("Host", "other.example"), ("Origin", "https://other.example"), ("Origin", "null")]
    for name, value in [*foreign, ("Origin", "http://127.0.0.1:1")]:
        assert web.client.get(web.address, headers={name: value}).status_code == 403
    assert web.client.get("/api/state", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert web.client.get("/api/state", headers={"Origin": web.origin}).status_code == 200


def test_every_reply_has_a_strict_policy_and_only_the_page_s_files_are_served(web):
    for path, status in [("/", 200), ("/static/screens/run.js", 200), ("/static/%2e%2e/guard.py", 404)]:
        response = web.client.get(path)
        policy = response.headers["content-security-policy"]
        assert response.status_code == status and "default-src 'none'" in policy and "unsafe" not in policy


def test_an_upload_over_the_limit_is_refused_and_leaves_nothing(web, home):
    large = b"x" * (exchange.MOST_MIB * 2**20 + 1)
    response = web.client.post("/api/open/upload?name=big.csv", content=large)
    assert response.status_code == 413 and "50 MiB" in response.text
    assert not list(home.rglob("big*"))


def test_a_run_takes_no_option_and_no_model_that_the_page_was_not_offered(web, plan, server):
    for extra in ({"allow_unconfined": True}, {"sandbox": "none"}, {"api_base": server.url}, {"agent": "x"}):
        web.post("run", 400, **plan, **extra)
    assert "not among the models" in web.run(models=["unlisted"])["errors"][0]
    web.post("models", 400, provider="openai", model=server.url)
    assert not server.requests


@pytest.mark.parametrize("name", ["notes.exe", "launch.desktop", ""])
def test_only_a_spreadsheet_is_taken_as_an_upload(web, name):
    assert web.client.post("/api/open/upload", params={"name": name}, content=b"x").status_code == 400


def test_a_window_on_an_earlier_bank_changes_nothing(web, tmp_path):
    stale = {"Casebook-Bank": web.get("state")["bank"]["id"]}
    web.post("open/file", location=str(make_bank(tmp_path, name="other.xlsx")))
    response = web.client.post("/api/case", json={"text": "User: Hi?", "wanted": "Hello"}, headers=stale)
    assert response.status_code == 409 and web.get("bank")["cases"] == 3
