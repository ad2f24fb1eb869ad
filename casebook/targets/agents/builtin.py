"""Agent mode: a loop of shell and file tools inside the sandbox, under a budget."""

import time
from functools import partial

from msgspec.structs import replace

from casebook.models.model import Model
from casebook.prompts import Attempt, Message, Prompt, Reply, Sampling, Step, ToolCall
from casebook.sandbox.protocol import Sandbox
from casebook.targets.agents import text_tool_calls
from casebook.targets.agents.box import AgentBox, open_agent_box
from casebook.targets.agents.spec import AgentBudget
from casebook.targets.agents.tools import TOOLS, Toolbox
from casebook.targets.agents.work_tree import WorkTree
from casebook.targets.conversation import refuse_turns_and_tools
from casebook.targets.model import ModelTarget
from casebook.targets.protocol import TargetInput
from casebook.targets.trace import Trace

_SETTING = "You work in a folder on a Linux machine, and nobody answers questions."
_WITH_TOOLS = "Use the tools to do the task. When you are finished, reply with your answer and call no tool."
_CUT_OFF = "Your reply was cut off before its end, so nothing was done. Keep it shorter."
_CALLS_PER_STEP = 16
_NOT_RUN = f"Not run: a reply may make {_CALLS_PER_STEP} calls at most."


class BuiltInAgent(ModelTarget):
    """A case with no tests gets one reply."""

    def __init__(self, model: Model, sampling: Sampling, budget: AgentBudget, *, tool_calling: bool) -> None:
        super().__init__(model, sampling, tool_calling=tool_calling)
        self._budget = budget

    async def answer(self, asked: TargetInput) -> Attempt:
        if not asked.workbench.coding:
            return await super().answer(asked)
        refuse_turns_and_tools(asked, "An agent")
        sandbox, job = await asked.workbench.work_tree()
        attempt, left = await run_agent(
            asked.prompt,
            job,
            self._model,
            self._sampling,
            sandbox,
            self._budget,
            tool_calling=self._tool_calling,
        )
        return replace(attempt, text=asked.workbench.answer_in(left))


async def run_agent(
    prompt: Prompt,
    job: WorkTree,
    model: Model,
    sampling: Sampling,
    sandbox: Sandbox,
    budget: AgentBudget,
    *,
    tool_calling: bool,
) -> tuple[Attempt, dict[str, bytes]]:
    """The agent's last words with its trace, and the files that it left.

    `job.task` takes the place of the prompt's last message. The finish reason is `done`, `step_budget`,
    `cost_budget` or `time_budget`.
    """
    opening = _opening(prompt, job, tool_calling)
    trace = Trace(opening)
    with trace.charging_faults():
        async with open_agent_box(sandbox, job) as agent_box:
            reason = await _Loop(opening, trace, agent_box, budget).run(model, sampling)
    last = trace.replies[-1]
    cut_off = last.cut_off and agent_box.files == job.files  # work that was done before is still graded
    attempt = Attempt(last.text, finish_reason=reason, cut_off=cut_off, served_model=last.served_model)
    return trace.completed(attempt), agent_box.files


def _opening(prompt: Prompt, job: WorkTree, tool_calling: bool) -> Prompt:
    messages = job.asked(prompt)
    system = [message.content for message in messages if message.role == "system"]
    system.append(f"{_SETTING} {_WITH_TOOLS if tool_calling else text_tool_calls.INSTRUCTIONS}")
    turns = [message for message in messages if message.role != "system"]
    return Prompt((Message("system", "\n\n".join(system)), *turns), TOOLS if tool_calling else ())


class _Loop:
    def __init__(self, opening: Prompt, trace: Trace, agent_box: AgentBox, budget: AgentBudget) -> None:
        self._messages = list(opening.messages)
        self._tools = opening.tools
        self._trace = trace
        self._agent_box = agent_box
        self._budget = budget
        self._toolbox = Toolbox(agent_box.box, agent_box.job.env)
        self._model_seconds = 0.0

    async def run(self, model: Model, sampling: Sampling) -> str:
        while True:
            reply = await self._ask(model, sampling)
            calls = reply.tool_calls if self._tools else text_tool_calls.calls_in(reply.text)
            if reply.cut_off:
                self._messages += [Message("assistant", reply.text or "…"), Message("user", _CUT_OFF)]
                self._trace.steps.append(Step("saw", _CUT_OFF))
            elif calls:
                await self._act(reply, calls)
            else:
                return "done"
            if reason := self._spent():
                return reason

    async def _ask(self, model: Model, sampling: Sampling) -> Reply:
        # A call is never cut short, and a wait for a rate limit is not charged:
        # a slow provider would otherwise turn into a failed case.
        started = time.monotonic()
        reply = await model.complete(Prompt(tuple(self._messages), self._tools), sampling)
        latency_ms = reply.usage.latency_ms
        self._model_seconds += time.monotonic() - started if latency_ms is None else latency_ms / 1000
        self._trace.heard(reply)
        return reply

    async def _act(self, reply: Reply, calls: tuple[ToolCall, ...]) -> None:
        results = [await self._use(call) for call in calls[:_CALLS_PER_STEP]]
        self._messages.append(reply.as_message())
        if self._tools:
            # The provider's own message is replayed whole, and each of its calls needs a result.
            results += [_NOT_RUN] * (len(calls) - len(results))
            self._messages += [
                Message("tool", result, tool_call_id=call.id)
                for call, result in zip(calls, results, strict=True)
            ]
        else:
            self._messages.append(Message("user", "\n\n".join(results)))

    async def _use(self, call: ToolCall) -> str:
        result = await self._agent_box.call(partial(self._toolbox.use, call, self._seconds_left))
        self._trace.steps += [Step("called", call.arguments, call.name), Step("got", result, call.name)]
        if call.name != "read_file":
            self._trace.steps += await self._agent_box.look()
        return result

    @property
    def _seconds_left(self) -> float:
        return self._budget.seconds - self._model_seconds - self._toolbox.seconds

    def _spent(self) -> str | None:
        cost = sum(reply.usage.cost_usd or 0 for reply in self._trace.replies)
        if self._budget.cost_usd is not None and cost >= self._budget.cost_usd:
            return "cost_budget"
        if self._seconds_left <= 0:
            return "time_budget"
        return "step_budget" if len(self._trace.replies) >= self._budget.steps else None
