"""The roles of a bank's columns: listing them, and saving in casebook.toml what the user says of them."""

from msgspec import Struct

from casebook.bank.bank import Bank, CaseTable, Column
from casebook.bank.header_map import map_key
from casebook.bank.headers import METADATA, Role
from casebook.bank.roles import columns_by_index, columns_of, doubt_text, map_name
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.i18n import translatable
from casebook.options import LayoutOptions, names
from casebook.settings import FILE_NAME, load_settings
from casebook.text import excerpt

_SAMPLES = 3
_SAMPLE_LENGTH = 200


class ColumnDetail(Struct):
    tab: str
    header: str
    column: str
    role: Role
    name: str  # what `map` and `set_column` call it
    samples: list[str]
    doubt: str | None = None
    choices: list[str] = []  # the columns that would settle the doubt


class ColumnList(CommandResult):
    columns: list[ColumnDetail]


def list_columns(context: Context, layout: LayoutOptions) -> ColumnList:
    bank = context.read_bank(layout)
    return ColumnList(
        [
            _detail(table, index, column)
            for table in bank.tables or bank.unread_tables
            for index, column in columns_by_index(bank, table).items()
        ]
    )


def _detail(table: CaseTable, index: int, column: Column) -> ColumnDetail:
    cells = list(dict.fromkeys(table.below(index)[:50]))[:_SAMPLES]
    samples = [excerpt(cell, _SAMPLE_LENGTH) for cell in cells]
    detail = ColumnDetail(
        column.tab, column.header, column.column, column.role, map_name(table, index), samples
    )
    for doubt in table.doubts:
        if index in doubt.indexes:
            detail.doubt, detail.choices = doubt_text(table, doubt), [*doubt.choices, METADATA]
    return detail


def remember(context: Context, layout: LayoutOptions) -> None:
    """Flags that name no tab, header or column of the bank are refused, and nothing is saved."""
    from casebook.settings_writer import editing_settings, table_at

    tabs, mapping = names(layout.get("tab")), layout.get("map", {})
    if not tabs and not mapping:
        context.notify("--remember saves --map and --tab, and neither was given.")
        return
    if context.is_json:
        raise CasebookError(f"{context.name}.json has no tabs or headers, so there is nothing to remember.")
    if mistakes := [error for error in context.read_bank(layout).errors if error.startswith("--map")]:
        raise CasebookError(*mistakes)
    with editing_settings(context.root) as document:
        path = ("banks", context.settings_name)
        if tabs:
            table_at(document, *path)["tab"] = tabs
        for header, column in mapping.items():
            saved = table_at(document, *path, "map")
            for alike in [each for each in saved if each != header and map_key(each) == map_key(header)]:
                del saved[alike]
            saved[header] = column
    context.settings = load_settings(context.root)
    context.inform(f'Saved in {FILE_NAME}, under [banks."{context.settings_name}"].')


def show_new_roles(context: Context, bank: Bank) -> None:
    """On a bank's first run, and whenever they differ from those of the run before."""
    columns = columns_of(bank)
    earlier = [each.header.columns for each in context.history.summaries() if each.header.columns]
    if columns and (not earlier or set(earlier[-1]) != set(columns)):
        title = "The columns have changed since the last run" if earlier else "How the columns are read"
        context.inform("\n".join([f"{title}:", *role_lines(columns)]))


def role_lines(columns: list[Column]) -> list[str]:
    """A line for each role, and for each tab that differs from those before it."""
    titles = {
        "sent": "Sent to the model",
        "key": "Answer key",
        "label": translatable("Labels"),
        "unused": "Not used",
    }
    by_tab: dict[str, list[Column]] = {}
    for column in columns:
        by_tab.setdefault(column.tab, []).append(column)
    alike: dict[tuple[str, ...], list[str]] = {}
    for tab, own in by_tab.items():
        listed = {role: ", ".join(_named(each) for each in own if each.role == role) for role in titles}
        lines = (f"{titles[role] + ':':<19}{excerpt(text, 600)}" for role, text in listed.items() if text)
        alike.setdefault(tuple(lines), []).append(tab)
    if len(by_tab) == 1:
        return [f"  {line}" for lines_of_tab in alike for line in lines_of_tab]
    return [
        line
        for lines_of_tab, tabs in alike.items()
        for line in (f"  Tab {', '.join(tabs)}", *(f"    {each}" for each in lines_of_tab))
    ]


def _named(column: Column) -> str:
    header = excerpt(column.header, 40)
    name = "question" if column.column == "user_input" else column.column
    obvious = column.column == METADATA or map_key(header) in (map_key(name), map_key(column.column))
    return header if obvious else f"{header} ({name})"
