"""Work trees that were written out for a person or any tool: their index, and the answers in them."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.files import inside, read_text
from casebook.prompts import Attempt, Step
from casebook.runner.assignments import Assignment, assignment_for
from casebook.targets.agents.work_tree import read_back
from casebook.text import counted, digest, excerpt

INDEX = "worktrees.json"
FORMAT = 1
_AGAIN = "`casebook export --format worktrees --out DIR`"


class Tree(Struct, frozen=True):
    folder: Annotated[str, Meta(min_length=1)]
    start: str  # a hash of the question and the files that it was written out with


class Index(Struct, frozen=True):
    format: int
    trees: dict[str, Tree]  # by case id
    prompt_version: str | None = None


def start_hash(case: Case, assignment: Assignment) -> str:
    files = sorted((path, hashlib.sha256(data).hexdigest()) for path, data in assignment.job.files.items())
    return digest(case.question_hash, files)


def read_index(folder: Path) -> Index:
    path = folder / INDEX
    if not path.is_file():
        raise CasebookError(f"{folder} has no {INDEX}. Name a folder that was made by {_AGAIN}.")
    try:
        index = msgspec.json.decode(read_text(path), type=Index)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CasebookError(
            f"{path} cannot be read: {error}. Write new trees with {_AGAIN}, and copy their {INDEX} here."
        ) from error
    if index.format > FORMAT:
        raise CasebookError(f"{path} is in format {index.format}, from a newer casebook. Upgrade casebook.")
    return index


def read_trees(
    folder: Path, cases: Sequence[Case], template: str, files: Path, notify: Callable[[str], None]
) -> dict[str, list[Attempt]]:
    """The answer of each case that has a work tree. One that nobody touched is an empty answer."""
    trees = read_index(folder).trees
    answers: dict[str, list[Attempt]] = {}
    stale = []
    for case in (case for case in cases if case.id in trees):
        tree, assignment = trees[case.id], assignment_for(case, template, files)
        if (place := inside(folder, tree.folder)) is None:
            raise CasebookError(f"The work tree of {case.id} leads out of {folder}. Move it in there.")
        if not os.path.exists(place):
            continue
        if tree.start != start_hash(case, assignment):
            stale.append(case.id)
            continue
        left, changes = read_back(assignment.job, place)
        steps = tuple(Step("changed", change) for change in changes)
        answers[case.id] = [Attempt(assignment.answer_in(left), steps=steps)]
    if stale:
        notify(f"The question or the starting files have changed since the export: {_listed(stale)}.")
    untouched = [case_id for case_id, (attempt,) in answers.items() if not attempt.text]
    if untouched and len(untouched) == len(answers):
        raise CasebookError(f"No work tree in {folder} holds an answer yet. Do their tasks first.")
    if untouched:
        notify(f"No answer is in the work trees of {_listed(untouched)}. Those fail unless you remove them.")
    return answers


def _listed(ids: Sequence[str]) -> str:
    return f"{counted(len(ids), 'case')} ({excerpt(', '.join(ids))})"
