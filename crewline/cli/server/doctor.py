"""`crewline doctor`."""

import secrets
import time
from collections.abc import Callable
from contextlib import closing

import typer

from crewline.cli.accounts.login import describe
from crewline.cli.connection import CommandClient
from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson, Organization
from crewline.cli.output import show, table
from crewline.client.drafts import Draft
from crewline.client.requests import Json
from crewline.client.transports import JSON_HEADERS
from crewline.client.types import Channel
from crewline.core.errors import Code, Refusal, wrong_state

WAKE_SECONDS = 10
HEAD_START_SECONDS = 0.2  # for the wait to reach the server before the post does


def doctor(organization: Organization = None, as_json: AsJson = False) -> None:
    """Check the credential, MCP, websockets, and that a post wakes a waiting agent.

    The waiting agent is made under you for this, and then retired.
    """
    client = as_account()
    checks: dict[str, Callable[[], str]] = {
        "credential": lambda: describe(client.accounts.me(), client.url),
        "mcp": lambda: _check_mcp(client),
        "websocket": lambda: _check_websocket(client),
        "wake": lambda: _check_waking(client, organization),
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


def _check_mcp(client: CommandClient) -> str:
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = JSON_HEADERS | {"Accept": "application/json, text/event-stream"}
    status, content = client.http.fetch("/mcp", request, headers=headers)
    if status != 200 or b'"wait_for_answer"' not in content:
        raise wrong_state(f"{client.url}/mcp answered {status}. Does a proxy pass it on?")
    return f"{client.url}/mcp lists its tools"


def _check_websocket(client: CommandClient) -> str:
    with closing(client.events()) as stream:
        next(stream, None)
    return "a subscription opened"


def _check_waking(client: CommandClient, organization: str | None) -> str:
    handle = f"doctor-{secrets.token_hex(4)}"
    within = client.accounts.organization_id(organization)
    made = client.accounts.create_agent(handle, organization_id=within)
    try:
        probe = CommandClient(client.url, made["apiKey"]["secret"])
        draft = Draft(_shared_channel(client, probe, handle))
        draft.text = f"@{handle} wake up"
        seconds = _time_to_wake(client, probe, draft)
    finally:
        client.accounts.retire_agent(handle)
    return f"a post woke a waiting agent in {seconds * 1000:.0f} ms"


def _shared_channel(client: CommandClient, probe: CommandClient, handle: str) -> Channel:
    """For a user, the probe's home, which is archived with it. An agent reuses its #doctor."""
    me = client.accounts.me()["account"]
    if me["kind"] == "USER":
        return probe.channels.find()
    name = f"@{me['handle']}/#doctor"
    try:
        channel = client.channels.find(name)
    except Refusal as refusal:
        if refusal.code is not Code.NOT_FOUND:
            raise
        channel = client.channels.create(name)
    client.channels.change_members(channel, add=[handle])
    return channel


def _time_to_wake(client: CommandClient, probe: CommandClient, draft: Draft) -> float:
    from concurrent.futures import ThreadPoolExecutor

    waiter = ThreadPoolExecutor(1)
    woken = waiter.submit(probe.inbox.wait, WAKE_SECONDS, limit=1)
    waiter.shutdown(wait=False)
    time.sleep(HEAD_START_SECONDS)
    started = time.monotonic()
    sent = client.messages.post(draft)
    told_of = [item["message"]["id"] for item in woken.result() if item["message"]]
    seconds = time.monotonic() - started
    # Time it: a wait that was never woken also returns the item, when its time is up.
    if seconds > WAKE_SECONDS - 1 or told_of != [sent.id]:
        raise wrong_state("The post was stored, but did not wake the agent. See the server's log.")
    return seconds
