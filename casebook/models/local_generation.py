"""A transformers model, and one batch of generation on it. All of this blocks."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    StoppingCriteriaList,
)
from transformers.utils import logging

from casebook.models.local_vision import VisionEncoder, sees_pictures
from casebook.models.replies import Completion
from casebook.prompts import Prompt

_UNSTATED_CONTEXT = 2048


class Generator:
    def __init__(self, source: str) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        config = AutoConfig.from_pretrained(source, trust_remote_code=False)
        self._source = source
        self._tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        self._continues_prompt = not config.is_encoder_decoder
        loader = AutoModelForCausalLM if self._continues_prompt else AutoModelForSeq2SeqLM
        self._vision = VisionEncoder(source) if sees_pictures(config) else None
        loader = AutoModelForImageTextToText if self._vision else loader
        on_gpu = torch.cuda.is_available()
        # Half precision is several times slower on most CPUs.
        model = loader.from_pretrained(
            source, dtype="auto" if on_gpu else torch.float32, trust_remote_code=False
        )
        self._model = model.to("cuda" if on_gpu else "cpu").eval()
        self._context = (
            getattr(config.get_text_config(), "max_position_embeddings", None) or _UNSTATED_CONTEXT
        )
        ends = self._model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id} - {None}
        self._padding = self._tokenizer.pad_token_id or min(self._ends, default=0)

    def encode(self, prompt: Prompt) -> tuple[list[int], dict[str, Any]]:
        """The tokens, and the options that give `generate` the prompt's pictures."""
        tokens, pictures = self._vision.encode(prompt) if self._vision else (self._text_tokens(prompt), {})
        if len(tokens) >= self._context:
            raise ValueError(f"the prompt has {len(tokens):,} tokens, and the model takes {self._context:,}.")
        return tokens, {name: value.to(self._model.device) for name, value in pictures.items()}

    def _text_tokens(self, prompt: Prompt) -> list[int]:
        if any(message.media for message in prompt.messages):
            raise ValueError("it reads only text, and the case has a picture or a PDF. Use a vision model.")
        messages = [{"role": message.role, "content": message.content} for message in prompt.messages]
        if self._tokenizer.chat_template:
            tokens = self._tokenizer(self._templated(messages), add_special_tokens=False)["input_ids"]
        else:
            turns = [f"{message['role'].title()}: {message['content']}" for message in messages]
            tokens = self._tokenizer("\n\n".join([*turns, "Assistant:"]))["input_ids"]
        return list(tokens)

    def _templated(self, messages: list[dict[str, str]]) -> str:
        try:
            return str(
                self._tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
            )
        except TemplateError:
            if len(messages) < 2 or messages[0]["role"] != "system":
                raise
        # Some templates have no system role, and their makers say to put that text in the first turn.
        system, first, *rest = messages
        return self._templated([{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest])

    def room(self, prompts: Sequence[list[int]]) -> int:
        """How many tokens the context leaves for the replies to a batch."""
        return int(self._context - (max(map(len, prompts)) if self._continues_prompt else 0))

    def generate(
        self,
        prompts: Sequence[list[int]],
        limit: int,
        options: dict[str, Any],
        deliver: Callable[[int, Completion], None],
        is_unwanted: Callable[[int], bool],
    ) -> None:
        """Hand over each reply as soon as it ends, without waiting for the longest of the batch."""
        width = max(map(len, prompts))
        limit = min(limit, self.room(prompts))
        start = width if self._continues_prompt else 1
        done = [False] * len(prompts)

        def watch(tokens: Any, _scores: Any, **_: Any) -> Any:
            for row, last in enumerate(tokens[:, -1].tolist()):
                if not done[row] and (last in self._ends or tokens.shape[1] - start >= limit):
                    done[row] = True
                    deliver(row, self._completion(prompts[row], tokens[row, start:].tolist()))
                done[row] = done[row] or is_unwanted(row)
            return torch.tensor(done, device=tokens.device)

        padded = [[self._padding] * (width - len(prompt)) + prompt for prompt in prompts]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
        with torch.inference_mode():
            self._model.generate(
                input_ids=torch.tensor(padded, device=self._model.device),
                attention_mask=torch.tensor(mask, device=self._model.device),
                max_new_tokens=limit,
                num_beams=1,
                pad_token_id=self._padding,
                stopping_criteria=StoppingCriteriaList([watch]),
                **options,
            )

    def _completion(self, prompt: list[int], written: list[int]) -> Completion:
        return Completion(
            self._tokenizer.decode(written, skip_special_tokens=True).strip(),
            finish_reason="stop" if written[-1] in self._ends else "length",
            served_model=self._source,
            input_tokens=len(prompt),
            output_tokens=len(written),
        )
