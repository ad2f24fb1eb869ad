"""Handing the supervisor's code to a box's own Python, so that an image needs nothing of casebook's."""

import marshal
import sys
from functools import cache
from importlib.resources import files

_PACKAGE = "casebook.sandbox.supervisor"
# Each imports only those before it.
_MODULES = ("frames", "folders", "kernel", "processes", "clock", "out_of_memory", "command", "main")

_LOADER = f"""
import marshal, sys
if sys.version_info < (3, 8):
    sys.exit("its python3 is older than 3.8")
version, modules, settings = marshal.loads(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))
package = sys.modules["{_PACKAGE}"] = type(sys)("{_PACKAGE}")
for name, source, code in modules:
    module = sys.modules["{_PACKAGE}." + name] = type(sys)(name)
    setattr(package, name, module)
    exec(marshal.loads(code) if version == repr(sys.version_info[:2]) + sys.version_info[3]
         else compile(source, name, "exec"), vars(module))
module.serve(**settings)
"""

PYTHON_ARGUMENTS = ("-I", "-S", "-X", "utf8", "-c", _LOADER)
# The newest format that every Python 3 reads.
MARSHAL_VERSION = 4


def greeting(settings: dict[str, list[str] | int]) -> bytes:
    """What the loader reads first. `settings` are the arguments of the supervisor's `serve`."""
    version = repr(sys.version_info[:2]) + sys.version_info[3]
    payload = marshal.dumps((version, _modules(), settings), MARSHAL_VERSION)
    return b"%d\n%b" % (len(payload), payload)


@cache
def _modules() -> list[tuple[str, str, bytes]]:
    """Compiled as well, which spares a box with the same Python most of its start-up."""
    sources = {name: (files(_PACKAGE) / f"{name}.py").read_text(encoding="utf-8") for name in _MODULES}
    return [
        (name, source, marshal.dumps(compile(source, name, "exec", dont_inherit=True)))
        for name, source in sources.items()
    ]
