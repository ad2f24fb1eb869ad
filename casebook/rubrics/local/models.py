"""The two pretrained models behind the local judge."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
ENTAILER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_MAX_TOKENS = 256
_BATCH = 16


class Readers(Protocol):
    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """A vector of length 1 for each text."""
        ...

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        """The log-odds that each premise entails its hypothesis, and that it contradicts it."""
        ...


class SmallModels:
    """Loading takes seconds, and the first time it downloads about 470 MB."""

    def __init__(self) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._embedder = _load(transformers.AutoModel, EMBEDDER)
        self._entailer = _load(transformers.AutoModelForSequenceClassification, ENTAILER)

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        tokenizer, model = self._embedder
        vectors: list[list[float]] = []
        for inputs in _batches(tokenizer, texts):
            summed = (model(**inputs).last_hidden_state * inputs["attention_mask"].unsqueeze(-1)).sum(1)
            vectors += (summed / summed.norm(dim=1, keepdim=True)).tolist()
        return vectors

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        tokenizer, model = self._entailer
        labels = [model.config.label2id[name] for name in ("entailment", "contradiction")]
        odds: list[list[float]] = []
        for inputs in _batches(tokenizer, pairs):
            odds += model(**inputs).logits.double().softmax(1).logit(1e-9)[:, labels].tolist()
        return odds


def _load(kind: Any, name: str) -> tuple[Any, Any]:
    """From the cache if it is there, so that a judge that has been downloaded needs no network."""
    from transformers import AutoTokenizer

    def load(cached: bool) -> tuple[Any, Any]:
        model = kind.from_pretrained(name, local_files_only=cached, use_safetensors=True, dtype="float32")
        return AutoTokenizer.from_pretrained(name, local_files_only=cached), model.requires_grad_(False)

    try:
        return load(cached=True)
    except (OSError, ValueError):
        return load(cached=False)


def _batches(tokenizer: Any, texts: Sequence[str | tuple[str, str]]) -> Iterator[Any]:
    """Much of a call's cost is the same for one text as for many."""
    for start in range(0, len(texts), _BATCH):
        batch = list(texts[start : start + _BATCH])
        yield tokenizer(batch, truncation=True, max_length=_MAX_TOKENS, padding=True, return_tensors="pt")
