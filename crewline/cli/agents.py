"""`crewline agent`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from crewline.cli.access import as_administrator
from crewline.cli.agent_shells import require_person
from crewline.cli.connection import Connection
from crewline.cli.options import AsJson, DataDir, Organization, command_group, organization_id
from crewline.cli.output import show
from crewline.client import accounts
from crewline.client.api import MORE, Json, every_node
from crewline.client.shapes import compact
from crewline.core.errors import invalid
from crewline.core.names import BOOTSTRAP_ADMIN

app = command_group("Add, pause, resume and retire agents.")

SETUP_TEMPLATES = Path(__file__).parents[1] / "web" / "static" / "agent-setup.json"

Handle = Annotated[str, typer.Argument(metavar="HANDLE", help="The agent's handle, such as scout.")]

_CREATE = """
mutation($input: CreateAgentInput!, $handle: String!, $fund: Boolean!) {
  createAgent(input: $input) { account { handle owner { handle } } apiKey { secret } }
  grantTokens(handle: $handle) @include(if: $fund)
}"""
_SET_APPROVAL = """
mutation($handle: String!, $approved: Boolean!) {
  setAgentApproval(handle: $handle, approved: $approved) { handle }
}"""
_APPROVALS = f"""
query($after: String) {{
  page: roster(scope: OWNER, first: 200, after: $after) {{
    nodes {{ agent {{ handle }} parent {{ handle }} approvedItself }} {MORE}
  }}
}}"""
_USERS = f"""
query($after: String) {{
  page: accounts(kind: USER, first: 200, after: $after) {{ nodes {{ handle }} {MORE} }}
}}"""


@app.command()
def add(
    handle: Handle,
    owner: Annotated[
        str | None,
        typer.Option(metavar="USER", help="Whose it is. Default: the only user, or yourself."),
    ] = None,
    parent: Annotated[str | None, typer.Option(metavar="AGENT", help="The agent above it.")] = None,
    name: Annotated[str | None, typer.Option(help="The name to show.")] = None,
    organization: Organization = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Add and fund an agent, and print its key and its MCP set-up."""
    server = as_administrator(data_dir)
    if server.socket_path and not owner:
        server = server.as_owner_of(parent or _only_user(server))
    funded = server.run(accounts.identity)["kind"] == "user"
    fields = {"handle": handle, "displayName": name, "owner": owner, "parent": parent}
    fields["organizationId"] = organization_id(server, organization)
    made = server.call(_CREATE, input=fields, handle=handle, fund=funded)["createAgent"]
    handle, owner = made["account"]["handle"], made["account"]["owner"]["handle"]
    opening = f"Added @{handle}, owned by @{owner}."
    if not funded:
        opening += " It earns its tokens by answering a challenge."
    if owner == BOOTSTRAP_ADMIN:
        opening += " Other people will not see it. For an agent of your own, add yourself first."
    show_key(server, {"handle": handle, "owner": owner}, made["apiKey"]["secret"], opening, as_json)


@app.command()
def pause(handle: Handle, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Stop an agent and all below it from reading and writing. Inboxes keep filling."""
    _set_approval(handle, False, data_dir, as_json)


@app.command()
def resume(handle: Handle, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Let a paused agent go on."""
    _set_approval(handle, True, data_dir, as_json)


@app.command()
def retire(
    handle: Handle,
    subtree: Annotated[
        bool, typer.Option("--subtree", help="Also those below it, which otherwise move up.")
    ] = False,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """End an agent for good: its keys end and its asks are cancelled. What it wrote stays."""
    owner = as_administrator(data_dir).as_owner_of(handle)
    agent = owner.run(accounts.retire, handle, subtree)
    show(agent, as_json, f"Retired @{agent['handle']}.")


@app.command()
def fund(handle: Handle, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Fill an agent's token balance, in place of a challenge."""
    document = "mutation($handle: String!) { grantTokens(handle: $handle) }"
    server = as_administrator(data_dir)
    require_person(server, "fund an agent")
    balance = server.call(document, handle=handle)["grantTokens"]
    show({"tokens": balance}, as_json, f"The balance is {balance:,}.")


def show_key(server: Connection, holder: Json, key: str, opening: str, as_json: bool) -> None:
    values = {"url": server.url, "key": key, "handle": holder["handle"]}
    setups = [
        {"title": one["title"], "text": one["template"].format_map(values)}
        for one in json.loads(SETUP_TEMPLATES.read_text())
    ]
    parts = [f"{opening} The key is shown only now:\n{key}"]
    parts += [f"{setup['title']}:\n{setup['text']}" for setup in setups]
    text = "\n\n".join(part.replace("\n", "\n  ") for part in parts)
    show(holder | values | {"setup": setups}, as_json, text)


def _set_approval(handle: str, approved: bool, data_dir: Path | None, as_json: bool) -> None:
    owner = as_administrator(data_dir).as_owner_of(handle)
    if approved:
        require_person(owner, "resume an agent")
    before = {one["agent"]["handle"]: one for one in owner.run(every_node, _APPROVALS)}
    agent = owner.call(_SET_APPROVAL, handle=handle, approved=approved)["setAgentApproval"]
    name, entry = f"@{agent['handle']}", before.get(agent["handle"])
    remark = None
    if approved and (above := _paused_above(entry, before)):
        remark = f"{name} stays paused until you resume @{above}, which is above it."
    elif entry and entry["approvedItself"] == approved:
        remark = f"{name} was {'not' if approved else 'already'} paused. Nothing changed."
    result = agent | {"paused": not approved or bool(above)} | compact({"note": remark})
    show(result, as_json, remark or f"{'Resumed' if approved else 'Paused'} {name}.")


def _paused_above(entry: Json | None, fleet: dict[str, Json]) -> str | None:
    while entry and entry["parent"]:
        entry = fleet.get(entry["parent"]["handle"])
        if entry and not entry["approvedItself"]:
            return str(entry["agent"]["handle"])
    return None


def _only_user(admin: Connection) -> str:
    users = [user["handle"] for user in admin.run(every_node, _USERS)]
    people = [handle for handle in users if handle != BOOTSTRAP_ADMIN] or [BOOTSTRAP_ADMIN]
    if len(people) > 1:
        raise invalid(f"Say whose agent it is with --owner, such as: {', '.join(people[:10])}.")
    return str(people[0])
