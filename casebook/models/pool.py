"""All the models and judges of one command, under one bound on requests and one cost cap."""

from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Self

from casebook.errors import CasebookError, Outage
from casebook.models.caller import PoolResources
from casebook.models.concurrency import Slots
from casebook.models.cost_cap import CostCap
from casebook.models.hosted import HostedModel
from casebook.models.model import Model, ModelSpec
from casebook.models.resolver import key_of, prepare
from casebook.models.routes.route import open_route

if TYPE_CHECKING:
    from casebook.models.http import HttpClient
    from casebook.models.local import LocalWorker


class ModelPool:
    """Use it with `async with`. `timeout` bounds one request, in seconds."""

    def __init__(self, concurrency: int, timeout: float, max_cost: float | None = None) -> None:
        if concurrency < 1 or not timeout > 0:
            raise CasebookError("--concurrency and --timeout must be above 0.")
        self._concurrency = concurrency
        self.resources = PoolResources(Slots(concurrency), CostCap(max_cost), timeout)
        self._models: list[tuple[ModelSpec, Model]] = []
        self._http: HttpClient | None = None
        self._worker: LocalWorker | None = None
        self.closing = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.closing.aclose()

    @property
    def spent(self) -> float:
        """US dollars so far. Set it to count what an earlier command spent against the cap."""
        return self.resources.cost_cap.spent

    @spent.setter
    def spent(self, dollars: float) -> None:
        self.resources.cost_cap.spent = dollars

    def open(self, spec: ModelSpec) -> Model:
        """Makes no request. Raises `CasebookError` as `prepare` and `check_cap` do."""
        spec = prepare(spec)
        check_cap(spec, self.resources.cost_cap.cap)
        model = next((model for known, model in self._models if known == spec), None)
        if model is None:
            model = self._local(spec) if spec.model.startswith("local/") else self._hosted(spec)
            self._models.append((spec, model))
        return model

    def http(self) -> "HttpClient":
        """The connections that models and apps share."""
        from casebook.models.http import HttpClient

        if self._http is None:
            self._http = HttpClient()
            self.closing.push_async_callback(self._http.close)
        return self._http

    def halt(self, reason: str) -> None:
        """Let no further request leave, not even one whose turn has already come."""
        for models in self.resources.breakers.values():
            for breaker in models.values():
                breaker.stop(Outage(reason))

    def _local(self, spec: ModelSpec) -> Model:
        from casebook.models.local import LocalModel, LocalWorker

        if self._worker is None:
            self._worker = LocalWorker(self._concurrency)
            self.closing.callback(self._worker.close)
        return LocalModel(spec, self._worker)

    def _hosted(self, spec: ModelSpec) -> Model:
        if key := key_of(spec):
            self.resources.secrets.add(key)
        elif spec.api_base is None:
            self.resources.secrets.add_likely_keys()
        return HostedModel(spec, open_route(spec, key, self.http()), self.resources)


def check_cap(spec: ModelSpec, max_cost: float | None) -> None:
    """A cap cannot be kept for a prepared model whose price is unknown."""
    if max_cost is not None and spec.price is None:
        raise CasebookError(
            f"--max-cost needs the price of {spec.name}, which casebook does not know. Give it in "
            "casebook.toml, in US dollars per million tokens: under [models.NAME], write "
            f'model = "{spec.model}" and price = {{input = 1.0, output = 4.0}}.'
        )
