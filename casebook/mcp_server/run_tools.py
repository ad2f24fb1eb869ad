"""Running other models, and reading and marking results."""

from typing import Annotated, Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field

from casebook import Comparison, Report
from casebook.mcp_server.calls import Call, Calls, ToolContext
from casebook.mcp_server.parameters import (
    Cases,
    Count,
    Details,
    Domains,
    PromptVersion,
    Run,
    Suite,
    Tags,
    given,
)

Cap = Annotated[
    float | None,
    Field(ge=0, allow_inf_nan=False, description="The most to spend, in US dollars. Ask the user for it."),
]
_MOST_DETAILS = 30
_FREE_JUDGES = ("external", "local")
_FIGURES = ("run", "model", "judges", "passed", "failed", "ungraded", "pass_rate", "categories", "tab")
_COSTS = ("cost_usd", "judge_cost_usd")
_OF_RESULT = ("id", "sample", "status", "score", "category", "failure_reason", "fault", "answer", "rules")
_OF_COMPARISON = ("baseline", "run", "baseline_pass_rate", "pass_rate", "changed", "fixed", "broke", "flaky")


def add_tools(server: MCPServer, calls: Calls) -> None:
    read_only = ToolAnnotations(read_only_hint=True)

    @server.tool()
    async def run(
        models: Annotated[
            list[str], Field(min_length=1, description="As check lists them, or PROVIDER/MODEL.")
        ],
        context: ToolContext,
        judges: Annotated[
            list[str] | None, Field(description="Models, or external to judge it yourself with next_batch.")
        ] = None,
        max_cost: Cap = None,
        dry_run: Annotated[bool, Field(description="Only give the calls and their likely cost.")] = False,
        case: Cases = None,
        domain: Domains = None,
        tag: Tags = None,
        suite: Suite = None,
        limit: Count = None,
        repeat: Count = None,
        prompt_version: PromptVersion = None,
    ) -> CallToolResult:
        """Ask other models blind, grade them and add a score tab. A run that costs money needs max_cost."""
        options = given(
            model=models, judge=judges, mode="model", repeat=repeat, prompt_version=prompt_version
        )
        options |= given(case=case, domain=domain, tag=tag, suite=suite, limit=limit)

        def work(call: Call) -> dict[str, Any]:
            offered = call.bench.choices()
            _refuse_unknown([*models, *(judges or ())], offered)
            estimates = call.bench.dry_run(**options).estimates
            if dry_run:
                return {"estimates": estimates}
            cap = _cap(max_cost, offered.max_cost)
            _refuse_unbounded(estimates, _apps(offered), cap, limit or case)
            limits = given(max_cost=cap)
            return _figures(call.bench.run(on_progress=call.show, cancel=call.cancel, **options, **limits))

        return await calls.do(work, context)

    @server.tool()
    async def resume(context: ToolContext, run: Run = None, max_cost: Cap = None) -> CallToolResult:
        """Finish a run that was cancelled or met a fault. Without max_cost, nothing is paid for."""

        def work(call: Call) -> dict[str, Any]:
            offered, (earlier,) = call.bench.choices(), call.bench.report(run).runs
            cap = _cap(max_cost, offered.max_cost)
            free_judges = all(name in _FREE_JUDGES or name.endswith("(external)") for name in earlier.judges)
            if cap is None and not (earlier.model in _apps(offered) and free_judges):
                cap = 0
            limits = given(max_cost=cap)
            return _figures(
                call.bench.resume(earlier.run, on_progress=call.show, cancel=call.cancel, **limits)
            )

        return await calls.do(work, context)

    @server.tool(annotations=read_only)
    async def report(run: Run = None, details: Details = False, case: Cases = None) -> CallToolResult:
        """A run's pass rate, clusters and flips. Details are of `case`, or of what did not pass."""

        def work(call: Call) -> dict[str, Any]:
            found = call.bench.report(run)
            if not details:
                return _figures(found)
            call.reveal()
            results = [r for r in found.runs[0].results if (r.id in case if case else r.status != "pass")]
            shown = [_fields(result, _OF_RESULT) for result in results[:_MOST_DETAILS]]
            return _figures(found) | {"results": shown, "results_left_out": len(results) - len(shown)}

        return await calls.do(work)

    @server.tool(annotations=read_only)
    async def compare(
        baseline: Annotated[int | None, Field(description="Default: the same model's run before.")] = None,
        run: Run = None,
        details: Details = False,
    ) -> CallToolResult:
        """What flipped between two runs: fixed is fail to pass, and broke is pass to fail."""

        def work(call: Call) -> dict[str, Any]:
            found = call.bench.compare(baseline, run)
            if not isinstance(found, Comparison):
                return {"run": found.run, "pass_rate": found.pass_rate, "baseline": None}
            shown = _fields(found, (*_OF_COMPARISON, "not_comparable", "p_value"))
            if details:
                call.reveal()
                flips = found.flips[:_MOST_DETAILS]
                shown |= {"flips": flips, "flips_left_out": len(found.flips) - len(flips)}
            return shown

        return await calls.do(work)

    @server.tool()
    async def mark(
        case: str,
        reviewer: Annotated[
            str, Field(min_length=1, description="Whose judgement it is: the user's, or yours.")
        ],
        verdict: Literal["Pass", "Fail", "Bad case", "Agree"] | None = None,
        run: Run = None,
        sample: Count = None,
        category: Annotated[str | None, Field(description="Facts, Relations, Procedures or Meta.")] = None,
        note: str | None = None,
    ) -> CallToolResult:
        """Record a reviewer's verdict, category or note on one answer. A verdict overrules the graders."""

        def work(call: Call) -> dict[str, Any]:
            marked = call.bench.mark(
                case=case,
                run=run,
                verdict=verdict,
                sample=sample,
                category=category,
                note=note,
                reviewer=reviewer,
            )
            return _fields(marked, ("run", "id", "sample", "status"))

        return await calls.do(work)


def _fields(result: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names}


def _figures(report: Report) -> dict[str, Any]:
    shown = {"table": report.outline(), "runs": [_fields(run, _FIGURES + _COSTS) for run in report.runs]}
    faults = [result.fault or "" for run in report.runs for result in run.results]
    if any("casebook relay" in fault for fault in faults):
        return shown | {"next": "It waits for replies. Call next_batch."}
    if any("--max-cost" in fault for fault in faults):
        return shown | {
            "next": "It stopped at its cost cap. If the user allows more, call resume with max_cost."
        }
    if any(run.ungraded or run.tab_pending for run in report.runs):
        return shown | {"next": "It is unfinished. report with details says why, and resume finishes it."}
    return shown


def _apps(offered: Any) -> set[str]:
    return {each.name for each in offered.targets if each.kind == "app"}


def _refuse_unknown(names: list[str], offered: Any) -> None:
    """Some providers read an address out of a model's name, which would send a key there."""
    known = {each.name for each in (*offered.targets, *offered.judges)} | {*_FREE_JUDGES, "peers"}
    for name in (name for name in names if name not in known):
        provider, _, model = name.partition("/")
        if provider not in offered.providers or not model or "://" in model:
            raise ToolError(
                f'"{name}" is not a model that check lists, nor PROVIDER/MODEL of one of '
                f"{', '.join(offered.providers)}. The user can add it to casebook.toml."
            )


def _cap(asked: float | None, ceiling: float | None) -> float | None:
    """That of casebook.toml can be lowered, and never raised."""
    return min((each for each in (asked, ceiling) if each is not None), default=None)


def _refuse_unbounded(estimates: list[Any], apps: set[str], cap: float | None, bound: object) -> None:
    """An app makes its own calls, so only the number of cases can bound what it spends."""
    costs = [each.judge_cost_usd for each in estimates]
    costs += [each.cost_usd for each in estimates if each.model not in apps]
    is_paid, has_app = any(cost != 0 for cost in costs), any(each.model in apps for each in estimates)
    if has_app and is_paid:
        raise ToolError(
            "A run with an app takes no max_cost, so it may have no paid model or judge. Run the app alone "
            "with the judge external, or have the user run it in a terminal."
        )
    if is_paid and cap is None:
        likely = "unknown" if None in costs else f"about ${max(sum(costs), 0.01):.2f}"
        raise ToolError(
            f"This run costs money ({likely}), so it needs max_cost. Ask the user how much it may spend. "
            "Nothing was asked."
        )
    if has_app and not bound:
        raise ToolError("casebook cannot cap what an app spends. Ask the user for a limit on the cases.")
