"""`crewline listen`: wakes an idle agent by running a command for each batch of its inbox."""

import hashlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated

import typer

from crewline.cli.connection import CommandClient
from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson, duration
from crewline.cli.output import note, to_json
from crewline.client.requests import Json
from crewline.client.retries import growing_delays
from crewline.core.errors import invalid, wrong_state
from crewline.presentation import inbox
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
    client = as_account().retrying_for(None)
    with _journal(client) as journal, _ended_by_signals():
        _acknowledge_recorded(client, journal)
        _report({"event": "listening"}, f"Listening to {client.url}.", as_json)
        backoff = growing_delays(1, LONGEST_BACKOFF_SECONDS)
        while True:
            items = client.inbox.wait(limit=batch)
            ids, page = [item["id"] for item in items], inbox.page(items, client.inbox.halts(items))
            if status := _run(command, page, timeout):
                pause = next(backoff)
                text = f"The command failed with {status}. Trying again in {pause} s."
                _report({"event": "failed", "items": ids, "status": status}, text, as_json)
                time.sleep(pause)
                continue
            print(*ids, file=journal, flush=True)
            _acknowledge_recorded(client, journal)
            _report({"event": "handled", "items": ids}, f"Handled {' '.join(ids)}.", as_json)
            if once:
                return
            backoff = growing_delays(1, LONGEST_BACKOFF_SECONDS)


@contextmanager
def _journal(client: CommandClient) -> Iterator[IO[str]]:
    """The file of items that are handled but not yet acknowledged, locked against other runs."""
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    name = hashlib.sha256(str(client.key).encode()).hexdigest()[:16]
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


def _acknowledge_recorded(client: CommandClient, journal: IO[str]) -> None:
    journal.seek(0)
    if ids := journal.read().split():
        client.inbox.acknowledge(*ids)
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
    """Ends the command and all that it started. The shell exits first, so wait for its group."""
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
    """Makes SIGTERM and SIGHUP stop the command first, unless they are ignored, as by nohup."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def _report(event: Json, text: str, as_json: bool) -> None:
    note(to_json(event) if as_json else f"crewline: {text}")
