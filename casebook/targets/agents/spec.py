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
    """An `[agents.NAME]` table. It is stored with each run, so it names a key's variable, never a key.

    `{task}`, `{task_file}` and `{model}` are filled in within `command` and `set_env`. No shell reads them.
    """

    command: Annotated[tuple[str, ...], Meta(min_length=1)]
    env: tuple[str, ...] = ()  # the user's variables that are passed on
    set_env: dict[str, str] = {}  # fixed values that are no secret
    network: bool = False
    mounts: tuple[str, ...] = ()  # read-only folders, beside the agent's own installation
    image: str | None = None
    confined: bool = True
    memory_mb: Annotated[int, Meta(ge=64)] = 4096
    ignore: tuple[str, ...] = ()  # patterns for the agent's own notes, which are no part of its answer
    cost_pattern: str | None = None  # its one group is US dollars, and the last match counts
    cost_file: str | None = None  # a file of the work tree to search, in place of the output
    fault_pattern: str | None = None  # what it prints when its provider fails, if it still exits with 0
    exit_codes: tuple[int, ...] = ()  # those beside 0 that are no fault, such as for its own limit of turns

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
