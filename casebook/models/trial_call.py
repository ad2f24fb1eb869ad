"""One tiny call, to learn whether a model can be reached as it is set up."""

from dataclasses import replace

from casebook.errors import Fault
from casebook.models.model import ModelSpec
from casebook.models.pool import ModelPool
from casebook.prompts import Message, Prompt, Sampling
from casebook.text import counted

_PROMPT = Prompt((Message("user", "Reply with the word OK."),))
_SECONDS = 120
_FEWEST_TOKENS = 16  # that every provider allows
_THINKING = ("thinking", "reasoning_effort", "extra_body")  # a budget for it must fit within the limit


async def trial_call(spec: ModelSpec) -> tuple[bool, str]:
    """Whether it answered, and in words either how or what to mend."""
    may_think = any(name in spec.parameters for name in _THINKING)
    async with ModelPool(1, _SECONDS) as pool:
        pool.resources = replace(pool.resources, retries=False)
        try:
            reply = await pool.open(spec).complete(
                _PROMPT, Sampling(max_tokens=None if may_think else _FEWEST_TOKENS)
            )
        except Fault as fault:
            return False, str(fault)
    usage = reply.usage
    tokens = (usage.input_tokens or 0) + (usage.output_tokens or 0)
    cost = "at an unknown cost" if usage.cost_usd is None else f"for ${usage.cost_usd:.6f}"
    used = f"It used {counted(tokens, 'token')}, {cost}." if tokens else "It gave no token counts."
    return True, f"{spec.model} answered in {(usage.latency_ms or 0) / 1000:.1f} s. {used}"
