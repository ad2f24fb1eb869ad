"""What calls cost. An unknown cost is None, never 0."""

import math
import re

from casebook.models.model import Price
from casebook.prompts import Prompt

# Chinese, Japanese and Korean script, with full-width punctuation.
# Compiled on first use, as such wide ranges take milliseconds.
_WIDE = "[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]+"
_TOKENS_AROUND_A_MESSAGE = 4


def cost_of(
    price: Price | None,
    input_tokens: int | None,
    output_tokens: int | None,
    cached_tokens: int | None = None,
    cache_write_tokens: int | None = None,
) -> float | None:
    """US dollars. `input_tokens` includes the tokens read from and written to the provider's cache."""
    if price is None:
        return None
    if input_tokens is None or output_tokens is None:
        return 0.0 if is_free(price) else None
    cached = min(cached_tokens or 0, input_tokens)
    written = min(cache_write_tokens or 0, input_tokens - cached)
    return (
        (input_tokens - cached - written) * price.input
        + cached * (price.input if price.cached_input is None else price.cached_input)
        + written * (price.input if price.cache_write is None else price.cache_write)
        + output_tokens * price.output
    ) / 1e6


def is_free(price: Price) -> bool:
    return not (price.input or price.output or price.cached_input or price.cache_write)


def estimate_tokens(text: str) -> int:
    """A rough count with no tokenizer: four ASCII characters, two others or one Chinese make a token."""
    if text.isascii():
        return math.ceil(len(text) / 4)
    plain = len(text.encode("ascii", "ignore"))
    wide = 0 if text.isascii() else sum(map(len, re.findall(_WIDE, text)))
    return math.ceil(plain / 4 + wide + (len(text) - plain - wide) / 2)


def estimate_prompt_tokens(prompt: Prompt) -> int:
    texts = [message.content for message in prompt.messages]
    texts += [call.arguments for message in prompt.messages for call in message.tool_calls]
    texts += [f"{tool.name} {tool.description} {tool.parameters}" for tool in prompt.tools]
    return sum(estimate_tokens(text) + _TOKENS_AROUND_A_MESSAGE for text in texts)
