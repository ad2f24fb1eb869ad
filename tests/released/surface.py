"""All that a program can rely on, one promise to a line: python -m tests.released.surface"""

import inspect
import typing

import click
import msgspec

import casebook
from casebook.cli.main import casebook as commands
from casebook.options import RunOptions
from casebook.settings import Settings


def surface():
    return sorted({*_command_line(), *_python(), *_keys("casebook.toml", Settings)})


def _command_line():
    context = click.Context(commands)
    for name in commands.list_commands(context):
        for position, parameter in enumerate(commands.get_command(context, name).params):
            if isinstance(parameter, click.Argument):
                yield f"command {name} argument {position}"
            else:
                yield from (f"command {name} {flag}" for flag in parameter.opts)
            yield from (
                f"command {name} {parameter.opts[0]} {choice}"
                for choice in getattr(parameter.type, "choices", ())
            )


def _python():
    yield from (f"python {name}" for name in casebook.__all__)
    yield from (f"python Report.{name}" for name in vars(casebook.Report) if not name.startswith("_"))
    yield from (f"python Progress.{name}" for name in vars(casebook.Progress) if not name.startswith("_"))
    yield from (f"python option {name}" for name in RunOptions.__optional_keys__)
    for name in (name for name in vars(casebook.Workspace) if not name.startswith("_")):
        method = getattr(casebook.Workspace, name)
        signature = inspect.signature(method)
        yield f"python Workspace.{name}"
        parameters = [each for each in signature.parameters.values() if each.name != "self"]
        for position, each in enumerate(parameters):
            place = f" at {position}" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
            assert each.kind is not each.VAR_KEYWORD, f"{name} must name each argument that it takes"
            required = " (required)" if each.default is each.empty else ""
            yield f"python Workspace.{name} takes {each.name}{place}{required}"
        for result in _structs_in(typing.get_type_hints(method)["return"]):
            yield f"python Workspace.{name} returns {result.__name__}"
            yield from (
                f"python {result.__name__}.{member}"
                for member in ("exit_code", "cancelled", "to_dataframe")
                if hasattr(result, member)
            )
            yield from _keys("result", result)


def _structs_in(annotation):
    if inspect.isclass(annotation) and issubclass(annotation, msgspec.Struct):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _structs_in(argument)


def _keys(kind, struct):
    """A result's fields are also the keys of its command's JSON."""
    for field in msgspec.structs.fields(struct):
        yield f"{kind} {struct.__name__}.{field.encode_name}"
        for inner in _structs_in(field.type):
            yield from _keys(kind, inner)


if __name__ == "__main__":
    print("\n".join(surface()))
