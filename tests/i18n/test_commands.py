"""The weekly job in Chinese, through the command."""

import re

import click
import pytest

from casebook.cli import main
from casebook.cli.help import TranslatedHelp
from casebook.cli.render import terminal
from tests.support.banks import journal, make_bank, score_table
from tests.support.chinese import english_in
from tests.support.workbooks import read_tab, tab_names

CHINESE = {"CASEBOOK_LANG": "zh"}
HAN = re.compile("[\u4e00-\u9fff]")


def test_the_command_takes_its_helps_language_from_the_variable(casebook):
    shown = casebook("--help", env=CHINESE).stdout
    assert shown.startswith("用法：") and english_in(shown.replace("\n", "")) == []


@pytest.mark.parametrize("name", [name for section in main.SECTIONS.values() for name in section])
def test_each_commands_help_is_chinese_and_fits_the_terminal(name, monkeypatch):
    monkeypatch.setattr(terminal._, "language", "zh")
    monkeypatch.setattr(click.Context, "formatter_class", TranslatedHelp)
    command = main.casebook.get_command(None, name)
    narrow, wide = (
        command.get_help(click.Context(command, info_name=name, terminal_width=width)) for width in (78, 999)
    )
    assert max(map(terminal.columns_in, narrow.splitlines())) <= 78
    assert english_in(wide, "confined = false") == [] and "required" not in wide


def test_what_the_weeks_commands_printed_is_chinese(week):
    for name, printed in week.printed.items():
        assert HAN.search(printed) and english_in(printed, *week.quoted, "Run 2 completed") == [], name
    assert f"事实：{week.reason}" in week.printed["first run"]
    assert "HTTP 500（忙）。（CASE-001）" in week.printed["outage"]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("compare", "与参考答案一致："),
        ("report", "Permission denied"),
        ("report --html page.html", "2 次运行的看板"),
        ("history --case CASE-002", "不通过（自动评分：通过）"),
        ("leaderboard", "排行榜"),
        ("triage", "评分表"),
        ("calibrate", "误判"),
    ],
)
def test_the_results_are_read_in_chinese(week, command, said):
    printed = week.casebook(*command.split()).output
    assert said in printed and english_in(printed, *week.quoted, "Run 2 completed") == []


def test_a_tables_columns_line_up_under_wide_characters(week):
    header, _rule, *rows = week.casebook("history").stdout.splitlines()
    before_the_model = [header.partition("模型")[0], *(row.partition("openai/")[0] for row in rows)]
    assert len(rows) == 2 and len(set(map(terminal.columns_in, before_the_model))) == 1


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("run --modle x", "没有 '--modle' 这个选项"),
        ("run --model x --repeat many", "many"),
        ("run --model openai/x --judge openai/y", "OPENAI_API_KEY"),
        ("report --run 9", "9"),
        ("check gone.xlsx", "gone.xlsx"),
        ("mark --case CASE-001 --verdict perhaps", "perhaps"),
    ],
)
def test_errors_are_chinese(week, command, said):
    printed = week.casebook(*command.split(), code=2).stderr
    assert "错误：" in printed and said in printed and english_in(printed) == []


def test_a_cell_that_is_quoted_stays_as_typed_and_json_stays_english(casebook, tmp_path):
    make_bank(tmp_path, [["A", "Why?", "Says so", "No failures."]], ["id", "question", "rules", "pass_score"])
    printed = casebook("check", "bank.xlsx", env=CHINESE, code=2).output
    assert "单元格 D2" in printed and "No failures." in printed
    assert english_in(printed, "No failures.", "Says so") == []
    chinese, english = (
        casebook("check", "bank.xlsx", "--json", env={"CASEBOOK_LANG": name}, code=2).stdout
        for name in ("zh", "en")
    )
    assert chinese == english and not HAN.search(chinese)


def test_a_reports_json_and_the_journal_keep_their_values(week):
    chinese = week.casebook("report", "--json")
    assert chinese.stdout == week.casebook("report", "--json", env={"CASEBOOK_LANG": "en"}).stdout
    assert set(chinese.statuses.values()) == {"pass", "fail"}
    assert chinese.run["results"][0]["answer"] == week.answer + "!"
    stored = str(journal(week.casebook.folder, 2))
    assert "gave no answer in" in stored
    assert "都没有回答" not in stored


def test_the_score_tab_and_the_overview_are_chinese_and_quote_faithfully(week):
    bank = week.casebook.folder / "bank.xlsx"
    summary, rows = score_table(bank, "Run 1 model v1")
    first = next(row for row in rows if row["用例"] == "CASE-001")
    assert "通过率 0%" in summary
    assert (first["结果"], first["回答"], first["原因"]) == ("不通过", week.answer, week.reason)
    for tab in (name for name in tab_names(bank) if name.startswith(("Run", "总览"))):
        cells = "\n".join(str(cell) for row in read_tab(bank, tab) for cell in row if cell)
        assert english_in(cells, *week.quoted) == [], tab


def test_a_tab_follows_the_banks_headers_and_not_the_reader(casebook, bank, server):
    assert "通过率 100%" in casebook("run", *server.flags(), env=CHINESE).stdout
    summary, rows = score_table(bank, "Run 1 model")
    assert "Pass rate 100%" in summary and rows[0]["Result"] == "Pass"


def test_calibrate_quotes_a_rule_and_a_note_as_written(casebook, server, tmp_path):
    rule = "Says sorry. No failures."
    make_bank(tmp_path, [["A", "No failures.", rule]], ["id", "question", "must_include"])
    casebook("run", "bank.xlsx", *server.flags())
    casebook("mark", "bank.xlsx", "--case", "A", "--verdict", "Fail", "--note", "Too slow")
    assert f"必须项：{rule}" in casebook("calibrate", "bank.xlsx", env=CHINESE).stdout
    assert "Too slow" in casebook("report", "bank.xlsx", env=CHINESE).stdout


def test_the_places_of_drafts_are_chinese_and_their_questions_stay(casebook, tmp_path):
    rows = [["Why?", "So"], ["Pass, Fail", ""], ["No failures.", ""]]
    make_bank(tmp_path, rows, ["question", "expected"])
    printed = casebook("check", "bank.xlsx", env=CHINESE).stderr
    assert "bank.xlsx，工作表 " in printed
    assert '第 3 行（"Pass, Fail"），第 4 行（"No failures."）' in printed


def test_compare_says_that_a_rule_forbids(casebook, server, tmp_path):
    make_bank(tmp_path, [["A", "能退吗？", "承诺 退款"]], ["id", "question", "must_not_include"])
    for answer in ("退款", "请稍等"):
        server.answers["能退吗？"] = answer
        casebook("run", "bank.xlsx", *server.flags())
    assert "规则 N1，违反 → 遵守：禁止：承诺 退款" in casebook("compare", "bank.xlsx", env=CHINESE).stdout
