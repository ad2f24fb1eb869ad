"""The tabs that were archived, as the terminal shows them."""

from casebook.cli.render.terminal import _, say
from casebook.commands.archive import ArchiveResult


def print_archive(result: ArchiveResult) -> None:
    if result.marks:
        say(_("Read {new_marks}.", new_marks=_.counted(result.marks, "new mark")))
    say(
        _("Archived {tabs}.", tabs=_.counted(len(result.archived), "tab"))
        if result.archived
        else _("No tab was archived."),
        bold=True,
    )
    for workbook in dict.fromkeys(each.workbook for each in result.archived):
        first, *rest = (each.tab for each in result.archived if each.workbook == workbook)
        say(
            "  " + _('{workbook}: "{first}" to "{rest}"', workbook=workbook, first=first, rest=rest[-1])
            if rest
            else f'  {workbook}: "{first}"'
        )
    if result.held:
        say(
            _(
                "{older_tabs} had to stay. The warnings say why.",
                older_tabs=_.counted(len(result.held), "older tab"),
            )
        )
