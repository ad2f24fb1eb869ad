"""`--sandbox none`: programs run as the user, with whatever limits the system allows."""

import os
import sys
import tempfile
from pathlib import Path

from casebook.sandbox.bootstrap import PYTHON_ARGUMENTS
from casebook.sandbox.connection import ProcessLink
from casebook.sandbox.protocol import BoxSpec, Sandbox
from casebook.sandbox.supervised import Launch, SupervisedSandbox
from casebook.sandbox.unsupervised import DESCRIPTION, PlainSandbox, refuse_image, search_path


def open_unconfined() -> Sandbox:
    # With no process namespace, the supervisor finds a program's descendants through this file.
    if os.path.exists("/proc/thread-self/children"):
        return SupervisedSandbox(_Unconfined())
    return PlainSandbox()


class _Unconfined:
    description = DESCRIPTION

    def launch(self, spec: BoxSpec) -> Launch:
        refuse_image(spec)
        # The supervisor removes it, since that outlives a casebook that is killed.
        home = Path(tempfile.mkdtemp(prefix="casebook-"))
        folders = (home / "box", home / "tmp")
        for folder in folders:
            folder.mkdir()
        link = ProcessLink([sys.executable, *PYTHON_ARGUMENTS], {"PATH": search_path()})
        return Launch(link, user=0, writable=tuple(map(str, folders)), confined=False)

    def close(self) -> None:
        """Nothing is held between boxes."""
