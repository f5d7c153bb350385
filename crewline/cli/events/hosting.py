"""What `listen` and `run` share as commands."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress

from crewline.cli.credentials import as_account
from crewline.cli.output import note, to_json
from crewline.client.asynchronous.client import AsyncClient
from crewline.client.requests import Json
from crewline.core.errors import Refusal
from crewline.host.loop import Handler, Host, Loop, Policy
from crewline.host.processes import Supervisor
from crewline.host.state import locked_state


def host(handler_for: Callable[[Host], Handler], policy: Policy, as_json: bool) -> None:
    account = as_account()
    url, key = account.url, str(account.key)

    def report(event: Json, text: str) -> None:
        note(to_json(event) if as_json else f"crewline: {text}")

    def report_retry(refusal: Refusal) -> None:
        note(f"crewline: {refusal.message} Trying again.")

    async def serve() -> None:
        _cancel_on_signals()
        with locked_state(key) as state:
            async with (
                AsyncClient(url, key, retry_for=None, on_retry=report_retry) as client,
                Supervisor(state) as supervisor,
            ):
                given = Host(client, url, key, state, supervisor, report)
                await Loop(given, handler_for(given), policy).run()

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(serve())


def _cancel_on_signals() -> None:
    """Makes SIGTERM and SIGHUP end the handler first, unless they are ignored, as by nohup."""
    task = asyncio.current_task()
    assert task
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
