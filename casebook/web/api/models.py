"""The Run screen's models: adding, pricing and removing one, and entering and testing its key."""

from typing import Annotated, Any

from aiohttp import web
from pydantic import Field, SecretStr

from casebook import CasebookError, Workspace
from casebook.web.exchange import Body, reply, said
from casebook.web.session import SESSION

routes = web.RouteTableDef()


class NewModel(Body):
    provider: str
    model: Annotated[str, Field(min_length=1, max_length=200)]
    address: str = ""
    needs_key: bool = True


class Target(Body):
    name: str
    as_judge: bool = False


class NewPrice(Target):
    input: float
    output: float


class KeyChange(Target):
    variable: str
    address: str  # as the page showed it
    key: SecretStr | None = None  # None forgets it


@routes.post("/api/models")
async def add_model(request: web.Request) -> web.Response:
    session, new = request.app[SESSION], await NewModel.of(request)

    def add(bench: Workspace) -> dict[str, object]:
        if new.provider not in bench.choices().providers or "://" in new.model:
            raise CasebookError("Choose a provider from the menu, and give the model's name alone.")
        name = new.model if new.address else new.model.removeprefix(f"{new.provider}/")
        added = bench.add_model(f"{new.provider}/{name}", new.address or None, needs_key=new.needs_key)
        return {"name": added.name}

    async with session.writing:
        return reply(await session.call(add))


@routes.post("/api/models/price")
async def set_price(request: web.Request) -> web.Response:
    session, new = request.app[SESSION], await NewPrice.of(request)
    async with session.writing:
        await session.call(
            lambda bench: bench.set_price(_offered(bench, new).name, input=new.input, output=new.output)
        )
    return reply()


@routes.post("/api/models/remove")
async def remove_model(request: web.Request) -> web.Response:
    session, target = request.app[SESSION], await Target.of(request)
    async with session.writing:
        await session.call(lambda bench: bench.remove_model(target.name))
    return reply()


@routes.post("/api/key")
async def change_key(request: web.Request) -> web.Response:
    session, change = request.app[SESSION], await KeyChange.of(request)

    def apply(bench: Workspace) -> bool:
        needs = [(need.variable, need.address) for need in _offered(bench, change).keys]
        if (change.variable, change.address) not in needs:
            raise CasebookError(f"The address of {change.name} has changed. Look at it, and try again.")
        if change.key is None:
            session.keys.forget(change.variable, change.address)
            return False
        return session.keys.keep(change.variable, change.address, _checked(change.key))

    return reply({"lasts": await session.call(apply)})


@routes.post("/api/test")
async def test_target(request: web.Request) -> web.Response:
    target = await Target.of(request)

    def call(bench: Workspace) -> tuple[bool, str]:
        chosen = _offered(bench, target)
        trial = bench.doctor(model=chosen.name, **chosen.endpoint).checks[-1]
        return trial.ok, trial.detail

    ok, detail = await request.app[SESSION].call(call)
    return reply({"ok": ok, "detail": said(request, [detail])[0]})


def _offered(bench: Workspace, target: Target) -> Any:
    offered = bench.choices()
    for each in offered.judges if target.as_judge else offered.targets:
        if each.name == target.name:
            return each
    raise CasebookError(f'"{target.name}" is not among the models. Add it first.')


def _checked(secret: SecretStr) -> str:
    key = secret.get_secret_value().strip()
    if not (key and key.isascii() and key.isprintable() and len(key) <= 4096):
        raise CasebookError(
            "That is not a key: it is empty, or holds a character that no key has. Copy it again."
        )
    return key
