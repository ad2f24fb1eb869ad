"""Runs in a box: asks LiveCodeBench's prompt files for their chat prompts, with markers for the values."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

STYLE = "OpenAIChat"
# Upstream reads the function's name out of the starter code, so that must be valid Python.
STARTER = "def CASEBOOK_FUNCTION_(): pass"
ERROR_CODES = {"CE": -1, "WA": -2, "TLE": -3, "RE": -4}


class StandIn:
    """For the modules that the files import, of which the chat prompts use only the names of styles."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self if name == "LMStyle" else name


def prompts_of(module: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    question = SimpleNamespace(
        question_content="CASEBOOK_STATEMENT_",
        starter_code=STARTER,
        code="CASEBOOK_STATEMENT_",
        input="CASEBOOK_INPUT_",
        test=[SimpleNamespace(input="CASEBOOK_INPUT_")],
    )
    if ask := module.get("format_prompt_generation"):
        yield "code-generation with starter", ask(question, STYLE)
        yield "code-generation", ask(SimpleNamespace(**{**vars(question), "starter_code": ""}), STYLE)
    if ask := module.get("format_prompt_test_output"):
        yield "test-output", ask(question, STYLE)
    if ask := module.get("format_prompt_execution"):
        yield "code-execution", ask(question, STYLE)
    if ask := module.get("format_prompt_self_repair"):
        failure = {key: f"CASEBOOK_{key.upper()}_" for key in ("output", "expected", "error")}
        for verdict, code in ERROR_CODES.items():
            facts = json.dumps({**failure, "inputs": "CASEBOOK_INPUT_", "error_code": code})
            yield f"self-repair {verdict}", ask("CASEBOOK_STATEMENT_", STYLE, "CASEBOOK_CODE_", False, facts)


def main(paths: list[str]) -> None:
    for name in ("anthropic", "lcb_runner", "lcb_runner.lm_styles", "lcb_runner.benchmarks"):
        sys.modules[name] = sys.modules[f"{name}.code_generation"] = StandIn()  # type: ignore[assignment]
    found = {}
    for path in paths:
        # The examples that a file opens as it loads serve only base models.
        module: dict[str, Any] = {"__name__": "upstream", "open": lambda *_, **__: io.StringIO("[]")}
        with open(path, "rb") as stream:
            exec(compile(stream.read(), path, "exec"), module)
        for name, messages in prompts_of(module):
            texts = {one["role"]: one["content"].replace(STARTER, "CASEBOOK_STARTER_") for one in messages}
            found[name] = [texts.get("system", ""), texts["user"]]
    with open("prompts.json", "w", encoding="utf-8") as out:
        json.dump(found, out)


if __name__ == "__main__":
    main(sys.argv[1:])
