"""The web app in a thread of the test's process, with a client that has its cookie."""

import queue
import threading
import time
from contextlib import suppress

import httpx

from casebook.web.server import serve


def own_home(folder):
    """The variables that keep the web app out of the real home folder and the real key store."""
    (folder / "Desktop").mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder / ".config"),
        "XDG_DATA_HOME": str(folder / ".local/share"),
        "XDG_STATE_HOME": str(folder / ".local/state"),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
        "CASEBOOK_RETRY_SECONDS": "0.005",
        "CASEBOOK_LANG": "en",
    }


class WebApp:
    def __init__(self, bank=None):
        ready = queue.Queue()
        self._thread = threading.Thread(target=serve, args=(bank and str(bank), 0, ready.put), daemon=True)
        self._thread.start()
        self.address = ready.get(timeout=60)
        self.origin = self.address.partition("/?")[0]
        self.replies = []
        self.client = httpx.Client(base_url=self.origin, trust_env=False, verify=False, timeout=60)
        self.client.get(self.address).raise_for_status()

    def get(self, path, status=200, **query):
        return self._read(self.client.get(f"/api/{path}", params=query), status)

    def post(self, path, status=200, **body):
        return self._read(self.client.post(f"/api/{path}", json=body), status)

    def add_model(self, server, model, key=None):
        added = self.post("models", provider="openai", model=model, address=server.url, needs_key=bool(key))
        if key:
            self.enter_key(added["name"], key)
        return added["name"]

    def target(self, name):
        return next(each for each in self.get("choices")["targets"] if each["name"] == name)

    def enter_key(self, name, key):
        (need,) = self.target(name)["keys"]
        return self.post("key", name=name, variable=need["variable"], address=need["address"], key=key)

    def job_when(self, reached=lambda job: job["phase"] not in ("running", "stopping")):
        deadline = time.monotonic() + 60
        while not reached(job := self.get("state")["job"]):
            assert time.monotonic() < deadline, job
            time.sleep(0.05)
        return job

    def run(self, **plan):
        self.post("run", **plan)
        return self.job_when()

    def close(self):
        if self._thread.is_alive():
            with suppress(httpx.TransportError):  # it is quitting already
                self.post("quit")
        self._thread.join(60)
        self.client.close()

    def _read(self, response, status):
        assert response.status_code == status, response.text
        self.replies.append(response.text)
        return response.json()
