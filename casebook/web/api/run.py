"""Run: what can be chosen, the cost, and starting, stopping and resuming."""

from typing import Annotated, Any

from aiohttp import web
from pydantic import Field

from casebook import CasebookError, Workspace
from casebook.web.exchange import Body, plain, reply, said
from casebook.web.session import SESSION

routes = web.RouteTableDef()

_LATEST_SHOWN = 8
_MOST_UNFINISHED = 5


class Plan(Body):
    models: Annotated[list[str], Field(min_length=1)]
    judges: list[str] = Field(default_factory=list)
    versions: list[str] = Field(default_factory=list)
    suite: str | None = None
    max_cost: Annotated[float, Field(gt=0)] | None = None

    def options(self, bench: Workspace) -> dict[str, Any]:
        """Only names that the page was offered: some providers read an address out of a model's name."""
        offered = bench.choices()
        for names, known in ((self.models, offered.targets), (self.judges, offered.judges)):
            if unknown := set(names) - {each.name for each in known}:
                raise CasebookError(f'"{min(unknown)}" is not among the models. Add it first.')
        given = {"model": self.models, "judge": self.judges, "prompt_version": self.versions}
        given_too = {"suite": self.suite, "max_cost": self.max_cost}
        return {name: value for name, value in (given | given_too).items() if value}


class Resumption(Body):
    run: int | None = None
    max_cost: Annotated[float, Field(gt=0)] | None = None


@routes.get("/api/choices")
async def choices(request: web.Request) -> web.Response:
    session = request.app[SESSION]
    offered, history, asking, lasts = await session.call(
        lambda bench: (plain(bench.choices()), bench.history(), bench.open_relay(), session.keys.lasts)
    )
    for target in offered["targets"] + offered["judges"]:
        target["problem"] = target["problem"] and said(request, [target["problem"]])[0]
    unfinished = [run for run in history.runs if run.ungraded][-_MOST_UNFINISHED:]
    return reply(offered | {"keys_last": lasts, "unfinished": unfinished, "open_relay": asking})


@routes.post("/api/estimate")
async def estimate(request: web.Request) -> web.Response:
    session, plan = request.app[SESSION], await Plan.of(request)
    warnings: list[str] = []

    def dry_run(bench: Workspace) -> object:
        options = plan.options(bench)
        # Nothing is asked, so the cost can be seen before any key is entered.
        with bench.using_keys(lambda *_: "not-needed-yet"):
            return bench.dry_run(**options).estimates

    estimates = await session.call(dry_run, warnings)
    return reply({"estimates": estimates, "warnings": said(request, warnings)})


@routes.post("/api/run")
async def start_run(request: web.Request) -> web.Response:
    plan = await Plan.of(request)
    request.app[SESSION].start(
        lambda bench, job: bench.run(on_progress=job.show, cancel=job.cancel, **plan.options(bench))
    )
    return reply()


@routes.post("/api/resume")
async def resume(request: web.Request) -> web.Response:
    asked = await Resumption.of(request)
    limits: dict[str, Any] = {"max_cost": asked.max_cost} if asked.max_cost else {}
    request.app[SESSION].start(
        lambda bench, job: bench.resume(asked.run, on_progress=job.show, cancel=job.cancel, **limits)
    )
    return reply()


@routes.post("/api/stop")
async def stop(request: web.Request) -> web.Response:
    if job := request.app[SESSION].bank.job:
        job.cancel.set()
    return reply()


@routes.post("/api/dismiss")
async def dismiss(request: web.Request) -> web.Response:
    session = request.app[SESSION]
    session.require_idle()
    session.bank.job = None
    return reply()


@routes.get("/api/arrivals")
async def arrivals(request: web.Request) -> web.Response:
    """For each run of the job, its counts and the answers that were graded last."""
    session = request.app[SESSION]
    job = session.bank.job
    numbers = job.progress.runs if job and job.phase != "failed" else ()
    runs = []
    for queue in await session.call(lambda bench: [bench.review_queue(number) for number in numbers]):
        statuses = [entry.status for entry in queue.entries]
        graded = sorted((each for each in queue.entries if each.tested_at), key=lambda e: e.tested_at or "")
        runs.append(
            {
                "run": queue.run,
                "model": queue.model,
                "prompt_version": queue.prompt_version,
                "total": len(statuses),
                "passed": statuses.count("pass"),
                "failed": statuses.count("fail"),
                "ungraded": statuses.count("ungraded"),
                "to_review": sum(each.deserves_look and not each.marked for each in queue.entries),
                "latest": graded[::-1][:_LATEST_SHOWN],
            }
        )
    return reply({"runs": runs})
