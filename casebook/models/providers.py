"""The table of providers that casebook calls itself. litellm calls all others."""

from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace


class Provider(Struct, frozen=True):
    address: str = ""  # its own, at which its listed prices hold
    keys: tuple[str, ...] = ()  # the variables that may hold its key, the usual one first
    endpoints: tuple[str, ...] = ()  # the variables that may move it to another address
    protocol: Literal["openai", "anthropic", "gemini", "ollama", "litellm"] = "openai"
    # Whether a run stores the address that such a variable gives. A stored address is a part of a judge's
    # identity, so to change this would set new runs apart from old ones.
    pins_endpoint: bool = True
    # A second name, for the provider's host in another region. Beside an endpoint it is a model's name.
    is_regional: bool = False
    listed_as: str | None = None  # its name in the price table
    renames: tuple[tuple[str, str], ...] = ()  # OpenAI's parameters that it calls otherwise
    litellm_parameters: tuple[str, ...] = ()  # those that litellm builds with more than a new name

    @property
    def host(self) -> str | None:
        return urlsplit(self.address).hostname


def _named(name: str, address: str) -> Provider:
    return Provider(address, (f"{name}_API_KEY",), (f"{name}_API_BASE",))


def _elsewhere(provider: Provider, address: str, listed_as: str | None = None, *keys: str) -> Provider:
    keys = (*keys, *provider.keys)
    return replace(provider, address=address, keys=keys, endpoints=(), is_regional=True, listed_as=listed_as)


_OLD_LIMIT = (("max_completion_tokens", "max_tokens"),)
_OLLAMA = Provider("http://localhost:11434", (), ("OLLAMA_API_BASE",), "ollama")
_DASHSCOPE = _named("DASHSCOPE", "https://dashscope.aliyuncs.com/compatible-mode/v1")
_MOONSHOT = replace(_named("MOONSHOT", "https://api.moonshot.ai/v1"), renames=_OLD_LIMIT)
_ZAI = replace(
    _named("ZAI", "https://api.z.ai/api/paas/v4"),
    pins_endpoint=False,
    renames=_OLD_LIMIT,
    litellm_parameters=("response_format",),
)
_VOLCENGINE = Provider(
    "https://ark.cn-beijing.volces.com/api/v3",
    ("VOLCENGINE_API_KEY", "ARK_API_KEY"),
    ("VOLCENGINE_API_BASE",),
    pins_endpoint=False,
    renames=_OLD_LIMIT,
)

PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1", ("OPENAI_API_KEY",), ("OPENAI_BASE_URL", "OPENAI_API_BASE")
    ),
    "anthropic": Provider(
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY",),
        ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
        "anthropic",
        litellm_parameters=(
            *("context_management", "mcp_servers", "output_format", "parallel_tool_calls"),
            *("response_format", "service_tier", "speed", "tool_choice", "web_search_options"),
        ),
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        ("GEMINI_API_BASE",),
        "gemini",
        litellm_parameters=(
            *("audio", "include_server_side_tool_invocations", "modalities", "parallel_tool_calls"),
            *("service_tier", "tool_choice", "web_search_options"),
        ),
    ),
    "ollama": _OLLAMA,
    "ollama_chat": _OLLAMA,
    "azure": Provider(
        "", ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY"), ("AZURE_API_BASE",), pins_endpoint=False
    ),
    "dashscope": _DASHSCOPE,
    "dashscope_intl": _elsewhere(
        _DASHSCOPE, "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "dashscope"
    ),
    "deepseek": replace(_named("DEEPSEEK", "https://api.deepseek.com"), renames=_OLD_LIMIT),
    "groq": replace(
        _named("GROQ", "https://api.groq.com/openai/v1"),
        litellm_parameters=("response_format", "web_search_options"),
    ),
    "mistral": replace(
        _named("MISTRAL", "https://api.mistral.ai/v1"),
        renames=(*_OLD_LIMIT, ("seed", "random_seed")),
        litellm_parameters=("thinking", "user"),
    ),
    "moonshot": _MOONSHOT,
    "moonshot_cn": _elsewhere(_MOONSHOT, "https://api.moonshot.cn/v1"),
    "openrouter": _named("OPENROUTER", "https://openrouter.ai/api/v1"),
    "volcengine": _VOLCENGINE,
    "volcengine_intl": _elsewhere(_VOLCENGINE, "https://ark.ap-southeast.bytepluses.com/api/v3"),
    "xai": replace(
        _named("XAI", "https://api.x.ai/v1"), renames=_OLD_LIMIT, litellm_parameters=("web_search_options",)
    ),
    "zai": _ZAI,
    "zai_cn": _elsewhere(_ZAI, "https://open.bigmodel.cn/api/paas/v4", None, "ZHIPUAI_API_KEY"),
}
_OTHER = Provider(protocol="litellm")


def provider_row(model: str) -> Provider:
    """The row for `PROVIDER/NAME`, or for a provider's name alone."""
    return PROVIDERS.get(model.partition("/")[0], _OTHER)
