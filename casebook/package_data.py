"""The data that ships with casebook: starter banks, the schema, judge instructions and sandbox files."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def shipped(relative: str) -> Path:
    """A shipped file, such as `rubrics/judge.md`, from the wheel or else from the checkout."""
    packed = _PACKAGE / "data"
    return (packed if packed.is_dir() else _PACKAGE.parent) / relative


def editable(root: Path, relative: str) -> Path:
    """The workspace's own copy of a shipped file, if it has one."""
    own = root / relative
    return own if own.is_file() else shipped(relative)
