"""The tabs that were archived, as the terminal shows them."""

from casebook.cli.render.terminal import say
from casebook.commands.archive import ArchiveResult
from casebook.text import counted


def print_archive(result: ArchiveResult) -> None:
    if result.marks:
        say(f"Read {counted(result.marks, 'new mark')}.")
    say(
        f"Archived {counted(len(result.archived), 'tab')}." if result.archived else "No tab was archived.",
        bold=True,
    )
    for workbook in dict.fromkeys(each.workbook for each in result.archived):
        first, *rest = (each.tab for each in result.archived if each.workbook == workbook)
        say(f'  {workbook}: "{first}" to "{rest[-1]}"' if rest else f'  {workbook}: "{first}"')
    if result.held:
        say(f"{counted(len(result.held), 'older tab')} had to stay. The warnings say why.")
