"""`init`: a starter workspace."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.i18n import Translator, translatable
from casebook.package_data import shipped
from casebook.settings import FILE_NAME, FORMAT
from casebook.text import excerpt

_BANKS = {"en": "sheets/starter.xlsx", "zh": "sheets/starter.zh.xlsx"}
_PROBLEMS, _REPOSITORIES = "cases/problems", "cases/repositories"
_GIT_ATTRIBUTES = b"# Tests and journals are hashed, so git must leave their line ends alone.\n* -text\n"

_TOP_ATTRIBUTES = b"""\
# Joining these line by line would ruin them. When git stops on one, run `casebook merge`.
/runs/** -text -merge
/frozen/** -text -merge
/cases/*.json -merge
*.xlsx binary
*.xlsm binary
"""
_IGNORED = b"""\
# Caches and backups, half-written files, and the lock files of Excel, WPS and LibreOffice.
.casebook/
.casebook-*
~$*
.~*
"""
_NO_BANK = re.compile(r"^[.~]|\.(?:scores|results|archive-\d+)\.xlsx$")  # lock files, and casebook's own
SKILL = "skills/casebook/SKILL.md"
_SENTENCE = translatable(
    "Read {skill} and run my casebook bank on yourself: answer each question in a fresh sub-session, "
    "then judge the answers and show me the table."
)


class InitResult(CommandResult):
    folder: str
    created: list[str]
    kept: list[str]  # files that were there already
    sentence: str | None = None  # to paste to an assistant, with the skill
    bank: str | None = None  # the user's own spreadsheet, where that took the starter's place


def init(
    folder: str | os.PathLike[str] = ".",
    lang: Literal["en", "zh"] = "en",
    coding: bool = False,
    skill: bool = False,
) -> InitResult:
    """Make a starter workspace. A file that is there already is never overwritten."""
    root = Path(folder).absolute()
    if lang not in _BANKS:
        raise CasebookError(f'There is no starter bank in "{lang}". Use en or zh.')
    if root.exists() and not root.is_dir():
        raise CasebookError(f"{root} is a file. Name a folder for the workspace.")
    result = InitResult(str(root), [], [], Translator(lang)(_SENTENCE, skill=SKILL) if skill else None)
    # The assistant is to run the user's own bank, so where there is one, no starter comes with the skill.
    has_bank = skill and not coding and ((root / FILE_NAME).exists() or _adopt_bank(root, result))
    files = {} if has_bank else dict(_starter_files(lang, coding))
    if skill:
        files[SKILL] = Path(__file__).with_name("skill.zh.md" if lang == "zh" else "skill.md").read_bytes()
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as stream:
                stream.write(content)
        except FileExistsError:
            result.kept.append(name)
        else:
            result.created.append(name)
    if coding and "bank.xlsx" in result.created:
        _add_problem_rows(root, lang)
    return result


def _adopt_bank(root: Path, result: InitResult) -> bool:
    """Name the folder's spreadsheet in a new casebook.toml, if it has one."""
    from casebook.settings_writer import editing_settings
    from casebook.sheets.locations import DELIMITED_SUFFIXES, READ_ONLY_SUFFIXES, WORKBOOK_SUFFIXES

    suffixes = WORKBOOK_SUFFIXES + DELIMITED_SUFFIXES + READ_ONLY_SUFFIXES
    names = sorted(
        path.name
        for path in root.glob("*")
        if path.suffix.lower() in suffixes and not _NO_BANK.search(path.name)
    )
    if len(names) > 1:
        raise CasebookError(
            f"{root} holds several spreadsheets ({excerpt(', '.join(names))}). Name the bank in a file "
            f'{FILE_NAME} there, with a line such as bank = "{names[0]}", and run this again.'
        )
    if names:
        with editing_settings(root) as settings:
            settings.update(format=FORMAT, bank=names[0])
        result.created.append(FILE_NAME)
        result.bank = names[0]
    return bool(names)


def _starter_files(lang: str, coding: bool) -> Iterator[tuple[str, bytes]]:
    yield "bank.xlsx", shipped(_BANKS[lang]).read_bytes()
    yield (
        FILE_NAME,
        Path(__file__).with_name("starter.zh.toml" if lang == "zh" else "starter.toml").read_bytes(),
    )
    if coding:
        yield "sandbox/prompt.md", shipped("sandbox/prompt.md").read_bytes()
    yield "cases/case.schema.json", shipped("cases/case.schema.json").read_bytes()
    yield ".gitattributes", _TOP_ATTRIBUTES
    yield ".gitignore", _IGNORED
    yield "cases/.gitattributes", _GIT_ATTRIBUTES
    for path in sorted(shipped("rubrics").glob("*.*")):
        translated = path.parent / lang / path.name
        yield f"rubrics/{path.name}", (translated if translated.is_file() else path).read_bytes()
    for folder in (_PROBLEMS, _REPOSITORIES) if coding else ():
        for path in sorted(shipped(folder).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                yield path.relative_to(shipped("")).as_posix(), path.read_bytes()


def _add_problem_rows(root: Path, lang: str) -> None:
    from casebook.cases.case import Case, Coding
    from casebook.commands.new_rows import open_destination
    from casebook.context import Context

    domain, tag = ("编程", "编程") if lang == "zh" else ("coding", "code")
    cases = [
        Case(
            "",
            "",
            coding=Coding("", problem=f"{_PROBLEMS}/{name}"),
            failure_category="Procedures",
            domain=domain,
            tags=(tag,),
        )
        for name in ("merge-bookings", "longest-calm-stretch", "fair-split")
    ]
    destination = open_destination(Context(root / "bank.xlsx"), None, None)
    destination.write(destination.plan(cases))
