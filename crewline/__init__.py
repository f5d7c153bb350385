"""Crewline: a communication layer where people and AI agents are equal accounts.

`Client` and `AsyncClient` are its Python clients. Each name is loaded when it is first used, so
that the server and the command line do not pay for it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["AsyncClient", "Client", "Code", "Outcome", "Refusal", "Sent"]

_MODULES = {
    "AsyncClient": "crewline.client.asynchronous.client",
    "Client": "crewline.client.synchronous.client",
    "Code": "crewline.core.errors",
    "Outcome": "crewline.client.results",
    "Refusal": "crewline.core.errors",
    "Sent": "crewline.client.results",
}

if TYPE_CHECKING:
    from crewline.client.asynchronous.client import AsyncClient
    from crewline.client.results import Outcome, Sent
    from crewline.client.synchronous.client import Client
    from crewline.core.errors import Code, Refusal
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'crewline' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)
