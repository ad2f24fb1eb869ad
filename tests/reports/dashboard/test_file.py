"""The file that `report --html` writes: what it holds, and where it may go."""

import base64
import json
import re
import zlib

import pytest

from casebook import Workspace
from casebook.errors import CasebookError
from tests.support.banks import journal_path, make_bank, write_answers

PLANTED = (
    "question rule system expected turn tag veto answer reasoning reason code prompt fault note who input"
)


def blocks(path):
    found = re.findall(
        r'<script type="application/(\w+)" id="data-(.*?)">(.*?)</script>', path.read_text("utf-8")
    )
    return {
        name: json.loads(data if kind == "json" else zlib.decompress(base64.b64decode(data)))
        for kind, name, data in found
    }


def test_a_redacted_file_holds_none_of_the_planted_markers(history):
    full, redacted = ((history.folder / name).read_text("utf-8") for name in ("full.html", "redacted.html"))
    assert set(re.findall(r"SECRET-([a-z]+)", full)) >= set(PLANTED.split())
    redacted += json.dumps(blocks(history.folder / "redacted.html"), ensure_ascii=False)
    hashes = re.findall(
        r'"(?:question|key)_hash":"(\w+)"', journal_path(history.folder, 2).read_text("utf-8")
    )
    assert hashes and not any(each in redacted for each in hashes)
    for private in ("SECRET", "巴黎", "法国", "window.broken", "127.0.0.1", str(history.folder)):
        assert private not in redacted
    assert "127.0.0.1" not in json.dumps(blocks(history.folder / "full.html")["figures"])


def test_compressed_blocks_hide_nothing_from_redaction(history, tmp_path, monkeypatch):
    monkeypatch.setattr("casebook.reports.dashboard.blocks._MOST_PLAIN_BYTES", 0)
    for redact, expected in ((False, set(PLANTED.split())), (True, set())):
        path = Workspace(history.folder).dashboard(tmp_path / "page.html", redact=redact, all_runs=True).path
        assert "SECRET" not in path.read_text("utf-8")
        found = set(re.findall(r"SECRET-([a-z]+)", json.dumps(blocks(path))))
        assert found >= expected and bool(found) != redact


def test_redacting_drops_the_traces_and_changes_no_figure(history):
    full, redacted = blocks(history.folder / "full.html"), blocks(history.folder / "redacted.html")
    assert list(redacted) == ["figures"]
    for part in ("runs", "cases", "boards"):
        assert redacted["figures"][part] == full["figures"][part]


def test_a_text_that_runs_repeat_is_stored_once(history):
    assert (history.folder / "full.html").read_text("utf-8").count("SECRET-question one?") == 1


def test_json_is_still_the_report_and_agrees_with_the_page(history):
    done = history("report", "--html", "out/page.html", "--run", 2, "--redact", "--lang", "zh", "--json")
    figures = blocks(history.folder / "out" / "page.html")["figures"]
    rate = figures["runs"][1]["rate"]
    assert [rate["value"], rate["low"], rate["high"]] == [done.run["pass_rate"], *done.run["interval"]]
    assert (figures["language"], figures["opening_run"]) == ("zh", 2)
    assert "Only the page is redacted" in done.stderr


def test_redact_without_html_is_refused_and_prints_no_result(history):
    done = history("report", "--redact", code=2)
    assert "Add --html FILE" in done.stderr and not done.stdout


@pytest.mark.parametrize(
    "name",
    [
        "bank.xlsx",
        "casebook.toml",
        "runs/bank/1/journal.jsonl",
        "cases/bank.json",
        "cases",
        "bank.xlsx/a.html",
    ],
)
def test_the_page_never_replaces_a_part_of_the_workspace(history, name):
    def contents():
        return {path: path.read_bytes() for path in history.folder.rglob("*.*") if path.is_file()}

    before = contents()
    with pytest.raises(CasebookError, match=re.escape(name)):
        Workspace(history.folder).dashboard(history.folder / name)
    assert contents() == before


def test_a_bank_with_no_runs_gets_advice_and_no_file(casebook, bank, tmp_path):
    assert "no runs yet" in casebook("report", "--html", "page.html", code=2).stderr
    assert not (tmp_path / "page.html").exists()


def test_the_leaderboard_uses_a_cut_off_that_was_set_after_the_run(casebook, tmp_path):
    rows = [["old", "Old?", "literal: yes", "2020-01-01"], ["new", "New?", "literal: yes", "2024-01-01"]]
    bank = make_bank(tmp_path, rows, ["id", "question", "must_include", "published_at"])
    ready = write_answers(tmp_path / "answers.jsonl", [("old", "yes"), ("new", "no")])
    casebook("run", bank, "--answers", ready, "--model", "ours", "--no-tab")
    (tmp_path / "casebook.toml").write_text('[models.ours]\nmodel = "openai/ours"\ncutoff = 2022-01-01\n')
    casebook("report", bank, "--html", "page.html")
    (board,) = blocks(tmp_path / "page.html")["figures"]["boards"]
    assert board["rows"][0]["post_cutoff"] == "0% (n=1)"


def test_two_models_with_one_short_name_are_told_apart(tmp_path):
    bench = Workspace(make_bank(tmp_path, [["A", "Q?", "literal: yes"]], ["id", "question", "must_include"]))
    for model in ("team/atlas", "other/atlas", "team/zephyr"):
        bench.run(model=model, answers=write_answers(tmp_path / "a.jsonl", [("A", "yes")]))
    runs = blocks(bench.dashboard(tmp_path / "page.html").path)["figures"]["runs"]
    assert [run["short_name"] for run in runs] == ["team/atlas", "other/atlas", "zephyr"]
