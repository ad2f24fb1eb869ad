"""A case as a folder to work in, and the answer that the folder holds afterwards. No key is read here."""

import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from casebook.cases.case import Case
from casebook.problems.languages import load_languages, require_language
from casebook.programs.builder import box_for
from casebook.programs.code_extraction import fenced
from casebook.programs.instructions import render_task
from casebook.programs.repository import trees
from casebook.programs.repository.instructions import render_job
from casebook.programs.starter_files import starter_files
from casebook.sandbox.protocol import Sandbox
from casebook.targets.agents.work_tree import WorkTree
from casebook.text import storable

PROSE_FILE = "answer.md"
_ASKS_FOR_A_BLOCK = re.compile(r"(?m)^(?!.*\{\{\s*statement).*\{\{\s*fence\s*\}\}.*$")


class Assignment(Struct, frozen=True):
    """With no `answer_file`, the answer is the diff of the whole folder."""

    job: WorkTree
    answer_file: str | None = None
    language: str | None = None

    def answer_in(self, left: Mapping[str, bytes]) -> str:
        """Empty if the files that count are as they were given."""
        if self.answer_file is None:
            return trees.diff_of(self.job.files, left)
        data = left.get(self.answer_file, b"")
        if data == self.job.files.get(self.answer_file) or not data.strip():
            return ""
        text = storable(data.decode("utf-8-sig", errors="replace"))
        return fenced(text, self.language) if self.language else text.strip()


def assignment_for(case: Case, template: str, files: Path, sandbox: Sandbox | None = None) -> Assignment:
    """`files` is the folder that problems' paths start from. With a `sandbox`, this builds an environment."""
    if case.coding is None:
        task = f"{case.user_input}\n\nWrite your answer in the file {PROSE_FILE}, in the current folder."
        return Assignment(WorkTree(task, {PROSE_FILE: b""}), PROSE_FILE)
    if case.coding.repository:
        return Assignment(_repository_job(case, files, sandbox))
    solution, start = starter_files(files, case.coding)
    problem = render_task(files, case, _ASKS_FOR_A_BLOCK.sub("", template))
    examples = " The examples are in the folder examples." if len(start) > 1 else ""
    task = (
        f"{problem}\n\nWrite the whole solution in the file {solution}, in the current folder.{examples} "
        "Only that file is graded, by hidden tests."
    )
    language = require_language(load_languages(files), case.coding.answer_language)
    return Assignment(WorkTree(task, start, box=box_for(language)), solution, language.name)


def _repository_job(case: Case, files: Path, sandbox: Sandbox | None) -> WorkTree:
    start = trees.starting_files(files, case)
    job = WorkTree(render_job(files, case), start, git=True, executable=trees.executables(start))
    if sandbox is None:
        return job
    return replace(job, box=trees.box_spec(files, case, sandbox), env=trees.box_env(files, case, sandbox))
