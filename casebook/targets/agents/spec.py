"""What `casebook.toml` says of agents. Settings are read at every start, so this imports nothing heavy."""

import re
from typing import Annotated

from msgspec import Meta, Struct

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class AgentBudget(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What an agent may spend on one case. A step is one reply of the model."""

    steps: Annotated[int, Meta(ge=1)] = 30
    cost_usd: Annotated[float, Meta(gt=0)] | None = None
    seconds: Annotated[float, Meta(gt=0)] = 900


class AgentSpec(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An external agent. It is stored with each run, so it names a key's variable, never a key.

    `{task}`, `{task_file}` and `{model}` are filled in within `command` and `set_env`. No shell reads them.
    """

    command: Annotated[tuple[str, ...], Meta(min_length=1, description="The program and its arguments.")]
    env: Annotated[tuple[str, ...], Meta(description="Your variables that are passed on.")] = ()
    set_env: Annotated[dict[str, str], Meta(description="Fixed variables that are no secret.")] = {}
    network: Annotated[bool, Meta(description="Whether it may use the network.")] = False
    mounts: Annotated[tuple[str, ...], Meta(description="Read-only folders, beside its installation.")] = ()
    image: Annotated[str | None, Meta(description="A Docker image that holds it.")] = None
    confined: Annotated[bool, Meta(description="False runs it on this machine, outside a sandbox.")] = True
    memory_mb: Annotated[int, Meta(ge=64, description="Its memory limit.")] = 4096
    ignore: Annotated[tuple[str, ...], Meta(description="Patterns for files that are no answer.")] = ()
    cost_pattern: Annotated[str | None, Meta(description="Its group is dollars. The last counts.")] = None
    cost_file: Annotated[str | None, Meta(description="A file to search in place of the output.")] = None
    fault_pattern: Annotated[str | None, Meta(description="What it prints when its provider fails.")] = None
    exit_codes: Annotated[tuple[int, ...], Meta(description="Those beside 0 that are no fault.")] = ()

    @property
    def takes_model(self) -> bool:
        return any("{model}" in text for text in (*self.command[1:], *self.set_env.values()))

    def __post_init__(self) -> None:
        # The entry is not quoted back, since a mistaken one is often the key itself.
        if not all(_VARIABLE.fullmatch(name) for name in (*self.env, *self.set_env)):
            raise ValueError("env and set_env take names of variables, such as OPENAI_API_KEY")
        if self.cost_file and not self.cost_pattern:
            raise ValueError("cost_file needs a cost_pattern to look for")
        if self.cost_pattern and _compiled("cost_pattern", self.cost_pattern).groups != 1:
            raise ValueError("cost_pattern needs one group around the number, as in 'Cost: ([0-9.]+)'")
        _compiled("fault_pattern", self.fault_pattern or "")


def _compiled(setting: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{setting} is not a regular expression: {error}") from error
