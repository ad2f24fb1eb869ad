"""The message that puts a coding case to a model. Nothing hidden goes into it."""

import re
from pathlib import Path

from msgspec.structs import replace

from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.files import read_text
from casebook.package_data import editable
from casebook.problems.asserts import plan_asserts
from casebook.problems.languages import Language, load_languages, require_language
from casebook.problems.loader import problem_of
from casebook.problems.problem import DEFAULT_MEMORY_MB, DEFAULT_TIME_MS, PREDICTIONS, Data, Problem
from casebook.problems.statements import expand
from casebook.programs import predicted_values, upstream_prompts
from casebook.programs.code_extraction import fenced

_FIELDS = ("statement", "examples", "starter", "language", "interface", "limits", "fence")
_FIELD = re.compile(r"\{\{\s*(\w+)\s*\}\}(\n\n)?")
_EXAMPLE_LENGTH = 4000


def load_template(root: Path, path: Path | None = None) -> str:
    path = path or editable(root, "sandbox/prompt.md")
    template = read_text(path)
    used = {name for name, _ in _FIELD.findall(template)}
    if unknown := used.difference(_FIELDS):
        raise CasebookError(
            f"{path}: {{{{ {min(unknown)} }}}} is not known. Use any of: {', '.join(_FIELDS)}."
        )
    if "statement" not in used:
        raise CasebookError(f"{path} never shows the problem. Put {{{{ statement }}}} in it.")
    return template


def render_task(root: Path, case: Case, template: str) -> str:
    """The user message for a coding case."""
    assert case.coding is not None
    if case.coding.repository:
        from casebook.programs.repository import instructions

        return instructions.render_task(root, case)
    problem = problem_of(root, case.coding)
    if upstream := _by_upstream(problem, case, template):
        return upstream[1]
    if problem.scenario in PREDICTIONS:
        return f"{case.user_input}\n\n{predicted_values.INSTRUCTIONS}"
    language = require_language(load_languages(root), case.coding.answer_language)
    statement = expand(
        problem, case.user_input or problem.statement, [each.sha256 for each in case.attachments]
    )
    unshown = tuple(example for example in problem.examples if example.input not in statement.samples)
    starter = (
        problem.starter.strip() and language.owns("a.py") and problem.starter.strip() not in case.user_input
    )
    values = {
        "statement": statement.text,
        "examples": _examples(replace(problem, examples=unshown)),
        "starter": f"Start from this code:\n\n{fenced(problem.starter, language.fence)}" if starter else "",
        "language": language.title or language.name,
        "interface": _interface(problem, language),
        "limits": _limits(problem),
        "fence": language.fence,
    }
    # One pass, so that braces in a statement stay as they are. An empty field takes its paragraph with it.
    return _FIELD.sub(
        lambda found: values[found[1]] and values[found[1]] + (found[2] or ""),
        upstream_prompts.split(template)[0],
    ).strip()


def task_system_text(root: Path, case: Case, template: str) -> str:
    """Only LiveCodeBench's own prompts have any."""
    if case.coding is None or case.coding.repository or not upstream_prompts.split(template)[1]:
        return ""
    upstream = _by_upstream(problem_of(root, case.coding), case, template)
    return upstream[0] if upstream else ""


def _by_upstream(problem: Problem, case: Case, template: str) -> tuple[str, str] | None:
    if not problem.livecodebench:
        return None
    values = {"statement": case.user_input, "starter": problem.starter, "function": problem.function or ""}
    if problem.scenario in PREDICTIONS:
        given = problem.data(problem.tests[0].input).decode(errors="replace")
        given = ", ".join(given.split("\n")) if problem.function else given
        assert problem.contents is not None
        values |= {"statement": problem.contents.text("problem.md"), "input": given}
        return upstream_prompts.filled(template, str(problem.scenario), values)
    return upstream_prompts.filled(
        template, "code-generation" + " with starter" * bool(problem.starter), values
    )


def _examples(problem: Problem) -> str:
    def block(data: Data) -> str:
        text = problem.data(data).decode(errors="replace")
        cut = len(text) > _EXAMPLE_LENGTH
        return fenced(text[:_EXAMPLE_LENGTH], "text") + ("\n(Only the start is shown.)" if cut else "")

    given, wanted = ("Arguments, one a line", "Returns") if problem.function else ("Input", "Output")
    parts = []
    for number, example in enumerate(problem.examples, 1):
        if example.output is None:
            body = f"Lines after > are your program's, and lines after < the judge's:\n{block(example.input)}"
        else:
            body = f"{given}:\n{block(example.input)}\n{wanted}:\n{block(example.output)}"
        parts.append(f"Example {number}\n\n{body}")
    return "\n\n".join(parts)


def _interface(problem: Problem, language: Language) -> str:
    sentences = []
    if problem.interactive:
        sentences.append("Talk to the judge through standard input and output, and flush after every line.")
    elif problem.function and problem.tests:
        sentences.append(f"The tests call `{problem.function}` and look at what it returns.")
    elif problem.tests:
        sentences.append("Read from standard input and write to standard output.")
    if problem.asserts and (names := plan_asserts(problem.asserts, function=problem.function).signatures):
        listed = ", ".join(f"`{name}`" for name in names)
        sentences.append(f"The tests import your code, which must define {listed}.")
    if problem.tests and (tolerance := problem.tests[0].comparison.absolute):
        sentences.append(f"Numbers with a fraction may be off by {tolerance:g}.")
    if included := included_files(problem, language):
        sentences.append(f"These files are put beside yours: {', '.join(included)}.")
    return " ".join(sentences)


def included_files(problem: Problem, language: Language) -> dict[str, str]:
    """The package's files for this language, or else its default ones, by their names in the box."""
    parts = [(*name.split("/", 2)[1:], name) for name in problem.included if name.count("/") > 1]
    own = {path: name for folder, path, name in parts if language.reads(folder)}
    return own or {path: name for folder, path, name in parts if folder == "default"}


def _limits(problem: Problem) -> str:
    # Only an estimate, or a run from before limits were stored, has a limit that is still to be derived.
    if problem.derivation:
        time = f"{problem.derivation.multiplier:g} times the CPU time of the reference solutions"
    else:
        time = f"{(problem.time_ms or DEFAULT_TIME_MS) / 1000:g} s of CPU time"
    return f"{time} and {problem.memory_mb or DEFAULT_MEMORY_MB} MB of memory for each test"
