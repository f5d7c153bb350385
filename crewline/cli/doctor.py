"""`crewline doctor`."""

import secrets
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import typer

from crewline.cli import events
from crewline.cli.access import as_account
from crewline.cli.connection import Connection
from crewline.cli.login import describe, identity
from crewline.cli.options import AsJson, Organization, organization_id
from crewline.cli.output import show, table
from crewline.client import accounts, channels, posts, reading
from crewline.client.api import Json
from crewline.core.errors import Code, Refusal, wrong_state

WAKE_SECONDS = 10
HEAD_START_SECONDS = 0.2  # for the wait to reach the server before the post does

_CREATE_PROBE = """mutation($input: CreateAgentInput!) {
  createAgent(input: $input) { apiKey { secret } }
}"""


def doctor(organization: Organization = None, as_json: AsJson = False) -> None:
    """Check the credential, MCP, websockets, and that a post wakes a waiting agent.

    The waiting agent is made under you for this, and then retired.
    """
    server = as_account()
    checks: dict[str, Callable[[], str]] = {
        "credential": lambda: describe(identity(server)),
        "mcp": lambda: _check_mcp(server),
        "websocket": lambda: _check_websocket(server),
        "wake": lambda: _check_waking(server, organization),
    }
    results: list[Json] = []
    for name, check in checks.items():
        try:
            results.append({"check": name, "ok": True, "detail": check()})
        except Refusal as refusal:
            results.append({"check": name, "ok": False, "detail": refusal.message})
            if name == "credential":
                break
    is_well = all(one["ok"] for one in results)
    rows = [["ok" if one["ok"] else "FAILED", one["check"], one["detail"]] for one in results]
    show({"ok": is_well, "checks": results}, as_json, table(rows))
    raise typer.Exit(0 if is_well else 1)


def _check_mcp(server: Connection) -> str:
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    status, _, content = server.exchange("/mcp", request, accept="text/event-stream")
    if status != 200 or b'"wait_for_answer"' not in content:
        raise wrong_state(f"{server.url}/mcp answered {status}. Does a proxy pass it on?")
    return f"{server.url}/mcp lists its tools"


def _check_websocket(server: Connection) -> str:
    with closing(events.subscribe(server, "", None)) as stream:
        next(stream, None)
    return "a subscription opened"


def _check_waking(server: Connection, organization: str | None) -> str:
    handle = f"doctor-{secrets.token_hex(4)}"
    fields = {"handle": handle, "organizationId": organization_id(server, organization)}
    key = server.call(_CREATE_PROBE, input=fields)["createAgent"]["apiKey"]["secret"]
    try:
        probe = replace(server, key=key)
        draft = posts.Draft(_meeting_place(server, probe, handle), text=f"@{handle} wake up")
        seconds = _time_to_wake(server, probe, draft)
    finally:
        server.run(accounts.retire, handle, False)
    return f"a post woke a waiting agent in {seconds * 1000:.0f} ms"


def _meeting_place(server: Connection, probe: Connection, handle: str) -> Json:
    """For a user the probe's home, which goes with it. An agent keeps one channel for this."""
    me = identity(server)
    if me["kind"] == "user":
        return probe.run(channels.find, None)
    name = f"@{me['handle']}/#doctor"
    try:
        channel = server.run(channels.find, name)
    except Refusal as refusal:
        if refusal.code is not Code.NOT_FOUND:
            raise
        server.run(channels.create, name, None)
        channel = server.run(channels.find, name)
    server.run(channels.change_members, channel, [handle], [])
    return channel


def _time_to_wake(server: Connection, probe: Connection, draft: posts.Draft) -> float:
    from concurrent.futures import ThreadPoolExecutor

    waiter = ThreadPoolExecutor(1)
    woken = waiter.submit(probe.run, reading.inbox, 1, WAKE_SECONDS)
    waiter.shutdown(wait=False)
    time.sleep(HEAD_START_SECONDS)
    started = time.monotonic()
    sent = server.run(posts.post, draft, secrets.token_hex())
    items = woken.result()["items"]
    seconds = time.monotonic() - started
    # A wait that nothing wakes still finds the item when its time is up.
    if seconds > WAKE_SECONDS - 1 or [item["message"]["id"] for item in items] != [sent["id"]]:
        raise wrong_state("The post was stored, but did not wake the agent. See the server's log.")
    return seconds
