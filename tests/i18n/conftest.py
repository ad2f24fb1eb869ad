"""One week's work in the Chinese starter. The model and the judge reply in casebook's own English."""

import json
from dataclasses import dataclass, field

import pytest

from tests.support.command import Casebook
from tests.support.model_server import ModelServer, error


@dataclass
class Week:
    casebook: Casebook
    printed: dict[str, str] = field(default_factory=dict)
    answer = "This bank has no runs yet."
    reason = "No case can be compared"
    note = "Permission denied"

    @property
    def quoted(self):
        return self.answer, self.reason, self.note

    def do(self, name, *arguments, code=0):
        self.printed[name] = self.casebook(*arguments, code=code).output


def _judge(request):
    answer, rules = request.judging
    good = answer.endswith("!")
    found = [
        {"id": id, "reason": Week.reason, "quote": "bank" * good, "present": good and id[0] == "I"}
        for id in rules
    ]
    return json.dumps({"rules": found, "category": "Facts"})


@pytest.fixture(scope="package")
def week(tmp_path_factory):
    """Run 1 fails each case. Run 2 passes those with a judge, after an outage, and a colleague fails one."""
    week = Week(Casebook(tmp_path_factory.mktemp("week")))
    week.casebook.env.pop("CASEBOOK_LANG", None)
    week.do("init", "init", "--lang", "zh")
    week.do("check", "check")
    with ModelServer() as server:
        server.answer, server.judge = lambda request: week.answer + "!" * ("严谨" in request.system), _judge
        flags = [*server.flags(), "--suite", "prose", "--prompt-version"]
        week.do("first run", "run", *flags, "v1")
        server.judge = lambda request: error(500, "忙") if "华山" in request.question else _judge(request)
        week.do("outage", "run", *flags, "v2", code=3)
        server.judge = _judge
        week.do("resume", "resume")
    week.do("mark", "mark", "--case", "CASE-002", "--verdict", "不通过", "--note", week.note)
    return week
