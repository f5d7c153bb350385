"""`crewline connect` and `disconnect`."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from crewline.cli.accounts import agents, operations
from crewline.cli.connection import CommandClient
from crewline.cli.credentials import as_administrator
from crewline.cli.options import AsJson, DataDir, Organization
from crewline.cli.output import note, show
from crewline.client import operations as client_operations
from crewline.client.types import Account
from crewline.connect import installation
from crewline.connect.programs import TITLES
from crewline.connect.state import Connection
from crewline.core.errors import Code, Refusal, invalid, wrong_state
from crewline.core.names import BOOTSTRAP_ADMIN, clean_handle, handle_key


class Program(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"


WhichProgram = Annotated[Program, typer.Argument(case_sensitive=False, help="The coding agent.")]
NEXT_STEPS = {
    Program.CLAUDE: "Start `claude` here.",
    Program.CODEX: "Start `codex` here, trust the folder and its hooks, and send a first prompt.",
}


def connect(
    program: WhichProgram,
    handle: Annotated[
        str | None,
        typer.Option("--agent", metavar="HANDLE", help="New or yours. Default: FOLDER-PROGRAM."),
    ] = None,
    owner: agents.Owner = None,
    organization: Organization = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Connect the Claude Code or Codex that you run in this folder.

    Its permission prompts and questions also reach you in Crewline, and messages wake it.
    """
    folder, client = Path.cwd(), as_administrator(data_dir)
    connection = installation.connection_for(program, folder)
    before = connection.settings
    me = client.accounts.me()["account"]
    own = me["handle"] if me["kind"] == "AGENT" else None
    handle = clean_handle(handle or own or _handle_now(before) or _usual_handle(folder, program))
    _refuse_if_connected_elsewhere(connection, client.url, handle)
    with _file_errors(), installation.replacing(connection):
        drafts = installation.plan(connection, program, folder, client.url)
        if own and handle_key(own) == handle_key(handle):
            key = {"key": str(client.key), "key_id": ""}
        else:
            key = _saved_key(connection, client.url, handle) or _new_key(
                client, handle, owner, organization, f"{TITLES[program]} on {socket.gethostname()}"
            )
        settings = {"program": program, "folder": str(folder), "url": client.url, "handle": handle}
        installation.install(connection, drafts, settings | key)
    if before and before["key"] != key["key"]:
        _revoke(before, data_dir)

    files = [one.change["file"] for one in drafts]
    text = f"Connected {TITLES[program]} in {folder} as @{handle}. {NEXT_STEPS[program]}"
    show({"handle": handle, "url": client.url, "files": files}, as_json, text)
    for file in installation.seen_by_git(folder, drafts):
        note(f"crewline: git sees {file}. It holds no key, but names paths on this machine.")


def disconnect(program: WhichProgram, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Undo `connect` in this folder, and revoke the key that it made. The agent stays."""
    connection = installation.connection_for(program, Path.cwd())
    if not (settings := connection.settings):
        raise wrong_state(f"{TITLES[program]} is not connected in {Path.cwd()}.")
    handle = _handle_now(settings)
    with _file_errors():
        installation.restore_files(connection)
        for ask in connection.open_asks():
            with suppress(Refusal):
                CommandClient(settings["url"], settings["key"]).asks.cancel(ask.name)
        installation.forget(connection)
    _revoke(settings, data_dir)
    text = f"Disconnected @{handle}. To end it for good: crewline agent retire {handle}"
    show({"handle": handle, "disconnected": True}, as_json, text)


def _usual_handle(folder: Path, program: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "-", folder.name)[:50].strip("-").lower()
    return f"{name}-{program}" if name else program


def _handle_of_key(settings: dict[str, str]) -> str | None:
    """None if the saved key does not work."""
    with suppress(Refusal):
        return CommandClient(settings["url"], settings["key"]).accounts.me()["account"]["handle"]
    return None


def _handle_now(settings: dict[str, str]) -> str:
    """The agent may have been renamed since it was connected. Empty if none is."""
    return (_handle_of_key(settings) or settings["handle"]) if settings else ""


def _refuse_if_connected_elsewhere(connection: Connection, url: str, handle: str) -> None:
    for other in connection.neighbours():
        found = other.settings
        is_rival = other.path != connection.path and Path(found["folder"]).exists()
        if (
            is_rival
            and found["url"] == url
            and handle_key(_handle_now(found)) == handle_key(handle)
        ):
            raise wrong_state(
                f"@{handle} is connected in {found['folder']}, and both would answer its inbox."
                " Name another agent with --agent."
            )


def _saved_key(connection: Connection, url: str, handle: str) -> dict[str, str] | None:
    saved = connection.settings
    if (
        saved
        and saved["url"] == url
        and handle_key(_handle_of_key(saved) or "") == handle_key(handle)
    ):
        return {"key": saved["key"], "key_id": saved["key_id"]}
    return None


def _new_key(
    client: CommandClient, handle: str, owner: str | None, organization: str | None, label: str
) -> dict[str, str]:
    if found := _existing(client, handle):
        if found["kind"] != "AGENT":
            raise invalid(f"@{handle} is a user. Name an agent with --agent.")
        key = client.execute(operations.create_key(handle=handle, label=label[:64]))["createApiKey"]
        return {"key": key["secret"], "key_id": key["id"]}
    made, _ = agents.create_funded(client, handle, owner=owner, organization=organization)
    if (made_for := made["account"]["owner"]) and made_for["handle"] == BOOTSTRAP_ADMIN:
        note("crewline: Its asks wait for you: open the link that `crewline serve` printed.")
    return {"key": made["apiKey"]["secret"], "key_id": made["apiKey"]["id"]}


def _existing(client: CommandClient, handle: str) -> Account | None:
    try:
        return client.as_owner_of(handle).execute(client_operations.account(handle=handle))[
            "account"
        ]
    except Refusal as refusal:
        if refusal.code is Code.UNAVAILABLE:
            raise
        return None  # the local socket has no owner for an unknown handle


def _revoke(settings: dict[str, str], data_dir: Path | None) -> None:
    if not (key_id := settings["key_id"]):  # the key was given, not made
        return
    try:
        client = as_administrator(data_dir)
        if client.url != settings["url"]:
            raise wrong_state(f"It is for {settings['url']}.")
        client.execute(operations.revoke_key(id=key_id))
    except Refusal as refusal:
        if refusal.code is not Code.NOT_FOUND:
            note(
                f"crewline: The key is forgotten, but works until `crewline key revoke {key_id}`."
                f" {refusal.message}"
            )


@contextmanager
def _file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise invalid(f"Cannot change {error.filename}: {error.strerror}.") from None
