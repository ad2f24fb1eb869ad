"""What LiveCodeBench, LiveCodeBench Pro and SWE-bench read. A fault is left out, and never made a failure."""

from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from casebook.cases.case import PYTHONS, Case
from casebook.errors import CasebookError
from casebook.history.run import Run
from casebook.history.summary import Outcome, RunSummary, by_case
from casebook.programs.result import Verdict
from casebook.reports.hints import faults_of, finishing_commands
from casebook.text import counted, excerpt

Record = dict[str, object]

_JUDGE_RESULTS: Mapping[Verdict, str] = {
    "AC": "Accepted",
    "WA": "Wrong Answer",
    "TLE": "Time Limit Exceeded",
    "MLE": "Memory Limit Exceeded",
    "OLE": "Output Limit Exceeded",
    "RE": "Runtime Error",
    "CE": "Compile Error",
    "NO_CODE": "Judge Failed",  # as upstream has it
}


class Predictions(Struct):
    records: list[Record]
    left_out: list[str]


class _Chosen(Struct):
    """A case, with the samples of it that the format can tell truly."""

    case: Case
    samples: list[Outcome]

    @property
    def upstream_id(self) -> str:
        return self.case.metadata.get("question_id") or self.case.id


class _Exporter:
    def __init__(self, run: Run, summary: RunSummary, root: Path) -> None:
        self._run, self._summary, self._root = run, summary, root
        self.left_out: list[str] = []

    def livecodebench(self) -> list[Record]:
        chosen = self._choose("Python programs", _is_python, tested=False)
        if len({len(each.samples) for each in chosen}) > 1:
            self.left_out.append(
                "Some problems have more samples than others, and LiveCodeBench's evaluator refuses that."
            )
        return [
            {"question_id": each.upstream_id, "code_list": [self._code(each.case, s) for s in each.samples]}
            for each in chosen
        ]

    def livecodebench_pro(self) -> list[Record]:
        return [
            self._pro_record(each)
            for each in self._one_each(self._choose("programs", _is_program, tested=True))
        ]

    def swebench(self) -> list[Record]:
        return [
            {
                "instance_id": each.upstream_id,
                "model_name_or_path": self._run.header.model,
                "model_patch": self._code(each.case, each.samples[0]),
            }
            for each in self._one_each(self._choose("repository tasks", _is_repository, tested=False))
        ]

    def _pro_record(self, chosen: _Chosen) -> Record:
        case, key = chosen.case, chosen.samples[0].key
        attempt, program = self._run.answers[key].attempt, self._run.programs[key]
        return {
            "problem_id": chosen.upstream_id,
            "problem_title": case.metadata.get("title") or case.id,
            "difficulty": case.difficulty or "unknown",
            "platform": case.metadata.get("platform") or case.metadata.get("source") or "unknown",
            "text_response": attempt.text,
            "code": program.code or None,
            "judge_result": _JUDGE_RESULTS[program.verdict],
            "response_meta": {"model": self._run.header.model, **msgspec.structs.asdict(attempt.usage)},
        }

    def _choose(self, kind: str, fits: Callable[[Case], bool], *, tested: bool) -> list[_Chosen]:
        """A format whose reader runs the tests itself needs only an answer, and not one that was `tested`."""
        run, number = self._run, self._summary.number
        recorded = run.programs if tested else run.answers
        commands = "`, then `".join(finishing_commands(number, faults_of(run)))
        chosen = []
        reasons: dict[str, list[str]] = {}
        for case_id, samples in by_case(self._summary.outcomes).items():
            case = run.cases[case_id].case
            usable = [each for each in samples if each.key in recorded]
            if not fits(case):
                reason = f"since the format holds only {kind}"
            elif case.synthetic:
                reason = "being synthetic"
            elif samples[0].status == "excluded":
                reason = "being marked as bad"
            else:
                chosen += [_Chosen(case, usable)] if usable else []
                reason = f"wholly or in part, being ungraded until `{commands}`"
                if len(usable) == len(samples):
                    continue
            reasons.setdefault(reason, []).append(case_id)
        self.left_out += [
            f"Left out, {reason}: {counted(len(ids), 'case')} ({excerpt(', '.join(ids))})."
            for reason, ids in reasons.items()
        ]
        if not chosen:
            raise CasebookError(
                f"Run {number} has no {kind} to export. Name another with --run. {' '.join(self.left_out)}"
            )
        return chosen

    def _one_each(self, chosen: list[_Chosen]) -> list[_Chosen]:
        if repeated := sum(len(each.samples) > 1 for each in chosen):
            self.left_out.append(
                f"Of several samples, only the first is exported: {counted(repeated, 'case')}."
            )
        return chosen

    def _code(self, case: Case, sample: Outcome) -> str:
        """What was tested, or would be where no sandbox got to it."""
        from casebook.problems.languages import load_languages, require_language
        from casebook.programs.code_extraction import extract_code
        from casebook.programs.repository.diff_extraction import extract_diff

        if program := self._run.programs.get(sample.key):
            return program.code
        answer = self._run.answers[sample.key].attempt.text
        if _is_repository(case):
            return extract_diff(answer)
        return extract_code(answer, require_language(load_languages(self._root), "python")) or ""


def _is_repository(case: Case) -> bool:
    return case.coding is not None and case.coding.repository


def _is_program(case: Case) -> bool:
    coding = case.coding
    predicts = coding and coding.terms and coding.terms.scenario in ("test-output", "code-execution")
    return coding is not None and not coding.repository and not predicts


def _is_python(case: Case) -> bool:
    return _is_program(case) and case.coding is not None and case.coding.answer_language in PYTHONS


FORMATS: Mapping[str, Callable[[_Exporter], list[Record]]] = {
    "livecodebench": _Exporter.livecodebench,
    "livecodebench-pro": _Exporter.livecodebench_pro,
    "swebench": _Exporter.swebench,
}


def predictions(format: str, run: Run, summary: RunSummary, root: Path) -> Predictions:
    """`summary` has marks applied, and `root` is the workspace."""
    exporter = _Exporter(run, summary, root / run.header.grading.files)
    return Predictions(FORMATS[format](exporter), exporter.left_out)
