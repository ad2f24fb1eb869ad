import json
import threading
import urllib.request
import webbrowser
from types import SimpleNamespace

import pytest

from casebook.errors import CasebookError
from casebook.links import parse_link
from casebook.sheets.google.access import GoogleAccess, check_access, linked_tab_id
from casebook.sheets.google.spreadsheet import GoogleSpreadsheet
from tests.support.google_server import ADDRESS, google_sheet


@pytest.fixture
def google(monkeypatch, tmp_path):
    with google_sheet({"Cases": [["question"]]}, credentials=False) as server:
        for name, value in (server.environment | {"XDG_CONFIG_HOME": str(tmp_path)}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("BROWSER", raising=False)
        yield server


@pytest.mark.parametrize(
    ("ending", "tab"),
    [
        ("d/a_B-1", None),
        ("d/a_B-1/edit?usp=sharing ", None),
        ("u/1/d/a_B-1/edit#gid=0", 0),
        ("d/a_B-1/edit?gid=5#gid=123&range=A1", 123),
    ],
)
def test_links_are_read_as_people_copy_them(ending, tab):
    url = f" https://docs.google.com/spreadsheets/{ending}"
    assert (parse_link(url).id, linked_tab_id(url)) == ("a_B-1", tab)


@pytest.mark.parametrize(
    "url",
    [
        "https://docs.google.com/spreadsheets/d/e/2PACX-1/pubhtml",
        "https://docs.google.com/document/d/abc/edit",
        "https://example.invalid/spreadsheets/d/abc",
    ],
)
def test_other_links_are_refused(url):
    with pytest.raises(CasebookError, match="address bar"):
        parse_link(url)


def test_access_is_described_without_a_request(google):
    key, client = str(google.key_file), str(google.client_file)
    for access, works, words in [
        (GoogleAccess(), False, "only public sheets"),
        (GoogleAccess(service_account=key), True, ADDRESS),
        (GoogleAccess(client_secret=client), True, "browser will open"),
        (GoogleAccess(service_account=client), False, "as client_secret"),
        (GoogleAccess(client_secret=key), False, "as service_account"),
        (GoogleAccess(service_account=key + "x"), False, "cannot be read"),
        (GoogleAccess(service_account=__file__), False, "not a JSON file"),
        (GoogleAccess(endpoint="gateway"), False, "https://"),
    ]:
        assert check_access(access)[0] is works
        assert words in check_access(access)[1]
    assert google.requests == []


def test_a_damaged_key_names_its_file(google):
    google.key_file.write_text(json.dumps(json.loads(google.key_file.read_text()) | {"private_key": "x"}))
    with pytest.raises(CasebookError, match=r"service-account\.json is damaged"):
        GoogleSpreadsheet(google.url, GoogleAccess(str(google.key_file))).tabs()


def test_a_person_signs_in_once_and_again_when_that_expires(google, monkeypatch, tmp_path, capsys):
    visits = []

    def browse(url, **_):
        visits.append(url)
        threading.Thread(target=lambda: urllib.request.build_opener().open(url).close()).start()

    def tabs():
        return GoogleSpreadsheet(google.url, GoogleAccess(client_secret=str(google.client_file))).tabs()

    with pytest.raises(CasebookError, match="needs a person"):
        tabs()
    monkeypatch.setenv("BROWSER", "test")
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "1")  # the loopback server has no TLS
    monkeypatch.setattr(webbrowser, "get", lambda name=None: SimpleNamespace(open=browse))
    assert tabs() == tabs() != []
    [saved] = tmp_path.glob("casebook/*")
    assert (len(visits), saved.stat().st_mode & 0o777, capsys.readouterr().out) == (1, 0o600, "")
    google.accepts_credentials = False
    with pytest.raises(CasebookError, match="expired"):
        tabs()
    google.accepts_credentials = True
    tabs()
    assert len(visits) == 2


@pytest.fixture(params=["gcloud", "workload identity"])
def keyless(request, google, monkeypatch, tmp_path):
    token_url = f"{google.endpoint}/token"
    (tmp_path / "token").write_text("workload")
    person = {
        "client_id": "id",
        "client_secret": "secret",
        "refresh_token": "refresh",
        "token_uri": token_url,
    }
    workload = {
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/p",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": token_url,
        "credential_source": {"file": str(tmp_path / "token")},
    }
    is_person = request.param == "gcloud"
    content = person | {"type": "authorized_user"} if is_person else workload | {"type": "external_account"}
    (tmp_path / "default.json").write_text(json.dumps(content))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "default.json"))
    return request.param


def test_credentials_with_no_key_reach_a_private_sheet(google, keyless):
    google.is_public = False
    sheet = GoogleSpreadsheet(google.url, GoogleAccess())
    sheet.fill(sheet.read(["Cases"])[0], {(1, 0): "Why?"}, 0)
    assert google.rows("Cases") == [["question"], ["Why?"]]
    assert keyless in check_access(GoogleAccess())[1]


def test_credentials_that_google_turns_down_do_not_bar_a_public_sheet(google, keyless):
    google.accepts_credentials = False
    sheet = GoogleSpreadsheet(google.url, GoogleAccess())
    assert sheet.read(["Cases"])[0].rows == [["question"]] and not sheet.writable
    google.is_public = False
    with pytest.raises(CasebookError, match="turned down the credentials"):
        GoogleSpreadsheet(google.url, GoogleAccess()).tabs()
