"""Who judges a run, and how."""

from collections.abc import Sequence

from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.history.records import Grading
from casebook.models.model import ModelSpec
from casebook.models.pool import check_cap
from casebook.rubrics.request import load_instructions
from casebook.runner.services import LOCAL_JUDGE
from casebook.settings import RunOptions, names
from casebook.text import counted
from casebook.workspace.home import Home


def grading_for(
    home: Home, cases: Sequence[Case], options: RunOptions, files: str = "", usual: Sequence[ModelSpec] = ()
) -> Grading:
    """`usual` judges serve when the options name none."""
    judged = [case for case in cases if case.needs_judge]
    judges = (judge_specs(home, options) or list(usual)) if judged else []
    if judged and not judges:
        raise CasebookError(
            f"No judge was named, and {counted(len(judged), 'case')} (first: {judged[0].id}) cannot be "
            "graded without one. Add --judge with a strong model's name, or --judge local to screen "
            "with a small model on this machine."
        )
    for judge in judges:
        if judge == LOCAL_JUDGE:
            from casebook.rubrics.local_judge import LocalJudge

            LocalJudge.check(judged)
        else:
            check_cap(judge, options.get("max_cost"))
    return Grading(
        judges=tuple(judges),
        judge_calls=options.get("judge_calls", "per-answer"),
        instructions=load_instructions(home.root / files)
        if any(judge != LOCAL_JUDGE for judge in judges)
        else "",
        sandbox=options.get("sandbox", "auto"),
        sandbox_image=home.settings.sandbox.image,
        files=files,
    )


def judge_specs(home: Home, options: RunOptions) -> list[ModelSpec]:
    endpoint = options.get("judge_api_base"), options.get("judge_api_key_env")
    return [
        LOCAL_JUDGE if name == "local" else home.model_spec(name, *endpoint)
        for name in names(options.get("judge"))
    ]
