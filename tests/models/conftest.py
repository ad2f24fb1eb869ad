import os

import pytest

from tests.support.providers import ProviderServer


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CASEBOOK_RETRY_SECONDS", "0.001")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def provider():
    with ProviderServer() as running:
        yield running


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a real but untrained model, whose tokens are single characters."""
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    from tokenizers import Tokenizer, decoders, models

    letters = ["<end>", "?", *"abcdefghijklmnopqrstuvwxyz0123456789"]
    tokenizer = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, [], unk_token="?"))
    tokenizer.decoder = decoders.Fuse()
    folder = tmp_path_factory.mktemp("tiny")
    template = (
        "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no system role') }}{% endif %}"
        "{{ m.content }}{% endfor %}"
    )
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<end>", chat_template=template
    ).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(letters), max_position_embeddings=600, eos_token_id=0, initializer_range=1.0, **sizes
    )
    model = transformers.LlamaForCausalLM(config)
    model.generation_config.suppress_tokens = [0]  # so that every reply runs to its limit
    model.save_pretrained(folder)
    return folder
