"""Running an importer, and holding what it gives to the request."""

from casebook.bank.importers.formats import Importer
from casebook.bank.importers.source import Imported, ImportRequest
from casebook.errors import CasebookError
from casebook.text import counted


def take(importer: Importer, request: ImportRequest) -> Imported:
    """The cases within the dates and the limit. An import with none is an error."""
    imported = importer.read(request)
    if request.since or request.until:
        # A problem's date may be in its folder alone, where its importer has looked already.
        dated = [
            case for case in imported.cases if case.published_at or (case.coding and case.coding.problem)
        ]
        if undated := len(imported.cases) - len(dated):
            imported.left_out.append(
                f"{counted(undated, 'case')}: left out, for lack of a date for --since or --until."
            )
        imported.cases = [
            case for case in dated if not case.published_at or request.in_window(case.published_at)
        ]
    cases, imported.cases = imported.cases[: request.limit], []
    for case in cases:
        if folder := request.staging.clash(request.root, case):
            imported.left_out.append(
                f"{case.id}: left out, because {folder} is there already with other files. "
                "To import it afresh, remove that folder."
            )
        else:
            imported.cases.append(case)
    if not imported.cases:
        within = " within those dates" if request.since or request.until else ""
        raise CasebookError(f"{request.source} has no case to import{within}.", *imported.left_out)
    return imported
