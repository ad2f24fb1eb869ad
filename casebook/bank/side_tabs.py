"""The `Tests`, `Prompts` and `Tools` tabs, which serve the cases and hold none."""

import re
from typing import Literal

from casebook.bank.bank import Bank, CaseTable, quoted
from casebook.bank.header_rows import HEADER_ROWS, likely_header_row
from casebook.bank.headers import column_of, squeezed
from casebook.bank.row_reader import cell_text, faulty_cell
from casebook.cases.case import CodeTest
from casebook.cases.tools import parse_parameters, parse_tool_name
from casebook.cases.values import parse_switch, trimmed
from casebook.errors import CasebookError
from casebook.prompts import ScriptedTool
from casebook.sheets.protocol import Grid, cell_name
from casebook.text import excerpt

Kind = Literal["Tests", "Prompts", "Tools"]

_NAMES: dict[Kind, str] = {
    "Tests": "tests 测试 测试数据 测试点 tests测试 测试tests",
    "Prompts": "prompts 提示词 提示词版本 prompts提示词 提示词prompts prompt promptversions systemprompts "
    "systemprompt 系统提示词 提示语",
    "Tools": "tools 工具 工具列表 tools工具 工具tools",
}
_SPELLINGS: dict[Kind, dict[str, str]] = {
    "Tests": {
        "id": "id case caseid 编号 用例编号",
        "input": "input stdin 输入",
        "output": "output stdout expected expectedoutput 输出 期望输出",
        "visible": "visible public sample 可见 是否可见 公开",
    },
    "Prompts": {
        "version": "version promptversion ver versionname 版本 版本号 提示词版本 版本名称",
        "system_prompt": "systemprompt system prompt 系统提示词 系统提示 提示词 prompttext "
        "promptcontent systemmessage instructions 提示词内容 提示词正文 系统提示词内容 提示语",
    },
    "Tools": {
        "name": "name tool toolname 名称 工具 工具名 工具名称",
        "description": "description 描述 说明",
        "parameters": "parameters params arguments 参数",
        "result": "result results returns 结果 返回 返回值 返回结果",
    },
}


def kind_of(name: str) -> Kind | None:
    return next((kind for kind, names in _NAMES.items() if squeezed(name) in names.split()), None)


def find_side_table(grid: Grid, kind: Kind, place: str) -> CaseTable | None:
    """None if the tab lacks the headers of its kind."""
    for row, cells in enumerate(grid.rows[:HEADER_ROWS]):
        columns: dict[str, list[int]] = {}
        for index, header in enumerate(cells):
            for column, spellings in _SPELLINGS[kind].items():
                if _is_spelled(squeezed(header), spellings.split()):
                    columns.setdefault(column, [index])
        if kind == "Prompts" and "version" in columns and "system_prompt" not in columns:
            columns |= _lone_text(cells, columns["version"][0])
        if kind == "Tools":
            found = "name" in columns and ("parameters" in columns or "result" in columns)
        else:
            found = set(columns) >= set(_SPELLINGS[kind]) - {"visible"}
        if found:
            return CaseTable(grid, row, columns, place)
    return None


def _lone_text(cells: list[str], version: int) -> dict[str, list[int]]:
    """Beside a version, a column headed Text or Content can only be its prompt."""
    found = [at for at, cell in enumerate(cells) if squeezed(cell) in ("text", "content", "内容", "正文")]
    return {"system_prompt": found} if len(found) == 1 and found != [version] else {}


def looks_like_prompts(grid: Grid) -> bool:
    """A tab that was not read as prompt versions, and may have been meant as such."""
    row = likely_header_row(grid)
    if row is None:
        return False
    words = [squeezed(header) for header in grid.rows[row]]
    versioned = any(re.search("version|版本", word) for word in words)
    named = re.search("prompt|提示", squeezed(grid.name)) is not None
    return named or (versioned and any(re.search("prompt|instruction|提示|指令", word) for word in words))


def _is_spelled(header: str, spellings: list[str]) -> bool:
    """One spelling, or two side by side, as in `input(输入)`."""
    return any(
        header.startswith(first) and header.removeprefix(first) in ("", *spellings) for first in spellings
    )


def report_unreadable(grid: Grid, kind: Kind, place: str, bank: Bank) -> None:
    """Tests or prompt versions that were passed over would change a run without anyone knowing."""
    row = likely_header_row(grid)
    if row is None:
        return
    headers = grid.rows[row]
    problem = (
        f"{place} needs the headers {', '.join(_SPELLINGS[kind])}, and it has {quoted(headers)}. "
        f"Mend them, or rename the tab: the name {kind} is kept for this use, so it holds no cases."
    )
    meant_as_such = any(
        _is_spelled(squeezed(h), s.split()) for h in headers for s in _SPELLINGS[kind].values()
    )
    holds_cases = any(column_of(header) == "must_include" for header in headers)
    (bank.errors if meant_as_such and not holds_cases else bank.warnings).append(problem)


def read_tests(table: CaseTable, bank: Bank) -> tuple[dict[str, list[CodeTest]], dict[str, str]]:
    """The tests of each case id, and the cell where each id first stands."""
    tests: dict[str, list[CodeTest]] = {}
    places: dict[str, str] = {}
    for row, cells in _rows(table, bank):
        case_id, visible = trimmed(cells["id"]), trimmed(cells.get("visible", ""))
        place = table.cell(row, table.columns["id"][0])
        if not cells["input"].strip() and not cells["output"].strip():
            continue
        if not case_id:
            bank.errors.append(f"{place}: this test has no id. Write the id of the case that it tests.")
            continue
        try:
            test = CodeTest(cells["input"], cells["output"], parse_switch(visible) if visible else False)
        except CasebookError as error:
            cell = table.cell(row, table.columns["visible"][0])
            bank.errors.append(f'{cell}: visible is "{excerpt(visible)}". {error}')
            continue
        tests.setdefault(case_id, []).append(test)
        places.setdefault(case_id, place)
    return tests, places


def read_prompts(table: CaseTable, bank: Bank) -> None:
    index = table.columns["version"][0]
    first_rows: dict[str, int] = {}
    for row, cells in _rows(table, bank):
        version, text = trimmed(cells["version"]), cells["system_prompt"].strip()
        if version in first_rows:
            bank.errors.append(
                f'{table.cell(row, index)}: the version "{excerpt(version)}" is also in cell '
                f"{cell_name(first_rows[version], index)}. Give each version a name of its own."
            )
        elif version:
            first_rows[version] = row
            bank.prompts[version] = text
        elif text:
            bank.errors.append(f"{table.cell(row, index)}: this prompt has no version. Name it, such as v2.")


def read_tools(table: CaseTable, bank: Bank) -> dict[str, ScriptedTool]:
    tools: dict[str, ScriptedTool] = {}
    read = {index for (index,) in table.columns.values()}
    if unread := [header for at, header in enumerate(table.headers) if at not in read and table.below(at)]:
        bank.warnings.append(
            f"{table.place}: no model sees {quoted(unread)}. A tool has {', '.join(_SPELLINGS['Tools'])}."
        )
    for row, cells in _rows(table, bank):
        name, column = trimmed(cells["name"]), "name"
        if not "".join(cells.values()).strip():
            continue
        try:
            if not name or name in tools:
                raise CasebookError("Give each tool a name of its own.")
            description, result = (cells.get(each, "").strip() for each in ("description", "result"))
            tools[name] = ScriptedTool(parse_tool_name(name), description, {}, result)
            column = "parameters"
            tools[name] = ScriptedTool(
                name, description, parse_parameters(cells.get(column, "").strip()), result
            )
        except CasebookError as error:
            bank.errors.append(f"{table.cell(row, table.columns[column][0])}: {error}")
    return tools


def _rows(table: CaseTable, bank: Bank) -> list[tuple[int, dict[str, str]]]:
    rows = []
    for row in range(table.header_row + 1, len(table.grid.rows)):
        faults = [
            faulty_cell(table, row, index, table.grid.faulty[row, index])
            for (index,) in table.columns.values()
            if (row, index) in table.grid.faulty
        ]
        bank.errors += faults
        if not faults:
            rows.append(
                (row, {name: cell_text(table.text(row, at)) for name, (at,) in table.columns.items()})
            )
    return rows
