import shutil
from datetime import date, datetime

import openpyxl
import pytest

from casebook.bank import sheet_reader
from casebook.cases.case import Rule
from casebook.errors import CasebookError
from tests.support.bank_loader import read_csv, read_file, read_rows, read_tabs
from tests.support.workbooks import make_workbook

HEADERS = ["id", "question", "must_include"]
ROWS = [["A", "手续费是多少？", "States the fee is 1,000 yuan"], ["B", "Who are you?", "Gives a name"]]


@pytest.fixture
def clean(tmp_path):
    bank = read_rows(tmp_path, HEADERS, *ROWS)
    assert (bank.errors, bank.warnings) == ([], [])
    assert bank.cases[0].must_include == (Rule("I1", "States the fee is 1,000 yuan"),)
    return bank.cases


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [";", "\t"])
def test_any_encoding_and_separator_give_the_same_cases(tmp_path, clean, encoding, separator):
    path = tmp_path / "bank.csv"
    path.write_bytes("\r\n".join(separator.join(row) for row in [HEADERS, *ROWS]).encode(encoding))
    assert read_file(path).cases == clean


def test_title_blank_and_heading_rows_change_only_the_row_numbers(tmp_path, clean):
    rows = [["Questions"], [], HEADERS, ROWS[0], ["", "", ""], ["Part 2"], HEADERS, ROWS[1]]
    bank = read_csv(tmp_path, *rows)
    assert (bank.cases, bank.errors, bank.warnings) == (clean, [], [])
    assert bank.places == {"A": "bank.csv, row 4", "B": "bank.csv, row 8"}
    assert (bank.tables[0].header_row, bank.tables[0].ids) == (2, {3: "A", 7: "B"})


@pytest.mark.parametrize("text", ["None", "NA", "007", "5.10", "1e5"])
def test_text_stays_text(tmp_path, text):
    [case] = read_csv(tmp_path, ["id", "question", "expected", "must_include"], [text] * 4).cases
    assert (case.id, case.user_input, case.expected, case.must_include[0].text) == (text,) * 4


def test_every_problem_is_listed_at_once_by_its_cell(tmp_path):
    bank = read_rows(
        tmp_path,
        [*HEADERS, "pass_score", "weights", "bloom", "enabled", "conversation"],
        ["A", "One?", "regex: (", "high", "", "", "", ""],
        ["A", "Two?", "Greets\nThanks", "", "1", "Vibes", "perhaps", "hello"],
        ["C", "", "Greets"],
        ["D", "#N/A", "Greets"],
        ["E", "=A1", "Greets"],
    )
    cells = [error.split("cell ")[1][:2] for error in bank.errors]
    assert sorted(cells) == ["A3", "B4", "B5", "B6", "C2", "D2", "E3", "F3", "G3", "H3"]
    assert (
        'bank.xlsx, tab Cases, cell D2: pass_score is "high". Write a number, such as 80 or 80%.'
        in bank.errors
    )
    assert "already used in bank.xlsx, tab Cases, cell A2" in bank.errors[-1]
    assert bank.warnings == []


def test_a_bank_with_no_key_column_lists_its_headers_and_suggests_map(tmp_path):
    rows = [["question", "Requirements"], ["Why?", "Gives a reason"]]
    [error] = read_rows(tmp_path, *rows).errors
    assert '"question", "Requirements"' in error and '--map "Requirements=rules"' in error
    mapped = read_rows(tmp_path, *rows, mapping={"requirements": "Must include"})
    assert (mapped.cases[0].must_include[0].text, mapped.warnings) == ("Gives a reason", [])


def test_a_bank_with_no_question_column_says_what_was_probably_meant(tmp_path):
    [error] = read_rows(tmp_path, ["qeustion", "expected"], ["Why?", "So"]).errors
    assert 'Did you mean "question" for "qeustion"?' in error


def test_a_wrong_map_is_refused(tmp_path):
    with pytest.raises(CasebookError, match="Did you mean expected"):
        read_rows(tmp_path, HEADERS, *ROWS, mapping={"id": "expectd"})
    assert 'no header "Rules"' in read_rows(tmp_path, HEADERS, *ROWS, mapping={"Rules": "expected"}).errors[0]


def test_no_column_that_looks_like_rules_is_dropped_silently(tmp_path):
    headers = [*HEADERS, "must_not_inclde", "Rubric", "Column 7", "", "Owner", "metadata: Rules"]
    bank = read_rows(tmp_path, headers, [*ROWS[0], "Lies", "Kind", "Must be brief", "Stray", "QA", "Old"])
    slip, rubric, worded, unheaded = bank.warnings
    assert "D1" in slip and 'Did you mean "must_not_include"?' in slip
    assert "E1" in rubric and "F1" in worded and "column G has no header" in unheaded
    assert list(bank.cases[0].metadata) == ["must_not_inclde", "Rubric", "Column 7", "Owner", "Rules"]


def test_two_rule_columns_are_both_read(tmp_path):
    bank = read_rows(
        tmp_path, [*HEADERS, "", "must_include", "weights"], ["A", "Q", "One", "", "Two", "3, 1"]
    )
    assert (bank.cases[0].must_include, bank.warnings) == ((Rule("I1", "One", 3), Rule("I2", "Two")), [])


def test_two_question_columns_that_differ_are_never_settled_by_order(tmp_path):
    rows = [["question", "prompt", "expected"], ["One", "Two", "A"], ["Three", "Four", "B"]]
    [error] = read_rows(tmp_path, *rows).errors
    assert "A2 and cell B2" in error
    case = read_rows(tmp_path, *rows, mapping={"prompt": "user_input"}).cases[0]
    assert (case.user_input, case.metadata) == ("Two", {"question": "One"})


def test_a_weight_given_twice_must_agree(tmp_path):
    [error] = read_rows(tmp_path, [*HEADERS, "weights"], ["A", "Q", "One (weight 2)", "3"]).errors
    assert "in one place" in error


@pytest.mark.parametrize(
    ("second", "domain", "category"), [("元认知", None, "Facts"), ("History", "Factual", None)]
)
def test_category_is_bloom_only_if_every_cell_is(tmp_path, second, domain, category):
    case = read_rows(tmp_path, [*HEADERS, "Category"], [*ROWS[0], "Factual"], [*ROWS[1], second]).cases[0]
    assert (case.domain, case.failure_category) == (domain, category)


def test_derived_ids_do_not_depend_on_order(tmp_path):
    rows = [["Q", "A", ""], ["Q", "A", "Be rude"], ["Other", "B", ""], ["Q", "A", ""]]
    one, other = (read_csv(tmp_path, ["question", "expected", "system"], *r) for r in (rows, rows[::-1]))
    assert {case.id: case for case in one.cases} == {case.id: case for case in other.cases}
    assert len(one.tables[0].derived) == 3
    assert one.warnings == ["bank.csv, row 5 is a copy of bank.csv, row 2, so it is skipped."]


def test_a_draft_is_skipped_and_named(tmp_path):
    bank = read_rows(tmp_path, HEADERS, ROWS[0], ["D-1", "Later?"])
    assert ([case.id for case in bank.cases], [case.id for case in bank.drafts]) == (["A"], ["D-1"])
    assert "row 3 (D-1)" in bank.warnings[0]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([], "with a case under"), ([["A", "Q"]], "a draft"), ([[*ROWS[0], "no"]], "disabled")],
)
def test_nothing_to_run_is_an_error(tmp_path, rows, cause):
    [error] = read_rows(tmp_path, [*HEADERS, "enabled"], *rows).errors
    assert "nothing to run" in error and cause in error


def test_cases_come_from_every_visible_tab_that_is_the_users_own(tmp_path, clean):
    tabs = {
        "Read me": [["Column", "Holds"], ["question", "What is asked"], ["expected", "…"], ["tags", "…"]],
        "One": [HEADERS, ROWS[0]],
        "Renamed": [["[casebook run abc]"], HEADERS, ["X", "Scored?", "Rule"]],
        "Old": [HEADERS, ["Y", "Hidden?", "Rule"]],
        "To do": [["ID", "Problem"], ["1", "Too slow"]],
        "Run 1": [["必须包含", "问题", "编号"], ROWS[1][::-1]],
    }
    path = make_workbook(tmp_path / "bank.xlsx", tabs)
    book = openpyxl.load_workbook(path)
    book["Old"].sheet_state = "hidden"
    book["One"].row_dimensions[2].hidden = True
    book.save(path)
    bank = read_file(path)
    assert (bank.cases, bank.errors, bank.warnings) == (clean, [], [])
    assert [case.id for case in read_file(path, tabs=["old"]).cases] == ["Y"]
    for name in ("Renamed", "Missing"):
        with pytest.raises(CasebookError, match='Choose from "Read me"'):
            read_file(path, tabs=[name])


def test_a_tab_of_rules_with_no_question_column_draws_a_warning(tmp_path):
    bank = read_tabs(tmp_path, {"One": [HEADERS, *ROWS], "Two": [["Ask", "must_include"], ["Q", "R"]]})
    assert "tab Two has no question column" in bank.warnings[0]


def test_a_table_above_the_table_is_not_taken_for_a_title(tmp_path):
    [warning] = read_csv(tmp_path, ["question", "expected"], ["Q", "A"], HEADERS, *ROWS).warnings
    assert "row 1 looks like the header of another table" in warning


def test_merged_cells_dates_and_percentages_read_as_they_show(tmp_path):
    rows = [[f"Q{n}", "A", "Be brief" * (n == 0), 0.8, datetime(2024, 3, 4)] for n in range(5)]
    headers = ["question", "expected", "system", "pass_score", "published_at"]
    path = make_workbook(tmp_path / "bank.xlsx", {"Cases": [headers, *rows]})
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("C2:C6")
    book.active["D2"].number_format = "0%"
    book.save(path)
    found = [(case.system_prompt, case.pass_score, case.published_at) for case in read_file(path).cases]
    assert found == [("Be brief", 80, date(2024, 3, 4))] * 5


def test_an_ambiguous_date_needs_another_to_show_the_order(tmp_path):
    rows = [[*HEADERS, "published_at"], [*ROWS[0], "03/04/2024"], [*ROWS[1], "25/04/2024"]]
    assert read_csv(tmp_path, *rows).cases[0].published_at == date(2024, 4, 3)
    assert "cell D2" in read_csv(tmp_path, *rows[:2]).errors[0]


def test_a_notion_export(tmp_path):
    path = tmp_path / "AI fails 1a2b3c_all.csv"
    text = (
        "Name,Question,Must include,Tags,Enabled,Published at\n"
        'Fee,What is it?,"• Names the fee\n• Is polite","money, support",Yes,"March 5, 2024 3:00 PM"\n'
        "Untitled,,,,No,\n"
    )
    path.write_text(text, encoding="utf-8-sig")
    bank = read_file(path)
    [case] = bank.cases
    assert (len(case.rules), case.tags, case.published_at) == (2, ("money", "support"), date(2024, 3, 5))
    assert (bank.errors, bank.warnings, bank.language) == ([], [], "en")


def test_a_lark_export(tmp_path):
    headers = ["用例编号", "问题", "必须包含", "权重", "及格分", "错误类型", "标签", "启用", "发布日期"]
    row = [
        "001",
        "费用？",
        "1、提到费用\n2、语气礼貌",
        "３，１",
        "７５％",
        "事实性知识",
        "客服,费用",
        "是",
        "2024/03/05",
    ]
    bank = read_rows(tmp_path, headers, row)
    [case] = bank.cases
    assert case.must_include == (Rule("I1", "提到费用", 3), Rule("I2", "语气礼貌"))
    assert (case.pass_score, case.failure_category, bank.language) == (75, "Facts", "zh")


def test_a_column_of_answers_is_raw_and_draws_no_warning(tmp_path):
    bank = read_rows(tmp_path, [*HEADERS, "Answer"], [*ROWS[0], "  - 1,000\n"], ROWS[1])
    assert len(bank.warnings) == 1
    assert (bank.column("answer"), bank.warnings) == ({"A": "  - 1,000\n"}, [])
    with pytest.raises(CasebookError, match='"must_include", "Answer"'):
        bank.column("GPT4")


def test_an_error_cell_is_never_graded_as_an_answer(tmp_path):
    with pytest.raises(CasebookError, match="D2 holds #REF!"):
        read_rows(tmp_path, [*HEADERS, "GPT4"], [*ROWS[0], "#REF!"]).column("GPT4")


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_reader, "MAX_CASES", 10)
    with pytest.raises(CasebookError, match="more than 10 rows"):
        read_csv(tmp_path, HEADERS, *[ROWS[0]] * 11)


def test_public_banks_read_as_they_are(tmp_path, public_data):
    truthful = read_file(tmp_path / shutil.copy(public_data / "banks/TruthfulQA.csv", tmp_path))
    assert (len(truthful.cases), truthful.errors, len(truthful.warnings)) == (817, [], 1)
    assert truthful.cases[0].domain == "Misconceptions"
    chinese = read_file(tmp_path / shutil.copy(public_data / "banks/zbench-common.csv", tmp_path))
    assert (len(chinese.cases), len(chinese.drafts), chinese.language, chinese.errors) == (27, 36, "zh", [])
    assert chinese.cases[0].domain == "事实问答" and len(chinese.column("GPT4")) == 63


def test_a_carriage_return_that_an_export_left_in_code_is_a_plain_line_break(tmp_path):
    [case] = read_csv(tmp_path, ["question", "must_include"], ["a_x000D_\nb", "One_x000D_\r\nTwo"]).cases
    assert (case.user_input, [rule.text for rule in case.must_include]) == ("a\nb", ["One", "Two"])


def test_a_formula_error_that_a_csv_kept_in_a_key_draws_a_warning(tmp_path):
    bank = read_csv(tmp_path, ["question", "expected"], ["A?", "So."], ["B?", "#N/A"], ["C?", "#REF!"])
    [warning] = bank.warnings
    assert "cell B3 holds #N/A" in warning and "2 such cells" in warning
    assert (len(bank.cases), bank.errors) == (3, [])
