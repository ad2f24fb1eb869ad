"""What a work folder holds before anyone has solved its problem."""

from pathlib import Path

from casebook.cases.case import Coding
from casebook.problems.languages import load_languages, require_language
from casebook.problems.loader import problem_of


def starter_files(root: Path, coding: Coding) -> tuple[str, dict[str, bytes]]:
    """The name of the solution's file, and the files: its stub and the visible examples."""
    language, problem = (
        require_language(load_languages(root), coding.answer_language),
        problem_of(root, coding),
    )
    files = {language.source: ((language.owns("a.py") and problem.starter) or language.stub).encode()}
    for number, example in enumerate(problem.examples, 1):
        if example.output is None:
            files[f"examples/{number}.interaction"] = problem.data(example.input)
        else:
            files[f"examples/{number}.in"] = problem.data(example.input)
            files[f"examples/{number}.out"] = problem.data(example.output)
    return language.source, files
