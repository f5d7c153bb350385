"""`crewline login`, `logout` and `whoami`."""

import getpass
import os
import socket
import sys
from dataclasses import replace
from typing import Annotated

import typer

from crewline.cli import access
from crewline.cli.connection import Connection
from crewline.cli.input import decoded, plain
from crewline.cli.options import AsJson
from crewline.cli.output import note, show
from crewline.client import accounts
from crewline.client.api import Json
from crewline.core.errors import Code, Refusal, invalid

_REDEEM = """mutation($code: String!, $device: String!) {
  signIn: redeemSignInCode(code: $code, device: $device) { token }
}"""
_SIGN_IN = """mutation($handle: String!, $password: String!, $device: String!) {
  signIn(handle: $handle, password: $password, device: $device) { token }
}"""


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
    server = Connection(access.clean_url(url, "The server") if url else access.usual_url())
    device = f"Command line on {socket.gethostname()[:100]}"
    if code:
        key = server.call(_REDEEM, code=code, device=device)["signIn"]["token"]
    elif user:
        signed_in = server.call(_SIGN_IN, handle=user, password=_secret("Password"), device=device)
        key = signed_in["signIn"]["token"]
    else:
        key = access.clean_key(_secret("API key"))
    server = replace(server, key=key)
    me = identity(server)
    access.save_login(server)
    show(me, as_json, f"Signed in to {server.url} as @{me['handle']}.")
    if "CREWLINE_KEY" in os.environ:
        note("crewline: CREWLINE_KEY is set, and wins over this sign-in until you unset it.")


def logout(as_json: AsJson = False) -> None:
    """End the saved sign-in and forget it. A saved API key is forgotten, but not revoked."""
    saved = access.saved_login()
    access.login_file().unlink(missing_ok=True)
    try:
        if saved and not saved.call("mutation { signOut }")["signOut"]:
            note("crewline: The API key is forgotten, but works until `crewline key revoke`.")
    except Refusal as refusal:
        if refusal.code is not Code.UNAUTHENTICATED:
            note(f"crewline: The sign-in is forgotten, but not ended. {refusal.message}")
    if "CREWLINE_KEY" in os.environ:
        note("crewline: CREWLINE_KEY is set, and commands use it until you unset it.")
    show({"signed_out": bool(saved)}, as_json, "Signed out." if saved else "Nobody is signed in.")


def whoami(as_json: AsJson = False) -> None:
    """Print the account and the server that commands use."""
    me = identity(access.as_account())
    show(me, as_json, describe(me))


def identity(server: Connection) -> Json:
    return server.run(accounts.identity) | {"url": server.url}


def describe(me: Json) -> str:
    what = f"an agent of @{me['owner']}" if "owner" in me else "a user"
    return f"@{me['handle']}, {what}{', paused' if 'paused' in me else ''}, on {me['url']}"


def _secret(what: str) -> str:
    """Never an argument, which other users and the shell's history can read."""
    if sys.stdin.isatty():
        return getpass.getpass(f"{what}: ")
    if secret := plain(decoded(sys.stdin.buffer.readline(4096), "Standard input")):
        return secret
    raise invalid(f"{what}: standard input is empty. See `crewline login --help`.")
