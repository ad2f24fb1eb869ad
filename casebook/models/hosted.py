"""A model behind an endpoint: its requests are made through a `Caller`, and are paid for."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from casebook.errors import Fault
from casebook.models.caller import Caller, PoolResources
from casebook.models.cost_cap import Forecast
from casebook.models.failures import Failure, Kind
from casebook.models.listings import listing_of
from casebook.models.model import ModelSpec
from casebook.models.prices import estimate_prompt_tokens, is_free
from casebook.models.providers import PROVIDERS
from casebook.models.quota import Quota
from casebook.models.replies import Completion, reply_of
from casebook.models.resolver import KEY_OPTIONS
from casebook.models.routes.route import Route
from casebook.prompts import Prompt, Reply, Sampling, Usage

_ABOUT_MEDIA = re.compile(
    r"image|picture|vision|multi-?modal|pdf|\bfiles?\b|document|media|content.{0,20}type|图片", re.I
)
_CONNECT = "If this address is your own app and does not speak OpenAI's protocol, use `casebook connect`."
_MEDIA_FIX = (
    "This case has an attachment. Ask a model that takes its kind, or leave the case out of this run."
)


class HostedModel:
    def __init__(self, spec: ModelSpec, route: Route, resources: PoolResources) -> None:
        self._spec = spec
        self._route = route
        self._resources = resources
        self._endpoint = spec.api_base or spec.model.partition("/")[0]
        self._caller = Caller(spec.name, self._endpoint, spec.api_key_env, resources, self._diagnosis)
        self._quota = Quota(spec.rpm, spec.tpm) if spec.rpm or spec.tpm else None
        self._forecast = Forecast(spec)
        # Until it has once answered in OpenAI's protocol.
        self._may_be_an_app = (
            spec.model.startswith("openai/")
            and PROVIDERS["openai"].host != urlsplit(spec.api_base or "").hostname
        )
        self._is_capped = resources.cost_cap.cap is not None and not (spec.price and is_free(spec.price))

    @property
    def name(self) -> str:
        return self._spec.name

    async def complete(self, prompt: Prompt, sampling: Sampling) -> Reply:
        self._caller.check()
        cost_cap = self._resources.cost_cap
        held = await cost_cap.hold(self._forecast, prompt, sampling) if self._is_capped else None
        try:
            completion, started = await self._call(prompt, sampling)
            self._may_be_an_app = False
            completion = self._resources.secrets.clean_completion(completion)
            reply = reply_of(completion, self.name, self._spec.price, started)
        except Fault as fault:
            if fault.usage:
                self._pay(prompt, fault.usage, held)
            raise
        else:
            self._pay(prompt, reply.usage, held)
            return reply
        finally:
            if held is not None:
                cost_cap.release(self._forecast, held)

    async def _call(self, prompt: Prompt, sampling: Sampling) -> tuple[Completion, float]:
        has_media = any(message.media for message in prompt.messages)
        if has_media and listing_of(self._spec.model).supports_vision is False and _has_pictures(prompt):
            raise Fault(f"{self.name} cannot see pictures. {_MEDIA_FIX}")
        send, kin = (self._send_media, "media") if has_media else (self._send, None)
        if (quota := self._quota) is None:
            return await self._caller.call(lambda: send(prompt, sampling), kin=kin)
        estimate = estimate_prompt_tokens(prompt)

        @asynccontextmanager
        async def gate() -> AsyncIterator[None]:
            async with quota.queue:
                await quota.wait(estimate, self._caller.pause)
                yield

        async def send_and_count() -> Completion:
            charge, tokens = quota.charge(estimate), None
            try:
                completion = await send(prompt, sampling)
                if completion.input_tokens is not None:
                    tokens = completion.input_tokens + (completion.output_tokens or 0)
                return completion
            finally:
                quota.settle(charge, tokens)

        return await self._caller.call(send_and_count, gate, kin)

    async def _send(self, prompt: Prompt, sampling: Sampling) -> Completion:
        try:
            return await self._route.send(prompt, sampling)
        except Failure as failure:
            lacks_a_field = failure.status == 400 and re.search("required|missing", failure.detail, re.I)
            is_unreadable = failure.what.startswith(("a reply that is not", "a reply with no answer"))
            if self._may_be_an_app and (failure.status == 422 or lacks_a_field or is_unreadable):
                failure.fix = failure.fix or _CONNECT
            raise

    async def _send_media(self, prompt: Prompt, sampling: Sampling) -> Completion:
        """Providers refuse attachments under many statuses, and none may stop the cases that have none."""
        try:
            return await self._route.send(prompt, sampling)
        except Failure as failure:
            said = re.sub(rf"\b{re.escape(self._spec.model.partition('/')[2])}\b", "", failure.detail)
            is_about_media = failure.status in (400, 403, 404, 415, 422, 500, 501) and _ABOUT_MEDIA.search(
                said
            )
            if failure.kind is Kind.REQUEST or (is_about_media and failure.kind is not Kind.QUOTA):
                failure.kind, failure.fix = Kind.REQUEST, failure.fix or _MEDIA_FIX
            raise

    def _pay(self, prompt: Prompt, usage: Usage, held: float | None) -> None:
        # A server that gives no token counts must not get round the cap.
        self._resources.cost_cap.spent += (held or 0.0) if usage.cost_usd is None else usage.cost_usd
        if held is not None:
            self._forecast.learn(prompt, usage)

    def _diagnosis(self, failure: Failure) -> tuple[str, str] | None:
        name, endpoint, variable = self.name, self._endpoint, self._spec.api_key_env
        match failure.kind:
            case Kind.KEY if variable:
                return f"{name} refused the key", f"Check the key in {variable}."
            case Kind.KEY if self._spec.api_base:
                return f"{name} wants a key", f"Name the variable that holds it with {KEY_OPTIONS}."
            case Kind.KEY:
                return f"{name} refused the credentials", f"Check those that are set for {endpoint}."
            case Kind.MODEL:
                other = f" {_CONNECT}" if self._may_be_an_app else ""
                return (
                    f"{name} was not found at {endpoint}",
                    f"Check the model's name and the endpoint.{other}",
                )
            case Kind.SETTING:
                return f"{name} refused a setting", "Leave that option or parameter out."
        return None


def _has_pictures(prompt: Prompt) -> bool:
    return any(
        media.media_type.startswith("image/") for message in prompt.messages for media in message.media
    )
