"""From a model's name to the way that it is reached, checked before any call is made."""

import difflib
import math
import os
import re
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from msgspec.structs import astuple, replace

from casebook.errors import CasebookError
from casebook.models import listings
from casebook.models.given_keys import given_key
from casebook.models.model import ModelSpec, Price
from casebook.models.providers import PROVIDERS, provider_row

FREE = Price(0, 0)
KEY_OPTIONS = "--api-key-env (--judge-api-key-env for a judge, or api_key_env in casebook.toml)"
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_SECRET_NAME = re.compile(
    r"(?:^|[-_])(?:key|apikey|token|secret|password|sig|signature|authorization)$", re.I
)
# Narrower, since a server's own settings have names such as eos_token.
_CREDENTIAL = re.compile(r"(x[-_])?api[-_]?(key|secret)|(access|auth)[-_]token|password|authorization", re.I)
_HUB_ID = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*", re.A)
# Alibaba's guides also give a host alone, or the address of its own protocol or of Anthropic's.
_OTHER_DASHSCOPE_API = re.compile(
    r"(?P<origin>https?://(dashscope[\w-]*|[\w.-]+\.maas)\.aliyuncs\.com)"
    r"(/api/v1|/apps/anthropic(/v1(/messages)?)?)?/*"
)
# Whatever they are given, these sign with the machine's cloud credentials or turn to their own hosts.
_IMMOVABLE = (
    *("bedrock", "chatgpt", "gigachat", "github_copilot", "microsoft_365_copilot", "oci", "replicate"),
    *("sagemaker", "vertex_ai"),
)
_OWN_PARAMETERS = frozenset(
    {"model", "messages", "tools", "stream", "n", "api_base", "base_url", "custom_llm_provider", "timeout"}
    | {"drop_params", "additional_drop_params", "num_retries", "max_retries", "fallbacks", "mock_response"}
)
_OWN_EVEN_IN_EXTRA_BODY = ("model", "messages", "stream", "n")


def prepare(spec: ModelSpec) -> ModelSpec:
    """Check a model's name and key, and pin its provider, endpoint and price, all without the network."""
    _check_settings(spec)
    provider, name = _provider_and_name(spec)
    spec = replace(spec, model=f"{provider}/{name}")
    if provider == "local":
        return _prepare_local(spec, name)
    spec = _pin_endpoint(spec, provider)
    key_of(spec)
    return replace(spec, price=spec.price or _known_price(spec, provider, name))


def key_status() -> list[tuple[str, str, bool]]:
    """Each well-known provider, the variable for its key, and whether that is set."""
    return [
        (name, _first_set(provider.keys) or provider.keys[0], _first_set(provider.keys) is not None)
        for name, provider in PROVIDERS.items()
        if provider.keys and not provider.is_regional
    ]


def address_of(spec: ModelSpec) -> str:
    """Where the requests of a prepared model go, on a direct route."""
    known = provider_row(spec.model)
    variable = None if known.pins_endpoint else _first_set(known.endpoints)
    address = spec.api_base or (os.environ[variable].strip() if variable else known.address)
    if spec.model.startswith("dashscope/") and (other := _OTHER_DASHSCOPE_API.fullmatch(address)):
        return other["origin"] + urlsplit(known.address).path
    return address


def key_address(spec: ModelSpec) -> str:
    """Who gets the key of a prepared model: an address, or the provider where litellm knows that."""
    return address_of(spec) or spec.model.partition("/")[0]


def key_of(spec: ModelSpec) -> str | None:
    """The key of a prepared model. It comes from the variable that the spec names, and from no other."""
    if spec.api_key_env is None:
        return None
    key = (given_key(spec.api_key_env, key_address(spec)) or os.environ.get(spec.api_key_env, "")).strip()
    if not key:
        raise CasebookError(
            f"{spec.name} needs a key, and the environment variable {spec.api_key_env} is not set. "
            f"Set it, as in: export {spec.api_key_env}=your-key"
        )
    if not (key.isascii() and key.isprintable()):
        raise CasebookError(
            f"The key in {spec.api_key_env} holds a line break or another character that no key has. "
            "Copy it again."
        )
    return key


def _provider_and_name(spec: ModelSpec) -> tuple[str, str]:
    model = spec.model.strip()
    prefix, slash, name = model.partition("/")
    if not model or (slash and not name):
        raise CasebookError(f'"{spec.name}" names no model. Write it as PROVIDER/MODEL.')
    is_model_name = spec.api_base and provider_row(prefix).is_regional
    if slash and not is_model_name and (prefix == "local" or listings.is_provider(prefix)):
        return prefix, name
    if spec.api_base or (not slash and _first_set(PROVIDERS["openai"].endpoints)):
        return "openai", model
    if not slash and (provider := listings.provider_of(model)):
        return provider, model
    close = difflib.get_close_matches(prefix.lower(), sorted(listings.provider_names()), 1, 0.75)
    hint = f" Did you mean {close[0]}/{name}?" if close and slash else ""
    raise CasebookError(
        f'casebook does not know who serves the model "{model}".{hint} Start its name with a provider '
        "(openai/, anthropic/, gemini/, ollama/, local/), give its server with --api-base "
        "(--judge-api-base for a judge), or define it under [models] in casebook.toml."
    )


def _pin_endpoint(spec: ModelSpec, provider: str) -> ModelSpec:
    if spec.api_base:
        if provider.startswith(_IMMOVABLE):
            raise CasebookError(
                f"{spec.name}: {provider} models cannot be given an endpoint of your own. "
                "Leave the endpoint out, or use an openai/ name if the server speaks OpenAI's protocol."
            )
        _check_address(spec.api_base, f"The endpoint of {spec.name}")
        return spec
    known = provider_row(provider)
    key_variable = spec.api_key_env or _first_set(known.keys)
    address = known.address if provider == "openai" else None
    if variable := _first_set(known.endpoints):
        moved = os.environ[variable].strip()
        _check_address(moved, variable)
        address = moved if known.pins_endpoint else None
        if urlsplit(moved).hostname != known.host:
            return replace(spec, api_base=address, api_key_env=key_variable)
    elif provider == "azure":
        raise CasebookError(
            f"{spec.name} needs the address of your Azure resource. Set AZURE_API_BASE, as in: "
            "export AZURE_API_BASE=https://NAME.openai.azure.com"
        )
    return replace(spec, api_base=address, api_key_env=key_variable or next(iter(known.keys), None))


def _known_price(spec: ModelSpec, provider: str, name: str) -> Price | None:
    host = urlsplit(spec.api_base).hostname if spec.api_base else None
    if provider.startswith("ollama"):
        return (
            FREE if host in (None, "localhost", "127.0.0.1", "::1") and not name.endswith("cloud") else None
        )
    return listings.listing_of(spec.model).price if host in (None, provider_row(provider).host) else None


def _prepare_local(spec: ModelSpec, name: str) -> ModelSpec:
    if not (find_spec("torch") and find_spec("transformers")):
        raise CasebookError(
            f"{spec.name} runs on this machine, which needs casebook's extra `local`. "
            "In casebook's folder, run: pip install '.[local]'"
        )
    folder = Path(os.path.expanduser(name))
    if os.path.isfile(folder / "config.json"):
        name = str(folder.resolve())
    elif os.path.isdir(folder) or not _HUB_ID.fullmatch(name):
        raise CasebookError(
            f"{spec.name}: {name} is neither a model's folder, with its config.json, nor a Hugging Face id "
            "such as HuggingFaceTB/SmolLM2-135M-Instruct. Check the name."
        )
    # An endpoint given for a run's hosted models means nothing to a local one beside them.
    return replace(
        spec, model=f"local/{name}", api_base=None, api_key_env=None, price=FREE, tool_calling=False
    )


def _check_settings(spec: ModelSpec) -> None:
    variable = spec.api_key_env
    # Some keys are valid names too, but a name of that length has no mixed case.
    if variable is not None and (
        not _VARIABLE.fullmatch(variable)
        or (len(variable) > 30 and not variable.isupper() and variable not in os.environ)
    ):
        raise CasebookError(
            f"{spec.name}: {KEY_OPTIONS} takes the name of an environment variable, such as MY_KEY, "
            "and not the key itself."
        )
    if spec.price and not all(part is None or 0 <= part < math.inf for part in astuple(spec.price)):
        raise CasebookError(f"{spec.name}: a price is US dollars per million tokens. Write 0 or more.")
    for table in ("extra_body", "extra_headers", "headers"):
        if not isinstance(spec.parameters.get(table, {}), dict):
            raise CasebookError(f"{spec.name}: {table} is a table. Write it as in {table} = {{name = 1}}.")
    extra = [name for name in spec.parameters.get("extra_body", ()) if name in _OWN_EVEN_IN_EXTRA_BODY]
    if own := next((name for name in [*spec.parameters, *extra] if name in _OWN_PARAMETERS), None):
        instead = ", and write stream = true beside them" if own == "stream" else ""
        raise CasebookError(
            f"{spec.name}: casebook sets {own} itself. Take it out of the model's parameters{instead}."
        )
    for parameter, value in spec.parameters.items():
        names = [parameter, *value] if isinstance(value, dict) and "headers" in parameter else [parameter]
        is_in_body = parameter == "extra_body" and any(map(_CREDENTIAL.fullmatch, value))
        if is_in_body or (any(map(_SECRET_NAME.search, names)) and parameter != "prompt_cache_key"):
            raise CasebookError(
                f"{spec.name}: parameters are stored with each run, so {parameter} cannot hold a key. "
                "Put the key in an environment variable, and name that in api_key_env."
            )


def _check_address(address: str, what: str) -> None:
    """No message here quotes the address, which may hold a secret."""
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or " " in address or not address.isprintable():
        raise CasebookError(f"{what} is not a web address. Write it as in http://localhost:8000/v1.")
    if "@" in parts.netloc or any(_SECRET_NAME.search(name) for name, _ in parse_qsl(parts.query)):
        raise CasebookError(
            f"{what} holds a password or a key, and addresses are stored with each run. "
            f"Put the key in an environment variable, and name that with {KEY_OPTIONS}."
        )


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next((variable for variable in variables if os.environ.get(variable, "").strip()), None)
