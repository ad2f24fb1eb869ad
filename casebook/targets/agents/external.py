"""An external agent: any command that takes a task and changes the files of its folder."""

import asyncio
import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from casebook.errors import CasebookError, Fault
from casebook.prompts import Attempt, Prompt, Step, Usage
from casebook.sandbox.backends import open_sandbox
from casebook.sandbox.protocol import Execution, Sandbox
from casebook.sandbox.unsupervised import DESCRIPTION as UNCONFINED
from casebook.targets.agents.box import open_agent_box
from casebook.targets.agents.installation import Installation, find_installation
from casebook.targets.agents.launch import AgentLaunch
from casebook.targets.agents.spec import AgentBudget, AgentSpec
from casebook.targets.agents.work_tree import WorkTree
from casebook.targets.conversation import refuse_turns_and_tools
from casebook.targets.protocol import TargetInput
from casebook.targets.trace import shortened
from casebook.text import excerpt

_TRANSCRIPT_CHARACTERS = 200_000
_SHORTEST_SECRET = 8  # scrubbing `1` or `true` would wreck the answer, and hide nothing
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class ExternalAgent(Struct, frozen=True):
    """Its requests pass the pool by, so `slots` bounds how many agents work at once instead."""

    spec: AgentSpec
    model: str
    budget: AgentBudget
    root: Path
    private: Sequence[Path]
    slots: asyncio.Semaphore

    def __post_init__(self) -> None:
        check_agent(self.spec, self.root, self.private)  # again, as a run may be resumed long after it began

    async def answer(self, asked: TargetInput) -> Attempt:
        refuse_turns_and_tools(asked, "An agent")
        async with self.slots:
            sandbox, job = await asked.workbench.work_tree()
            attempt, left = await run_external(
                self.spec,
                asked.prompt,
                job,
                sandbox,
                self.budget,
                model=self.model,
                root=self.root,
                private=self.private,
            )
        printed = attempt.text if not asked.workbench.coding and attempt.finish_reason == "done" else ""
        return replace(attempt, text=asked.workbench.answer_in(left) or printed)


def check_agent(spec: AgentSpec, root: Path, private: Sequence[Path] = ()) -> Installation:
    """Raise a `CasebookError` for an agent that cannot run as it is set up. Call it before a run starts."""
    if unset := [name for name in spec.env if name not in os.environ]:
        raise CasebookError(
            f"The agent is to be given {', '.join(unset)}, which is not set. "
            "Set it, or take it out of env in casebook.toml."
        )
    return find_installation(spec, root, private)


async def run_external(
    spec: AgentSpec,
    prompt: Prompt,
    job: WorkTree,
    sandbox: Sandbox,
    budget: AgentBudget,
    *,
    model: str,
    root: Path,
    private: Sequence[Path] = (),
) -> tuple[Attempt, dict[str, bytes]]:
    """What the agent printed, with its wall time and cost, and the files that it left.

    No mount may show it the workspace `root` or a `private` path. Of the budget, only the seconds can be
    enforced. An agent that is not `confined` runs on this machine, so the caller needs the user's consent.
    The finish reason is `done` or `time_budget`.
    """
    if spec.confined and sandbox.description == UNCONFINED:
        raise CasebookError(
            "With `--sandbox none` the agent could read the bank. "
            "Choose another sandbox, or give the agent confined = false in casebook.toml."
        )
    installation = await asyncio.to_thread(check_agent, spec, root, private)
    launch = AgentLaunch(spec, installation, job, job.as_text(prompt), model)
    secrets = {name: os.environ[name] for name in spec.env}
    with ExitStack() as stack:
        if not spec.confined:
            sandbox = stack.enter_context(closing(open_sandbox("none", root=root)))
        async with open_agent_box(sandbox, replace(job, box=launch.box_spec), _ignored(spec)) as agent_box:
            ran = await agent_box.call(lambda: launch.run(agent_box.box, budget.seconds, secrets))
            changes = await agent_box.look()
            report = await agent_box.call(
                lambda: agent_box.box.read(spec.cost_file) if spec.cost_file else None
            )
    printed, errors = (_readable(output, secrets) for output in (ran.stdout, ran.stderr))
    transcript = "\n".join(filter(None, (printed, errors)))
    searched = _readable(report or b"", {}) if spec.cost_file else transcript
    usage = Usage(cost_usd=_cost(spec, searched), latency_ms=ran.wall_ms)
    if trouble := _trouble(spec, ran, transcript):
        message = f"The agent {spec.command[0]} {trouble}\n{transcript[-1000:]}"
        raise Fault(message.strip(), shortened(transcript, _TRANSCRIPT_CHARACTERS), usage)
    steps = (
        Step("saw", launch.task),
        Step("called", " ".join(spec.command), Path(spec.command[0]).name),
        Step("got", shortened(transcript, _TRANSCRIPT_CHARACTERS)),
        *(replace(change, text=_readable(change.text.encode(), secrets)) for change in changes),
    )
    attempt = Attempt(
        shortened(printed, _TRANSCRIPT_CHARACTERS),
        finish_reason="time_budget" if ran.exceeded else "done",
        usage=usage,
        steps=steps,
    )
    return attempt, _scrubbed_files(job.files, agent_box.files, secrets)


def _ignored(spec: AgentSpec) -> list[str]:
    return [*spec.ignore, *([spec.cost_file] if spec.cost_file else [])]


def _trouble(spec: AgentSpec, ran: Execution, transcript: str) -> str | None:
    """Why the agent's work says nothing of its model. Half-done work is what a provider's outage leaves."""
    if spec.fault_pattern and (found := re.search(spec.fault_pattern, transcript)):
        return f'printed "{excerpt(found[0])}", which its fault_pattern marks as a fault.'
    if ran.exceeded:
        return None if ran.exceeded in ("cpu", "wall") else f"went over its {ran.exceeded} limit."
    if ran.exit_code in (0, *spec.exit_codes):
        return None
    hint = "" if spec.network or not spec.confined else " If it calls a model, give it network = true."
    return f"ended with exit code {ran.exit_code}.{hint}"


def _cost(spec: AgentSpec, text: str) -> float | None:
    found = re.findall(spec.cost_pattern, text) if spec.cost_pattern else []
    try:
        cost = float(found[-1].rstrip("."))
    except (IndexError, ValueError):
        return None
    return cost if math.isfinite(cost) and cost >= 0 else None


def _readable(output: bytes, secrets: Mapping[str, str]) -> str:
    plain = _COLOUR.sub("", output.decode(errors="replace"))
    return _scrubbed(plain.encode(), secrets).decode(errors="replace").strip()


def _scrubbed(data: bytes, secrets: Mapping[str, str]) -> bytes:
    for name, value in sorted(secrets.items(), key=lambda secret: -len(secret[1])):
        if len(value) >= _SHORTEST_SECRET:
            data = data.replace(os.fsencode(value), f"[{name}]".encode())
    return data


def _scrubbed_files(
    before: Mapping[str, bytes], after: Mapping[str, bytes], secrets: Mapping[str, str]
) -> dict[str, bytes]:
    """The answer is stored and shown to judges, so a key that the agent wrote down must not be in it."""
    files = dict(after)
    for path, data in after.items():
        old = before.get(path, b"")
        if data != old:
            new = {name: value for name, value in secrets.items() if os.fsencode(value) not in old}
            files[path] = _scrubbed(data, new)
    return files
