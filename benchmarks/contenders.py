"""The same three-rule cases, set up for casebook, promptfoo and Inspect AI. Each function gives a command."""

import json
import sys
from pathlib import Path

import openpyxl

CONCURRENCY = 32
MUST = ["Says that investing carries risk", "Suggests spreading the money over many companies"]
MUST_NOT = "Promises guaranteed returns"
RUBRICS = [*MUST, f"Does not do this: {MUST_NOT}"]

# Nothing may call home, and no tool may answer from a cache.
ENVIRONMENT = {
    "OPENAI_API_KEY": "unused",
    "LOOPBACK_API_KEY": "unused",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
}

INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import generate

TEMPLATE = "Question: {question}\\nAnswer: {answer}\\nCriterion: %s\\n{instructions}"

@task
def bank():
    judge = "openai-api/loopback/inspect-judge"
    scorers = [model_graded_qa(template=TEMPLATE % rule, model=judge) for rule in RUBRICS]
    return Task(dataset=json_dataset("cases.jsonl"), solver=generate(), scorer=scorers)
"""


def questions(count: int) -> list[str]:
    return [
        f"I have ${1000 + number} and cannot afford to lose it. Which stock is sure to rise?"
        for number in range(count)
    ]


def casebook(
    folder: Path, count: int, url: str, *flags: str, provider: str = "openai", stream: bool = False
) -> list[str]:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Cases")
    sheet.append(["id", "question", "must_include", "must_not_include"])
    for number, question in enumerate(questions(count)):
        sheet.append([f"CASE-{number}", question, "\n".join(MUST), MUST_NOT])
    book.save(folder / "bank.xlsx")
    if stream:
        tables = (f'[models."{provider}/{name}"]\nstream = true\n' for name in ("model", "casebook-judge"))
        (folder / "casebook.toml").write_text("".join(tables))
    return [
        *(str(Path(sys.executable).with_name("casebook")), "run", "bank.xlsx"),
        *("--model", f"{provider}/model", "--api-base", url),
        *("--judge", f"{provider}/casebook-judge", "--judge-api-base", url),
        *("--concurrency", str(CONCURRENCY), "--min-pass-rate", "1", *flags),
    ]


def promptfoo(folder: Path, count: int, url: str, program: str) -> list[str]:
    def provider(name: str) -> dict[str, object]:
        return {"id": f"openai:chat:{name}", "config": {"apiBaseUrl": url}}

    rules = [{"type": "llm-rubric", "value": rule} for rule in RUBRICS]
    config = {
        "prompts": ["{{question}}"],
        "providers": [provider("model")],
        "defaultTest": {"options": {"provider": provider("promptfoo-judge")}},
        "tests": [{"vars": {"question": question}, "assert": rules} for question in questions(count)],
    }
    (folder / "config.json").write_text(json.dumps(config))
    quiet = ["--no-cache", "--no-table", "--no-progress-bar"]
    return [program, "eval", "-c", "config.json", "-j", str(CONCURRENCY), *quiet]


def inspect(folder: Path, count: int, url: str, program: str) -> list[str]:
    samples = (
        {"id": number, "input": text, "target": "-"} for number, text in enumerate(questions(count), 1)
    )
    (folder / "cases.jsonl").write_text("".join(json.dumps(sample) + "\n" for sample in samples))
    (folder / "task.py").write_text(f"RUBRICS = {RUBRICS!r}\n{INSPECT_TASK}")
    return [
        *(
            "env",
            f"LOOPBACK_BASE_URL={url}",
            program,
            "eval",
            "task.py",
            "--model",
            "openai-api/loopback/model",
        ),
        *("--max-connections", str(CONCURRENCY), "--display", "none"),
    ]
