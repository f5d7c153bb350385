"""`crewline listen`: wakes an idle agent by running a command for each batch of its inbox."""

import hashlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Annotated

import typer

from crewline.cli.access import as_account
from crewline.cli.connection import Connection
from crewline.cli.options import AsJson, duration
from crewline.cli.output import note, to_json
from crewline.cli.retrying import LONGEST_POLL_SECONDS, pauses, persist
from crewline.client import reading
from crewline.client.api import Json
from crewline.core.errors import invalid, wrong_state
from crewline.server.data_folder import try_lock

LONGEST_BACKOFF_SECONDS = 300
GRACE_SECONDS = 5
TIMED_OUT = 124  # as timeout(1) reports it


def listen(
    command: Annotated[
        str, typer.Option("--exec", metavar="COMMAND", help="Run by /bin/sh for each batch.")
    ],
    batch: Annotated[int, typer.Option(min=1, max=200, help="The most items in a batch.")] = 20,
    timeout: Annotated[float | None, duration("Stop a run that takes longer.")] = None,
    once: Annotated[bool, typer.Option("--once", help="Exit once a batch is handled.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a command whenever your inbox has items.

    The command reads {"items": [...]} on standard input. They are acknowledged when it exits
    with 0; otherwise it is run again, ever more slowly. Progress goes to standard error.

    \b
    crewline listen --exec 'claude -p "Handle these Crewline inbox items."'
    """
    if not command.strip():
        raise invalid("--exec is blank: it would acknowledge every item unread.")
    server = as_account()
    with _journal(server) as journal, _ended_by_signals():
        _acknowledge_recorded(server, journal)
        _report({"event": "listening"}, f"Listening to {server.url}.", as_json)
        backoff = pauses(1, LONGEST_BACKOFF_SECONDS)
        while True:
            look = partial(server.run, reading.inbox, batch, LONGEST_POLL_SECONDS)
            page = persist(look, through_pause=True)
            if not (ids := [item["id"] for item in page["items"]]):
                continue
            if status := _run(command, page, timeout):
                pause = next(backoff)
                text = f"The command failed with {status}. Trying again in {pause} s."
                _report({"event": "failed", "items": ids, "status": status}, text, as_json)
                time.sleep(pause)
                continue
            print(*ids, file=journal, flush=True)
            _acknowledge_recorded(server, journal)
            _report({"event": "handled", "items": ids}, f"Handled {' '.join(ids)}.", as_json)
            if once:
                return
            backoff = pauses(1, LONGEST_BACKOFF_SECONDS)


@contextmanager
def _journal(server: Connection) -> Iterator[IO[str]]:
    """Holds the items that are handled but not yet acknowledged. Its lock keeps out a twin."""
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    name = hashlib.sha256(str(server.key).encode()).hexdigest()[:16]
    path = home / "crewline" / f"listen-{name}"
    with ExitStack() as stack:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            journal = stack.enter_context(path.open("a+"))
        except OSError as error:
            raise invalid(
                f"Cannot write {path}: {error.strerror}. Set XDG_STATE_HOME to a writable folder."
            ) from None
        if not try_lock(journal):
            raise wrong_state(
                "Another `crewline listen` has this key, and both would handle every item."
            )
        yield journal


def _acknowledge_recorded(server: Connection, journal: IO[str]) -> None:
    journal.seek(0)
    if ids := journal.read().split():
        persist(lambda: server.run(reading.acknowledge, ids), through_pause=True)
        journal.truncate(0)


def _run(command: str, page: Json, timeout: float | None) -> int:
    # A file, unlike a pipe, never blocks on a command that does not read it.
    with tempfile.TemporaryFile() as items:
        items.write(f"{to_json(page)}\n".encode())
        items.seek(0)
        process = subprocess.Popen(command, shell=True, stdin=items, start_new_session=True)
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired:
        return TIMED_OUT
    finally:
        if process.returncode is None:
            _stop(process)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """With all that it started. The shell goes at once, so the whole group is waited for."""
    deadline = time.monotonic() + GRACE_SECONDS
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        while time.monotonic() < deadline:
            process.poll()
            os.killpg(process.pid, 0)
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def _ended_by_signals() -> Iterator[None]:
    """Any that would end this process first stops the command. nohup's choice is kept."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def _report(event: Json, text: str, as_json: bool) -> None:
    note(to_json(event) if as_json else f"crewline: {text}")
