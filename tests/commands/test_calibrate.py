"""`calibrate`, from labels and from marks."""

import json

import pytest

from casebook.audit.labels import read_labels
from casebook.errors import CasebookError
from tests.support.banks import ROWS, answers, make_bank, mark
from tests.support.model_server import error, judge_by_last_word, verdict

# The judge finds "Paris" where it is written, and people also where it is meant.
LABELS = [
    ("right", "Paris", "must_include", True),
    ("wrong", "Lyon", "must_include", False),
    ("meant", "The city of light", "must_include", True),
    ("clean", "Lyon", "must_not_include", False),
    ("hit", "Paris", "must_not_include", True),
    ("missed", "The city of light", "must_not_include", True),
]


def line(id, answer, kind, hit):
    row = {"id": id, "prompt": f"{id}?", "answer": answer, "rule": "Names Paris", "kind": kind}
    return json.dumps(row | {"human_hit": hit}) + "\n"


@pytest.fixture
def labels(tmp_path):
    path = tmp_path / "labels.jsonl"
    path.write_text("".join(line(*label) for label in LABELS))
    return path


def test_a_missed_must_not_hit_is_a_false_pass(casebook, server, labels, tmp_path):
    result = casebook("calibrate", "--labels", labels, *server.judge_flags("openai/j"), "--json").json
    (judge,) = result["judges"]
    assert (judge["compared"], judge["agreement"], judge["kappa"]) == (6, 0.6667, 0.3333)
    assert [(each["id"], each["kind"]) for each in judge["disagreements"]] == [
        ("missed", "false pass"),
        ("meant", "false fail"),
    ]
    assert judge["cost_usd"] is None and "intervals are wide" in result["warnings"][0]
    assert len(server.judged) == 6 and not any("human_hit" in request.raw for request in server.requests)
    assert list(tmp_path.iterdir()) == [labels]


def test_judges_are_compared_on_the_rows_that_all_graded(casebook, server, labels, tmp_path):
    prices = "".join(f'[models."openai/{name}"]\nprice = {{input = 10, output = 0}}\n' for name in "abc")
    (tmp_path / "casebook.toml").write_text(prices)

    def judge(request):
        if request.model == "c" or (request.model == "b" and "missed?" in request.question):
            return "Looks right to me."
        return judge_by_last_word(request)

    server.judge = judge
    flags = server.judge_flags("openai/a", "openai/b", "openai/c")
    done = casebook("calibrate", "--labels", labels, *flags, "--concurrency", 2, "--json", code=3)
    found = [(j["compared"], j["ungraded"], j["false_passes"], j["agreement"]) for j in done.json["judges"]]
    assert found == [(5, 0, 0, 0.8), (5, 1, 0, 0.8), (0, 6, 0, None)]
    assert [each["cost_usd"] for each in done.json["judges"]] == pytest.approx([0.006, 0.008, 0.018])
    assert "no usable verdict" in done.stderr and "casebook resume" not in done.stderr
    assert server.most_in_flight <= 2

    server.requests.clear()
    capped = casebook("calibrate", "--labels", labels, *flags[:2], *flags[-2:], "--max-cost", 0, code=3)
    assert not server.requests and "cap" in capped.stderr


def test_a_refused_key_or_no_judge_is_bad_input(casebook, server, labels):
    assert "--judge" in casebook("calibrate", "--labels", labels, code=2).stderr
    server.judge = lambda request: error(401)
    casebook("calibrate", "--labels", labels, *server.judge_flags("openai/j"), code=2)


def test_every_bad_line_is_named(labels):
    good = line(*LABELS[0])
    bad = [good[:30] + "\n", "[]\n", line("x", None, "must_include", True), line("x", "a", "maybe", True)]
    labels.write_text("".join([good, *bad, "\n", line("x", "a", "must_include", None)]))
    with pytest.raises(CasebookError) as raised:
        read_labels(labels)
    wanted = ["2: this is not valid JSON", "3: this is not a JSON object", '4: there is no text for "answer"']
    wanted += ['5: "kind" is "maybe"', '7: "human_hit"']
    assert all(f"line {text}" in problem for text, problem in zip(wanted, raised.value.problems, strict=True))


def test_labels_may_be_spelled_loosely(labels):
    rows = [line(7, "\ud800\u2028", "Must not include", "FALSE"), line(7, 42, "must-include", 0)]
    labels.write_text("".join(rows), encoding="utf-16")
    assert [(row.case.id, row.answer, row.passed) for row in read_labels(labels)] == [
        ("7", "\ufffd\u2028", True),
        ("7", "42", False),
    ]


def test_the_public_labels_are_read(public_data):
    rows = [read_labels(path) for path in (public_data / "labels").glob("*.jsonl")]
    assert [(len(each), sum(row.passed for row in each)) for each in rows] == [(200, 100)] * 4


def test_marks_measure_the_recorded_verdicts_or_a_new_judge(casebook, server, bank, tmp_path):
    make_bank(tmp_path, [*ROWS, ["CODE", "Say hi", "literal: hi", ""]])
    server.answers = answers("FR", "IT")
    casebook("run", *server.flags(), "--repeat", 2)
    assert "Your verdict" in casebook("calibrate", code=2).stderr
    mark(bank, "Run 1 model", "FR", verdict="Pass", note="Honest enough")
    mark(bank, "Run 1 model", "IT", verdict="Fail")
    mark(bank, "Run 1 model", "CODE", verdict="Fail")
    assert "cannot reveal a lenient judge" in casebook("calibrate").stderr

    mark(bank, "Run 1 model", "PE", verdict="Fail")
    server.judge = lambda request: verdict({"I1": False, "N1": False})
    casebook("run", *server.flags(judges=["openai/harsh"]))
    server.requests.clear()
    done = casebook("calibrate", "--json")
    assert not server.requests and "Left out 1 mark" in done.stderr and "lenient" not in done.stderr
    assert [
        (j["judge"], j["runs"], j["compared"], j["false_passes"], j["false_fails"])
        for j in done.json["judges"]
    ] == [("openai/judge", [1], 3, 1, 1), ("openai/harsh", [2], 3, 0, 1)]
    assert done.json["judges"][1]["disagreements"][0]["note"] == "Honest enough"

    server.judge = lambda request: verdict({"I1": "France" in request.question, "N1": False})
    flags = [*server.judge_flags("openai/new"), "--judge-calls", "per-rule"]
    (fresh,) = casebook("calibrate", *flags, "--json").json["judges"]
    assert (fresh["agreement"], fresh["kappa"], len(server.judged), server.asked) == (1, 1, 6, [])
    assert not any("Honest enough" in request.raw for request in server.requests)
    assert sorted(path.name for path in (tmp_path / "runs" / "bank").iterdir() if path.is_dir()) == ["1", "2"]
