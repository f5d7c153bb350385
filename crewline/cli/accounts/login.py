"""`crewline login`, `logout` and `whoami`."""

import getpass
import os
import socket
import sys
from typing import Annotated

import typer

from crewline.cli import credentials, rendering
from crewline.cli.accounts import operations
from crewline.cli.connection import CommandClient
from crewline.cli.input import decoded, plain
from crewline.cli.options import AsJson
from crewline.cli.output import note, show
from crewline.client.endpoints import clean_key, clean_url
from crewline.client.requests import Json
from crewline.client.types import Viewer
from crewline.core.errors import Code, Refusal, invalid
from crewline.presentation import catch_up
from crewline.presentation.accounts import identity


def login(
    address: Annotated[
        str | None,
        typer.Argument(
            metavar="[LINK|URL]",
            help="A sign-in link, or the server. Default: CREWLINE_URL, else the last server.",
        ),
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="HANDLE", help="Sign in with this user's password.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Sign in, and save the credential for later commands.

    A password or an API key is asked for, or read from standard input.

    \b
    crewline login 'https://crew.example.com/#code=...'
    crewline login https://crew.example.com --user ana
    crewline login https://crew.example.com < key.txt
    """
    url, _, code = (address or "").strip().partition("#code=")
    stranger = CommandClient(clean_url(url, "The server") if url else credentials.usual_url())
    device = f"Command line on {socket.gethostname()[:100]}"
    if code:
        redeemed = stranger.execute(operations.redeem_code(code=code, device=device))
        key = redeemed["redeemSignInCode"]["token"]
    elif user:
        request = operations.sign_in(handle=user, password=_secret("Password"), device=device)
        key = stranger.execute(request)["signIn"]["token"]
    else:
        key = clean_key(_secret("API key"))
    client = CommandClient(stranger.url, key)
    me = client.accounts.me()
    credentials.save_login(client)
    text = f"Signed in to {client.url} as @{me['account']['handle']}."
    show(identity(me) | {"url": client.url}, as_json, text)
    if "CREWLINE_KEY" in os.environ:
        note("crewline: CREWLINE_KEY is set, and wins over this sign-in until you unset it.")


def logout(as_json: AsJson = False) -> None:
    """End the saved sign-in and forget it. A saved API key is forgotten, but not revoked."""
    saved = credentials.saved_login()
    credentials.login_file().unlink(missing_ok=True)
    try:
        if saved and not saved.execute(operations.sign_out())["signOut"]:
            note("crewline: The API key is forgotten, but works until `crewline key revoke`.")
    except Refusal as refusal:
        if refusal.code is not Code.UNAUTHENTICATED:
            note(f"crewline: The sign-in is forgotten, but not ended. {refusal.message}")
    if "CREWLINE_KEY" in os.environ:
        note("crewline: CREWLINE_KEY is set, and commands use it until you unset it.")
    show({"signed_out": bool(saved)}, as_json, "Signed out." if saved else "Nobody is signed in.")


def whoami(as_json: AsJson = False) -> None:
    """Print the account and the server that commands use, with its work and unread counts."""
    client = credentials.as_account()
    me = client.accounts.me()
    own: Json = {}
    if me["approved"]:
        own = catch_up.workload(client.fleet.workload(me["account"]["handle"]))
        own |= catch_up.unread(client.channels.with_unread())
    text = "\n".join([describe(me, client.url), *_own_lines(own)])
    show(identity(me) | {"url": client.url} | own, as_json, text)


def _own_lines(own: Json) -> list[str]:
    lines = {
        "work": [f"{one['id']} [{one['state']}] {one['title']}" for one in own.get("work", ())],
        "leases": [
            f"{one['id']} {one['scope']}: {' '.join(one['paths'])}{' (queued)' * ('queued' in one)}"
            for one in own.get("leases", ())
        ],
        "unread_channels": [f"{name}: {count}" for name, count in own.get("unread", {}).items()],
    }
    return [
        rendering.section(
            f"{name.replace('_', ' ').capitalize()}:",
            [*listed, (more := own.get(f"more_{name}")) and f"and {more:,} more"],
        )
        for name, listed in lines.items()
        if listed
    ]


def describe(me: Viewer, url: str) -> str:
    owner = me["account"]["owner"]
    what = f"an agent of @{owner['handle']}" if owner else "a user"
    return f"@{me['account']['handle']}, {what}{'' if me['approved'] else ', paused'}, on {url}"


def _secret(what: str) -> str:
    """Reads a prompt or one line of a pipe. An argument would show in `ps` and the history."""
    if sys.stdin.isatty():
        return getpass.getpass(f"{what}: ")
    if secret := plain(decoded(sys.stdin.buffer.readline(4096), "Standard input")):
        return secret
    raise invalid(f"{what}: standard input is empty. See `crewline login --help`.")
