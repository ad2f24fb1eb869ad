"""What the runs of one command share: the connections, the judges, the sandbox and the count of progress."""

import asyncio
from collections.abc import Callable, Sequence

from casebook.context import Context
from casebook.errors import Refused
from casebook.history.records import GradingConfig
from casebook.models.model import ModelSpec
from casebook.models.pool import ModelPool
from casebook.progress import Progress
from casebook.rubrics.external_judge import ExternalJudge
from casebook.rubrics.judge import Judge
from casebook.rubrics.judge_spec import CommandJudgeSpec, ExternalJudgeSpec, JudgeSpec
from casebook.rubrics.model_judge import ModelJudge
from casebook.runner.apps import OpenApps
from casebook.runner.program_tester import BoundedTester, LocalTester, ProgramTester


class Services:
    def __init__(
        self,
        context: Context,
        pool: ModelPool,
        concurrency: int,
        runs: Sequence[int],
        cluster: Callable[[GradingConfig], ProgramTester] | None = None,
        *,
        allow_unconfined: bool = False,
        jobs: int | None = None,
    ) -> None:
        self.root = context.root
        self.pool = pool
        self.apps = OpenApps(context, pool, allow_unconfined)
        self.concurrency = concurrency
        self.agent_slots = asyncio.Semaphore(concurrency)
        self.progress = Progress(tuple(runs))
        self.refusals: list[Refused] = []
        self.recorded_work = False
        self._context = context
        self._testers: dict[tuple[str | None, ...], LocalTester] = {}
        self._cluster = cluster
        self._jobs = jobs
        self._cluster_testers: dict[tuple[str | None, ...], ProgramTester] = {}
        self._local_judge: Judge | None = None

    def judge(self, spec: JudgeSpec, instructions: str) -> Judge:
        if isinstance(spec, ModelSpec):
            return ModelJudge(self.pool.open(spec), instructions)
        if isinstance(spec, ExternalJudgeSpec):
            return ExternalJudge()
        if isinstance(spec, CommandJudgeSpec):
            from casebook.targets.apps.command_model import CommandModel

            return ModelJudge(CommandModel(self.apps.open(spec.name, spec.app)), instructions)
        from casebook.rubrics.local.judge import LocalJudge

        self._local_judge = self._local_judge or LocalJudge()
        return self._local_judge

    def local_tester(self, grading: GradingConfig) -> LocalTester:
        key = _tester_key(grading)
        if key not in self._testers:
            self._testers[key] = LocalTester(self.root, grading, self._jobs)
        return self._testers[key]

    def tester(self, grading: GradingConfig) -> ProgramTester:
        """Where answers are tested: on the cluster, if the command has one."""
        if self._cluster is None:
            return self.local_tester(grading)
        key = _tester_key(grading)
        if key not in self._cluster_testers:
            tester = self._cluster(grading)
            self._cluster_testers[key] = BoundedTester(tester, self._jobs) if self._jobs else tester
        return self._cluster_testers[key]

    def show_progress(self) -> None:
        self.progress.cost_usd = self.pool.spent
        self._context.show(self.progress)

    def close(self) -> None:
        for tester in self._testers.values():
            tester.close()


def _tester_key(grading: GradingConfig) -> tuple[str | None, ...]:
    return grading.sandbox, grading.sandbox_image, grading.files
