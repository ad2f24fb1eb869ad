"""The keys that were entered in the page, each under the one address that it may be sent to."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from casebook.errors import CasebookError

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_SERVICE = "casebook"


class KeyStore:
    """The system's key store where there is one, and otherwise this process's memory.

    Each backend raises errors of its own, as when it is locked, so any error counts as no key store.
    """

    def __init__(self) -> None:
        self._held: dict[str, str | None] = {}

    @cached_property
    def _system(self) -> "KeyringBackend | None":
        import keyring

        with suppress(Exception):
            backend = keyring.get_keyring()
            # Those that write a plain file rank below 1.
            secure = [each for each in getattr(backend, "backends", [backend]) if each.priority >= 1]
            return secure[0] if secure else None
        return None

    @property
    def lasts(self) -> bool:
        return self._system is not None

    def find(self, variable: str, address: str) -> str | None:
        name = _name(variable, address)
        if name not in self._held:
            self._held[name] = None
            with suppress(Exception):
                self._held[name] = self._system.get_password(_SERVICE, name) if self._system else None
        return self._held[name]

    def keep(self, variable: str, address: str, key: str) -> bool:
        """Whether it will outlast the web app."""
        self._held[_name(variable, address)] = key
        with suppress(Exception):
            if self._system:
                self._system.set_password(_SERVICE, _name(variable, address), key)
                return True
        return False

    def forget(self, variable: str, address: str) -> None:
        name = _name(variable, address)
        self._held[name] = None
        try:
            if self._system and self._system.get_password(_SERVICE, name) is not None:
                self._system.delete_password(_SERVICE, name)
        except Exception as error:
            raise CasebookError(
                'The system\'s key store did not remove the key. Unlock it, or delete "casebook" there.'
            ) from error


def _name(variable: str, address: str) -> str:
    return f"{variable} for {address}"
