"""Three scripted models that answer the small bank, and judge it."""

from tests.support.banks import answers

NAMES = ("ant", "bee", "cod")
MODELS = [f"openai/{name}" for name in NAMES]
ANT, BEE, COD = MODELS


def answering(server, **wrong):
    """`bee=["FR"]` makes that model miss that case."""
    server.answer = lambda request: answers(*wrong.get(request.model, ()))[request.question]


def lineup(server, models=MODELS):
    return server.flags(*models, judges=())


def by_model(rows):
    return {row["model"]: row for row in rows}
