"""LiveCodeBench Pro's data set: the statements, each joined to the zip that holds its tests."""

from casebook.bank.importers import packages
from casebook.bank.importers.pro_statements import FIELDS, read_statements
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.errors import CasebookError
from casebook.text import counted, excerpt


def recognises(preview: Preview) -> bool:
    return preview.keys >= FIELDS or preview.path.suffix.lower() == ".parquet"


def read(request: ImportRequest) -> Imported:
    """The zips are in `request.clone`, or else beside the file."""
    folder = request.clone or request.source.absolute().parent
    statements = read_statements(request.source)
    found = {path.stem: path for path in packages.candidates(folder) if path.stem in statements}
    if not found:
        raise CasebookError(
            f"{request.source.name} holds statements, and {folder} has none of their tests. Download the "
            "zips of LiveCodeBench-Pro-Testcase, and name their folder with --clone."
        )
    imported = packages.read_problems(
        request, [found[name] for name in statements if name in found], statements
    )
    if untested := [name for name in statements if name not in found]:
        imported.left_out.append(
            f"Left out, having no zip in {folder}: {counted(len(untested), 'problem')} "
            f"({excerpt(', '.join(untested))})."
        )
    return imported
