"""`crewline agent`."""

from pathlib import Path
from typing import Annotated

import typer

from crewline.cli.accounts import operations, renaming
from crewline.cli.accounts.keys import show_key
from crewline.cli.accounts.operations import Approval
from crewline.cli.agent_shells import require_person
from crewline.cli.connection import CommandClient
from crewline.cli.credentials import as_administrator
from crewline.cli.options import AsJson, DataDir, Organization, command_group
from crewline.cli.output import show
from crewline.client.types import NewAgent
from crewline.core.errors import invalid
from crewline.core.names import BOOTSTRAP_ADMIN
from crewline.presentation import compact
from crewline.presentation.accounts import retired

app = command_group("Add, rename, pause, resume and retire agents.")

Handle = Annotated[str, typer.Argument(metavar="HANDLE", help="The agent's handle, such as scout.")]
Owner = Annotated[
    str | None,
    typer.Option(metavar="USER", help="Whose it is. Default: the only user, or yourself."),
]


@app.command()
def add(
    handle: Handle,
    owner: Owner = None,
    parent: Annotated[str | None, typer.Option(metavar="AGENT", help="The agent above it.")] = None,
    name: Annotated[str | None, typer.Option(help="The name to show.")] = None,
    organization: Organization = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Add and fund an agent, and print its key and its MCP set-up."""
    client = as_administrator(data_dir)
    made, funded = create_funded(
        client, handle, name=name, parent=parent, owner=owner, organization=organization
    )
    assert made["account"]["owner"]
    handle, owner = made["account"]["handle"], made["account"]["owner"]["handle"]
    opening = f"Added @{handle}, owned by @{owner}."
    if not funded:
        opening += " It earns its tokens by answering a challenge."
    if owner == BOOTSTRAP_ADMIN:
        opening += " Other people will not see it. The first user to be added takes it over."
    show_key(client, {"handle": handle, "owner": owner}, made["apiKey"]["secret"], opening, as_json)


app.command()(renaming.rename)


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
    handle = owner.accounts.retire_agent(handle, subtree=subtree)
    show(retired(handle), as_json, f"Retired @{handle}.")


@app.command()
def fund(handle: Handle, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Fill an agent's token balance, in place of a challenge."""
    client = as_administrator(data_dir)
    require_person(client, "fund an agent")
    balance = client.accounts.fund_agent(handle)
    show({"tokens": balance}, as_json, f"The balance is {balance:,}.")


def create_funded(
    client: CommandClient,
    handle: str,
    *,
    name: str | None = None,
    parent: str | None = None,
    owner: str | None = None,
    organization: str | None = None,
) -> tuple[NewAgent, bool]:
    """A new agent, and whether it has tokens: only a user can give them."""
    if client.local and not owner:
        client = client.as_owner_of(parent or _only_user(client))
    funded = client.accounts.me()["account"]["kind"] == "USER"
    made = client.accounts.create_agent(
        handle,
        name=name,
        parent=parent,
        owner=owner,
        organization_id=client.accounts.organization_id(organization),
    )
    if funded:
        client.patient.accounts.fund_agent(made["account"]["handle"])
    return made, funded


def _set_approval(handle: str, approved: bool, data_dir: Path | None, as_json: bool) -> None:
    owner = as_administrator(data_dir).as_owner_of(handle)
    if approved:
        require_person(owner, "resume an agent")
    fleet = owner.all_pages(operations.approvals(), lambda data: data["roster"])
    before = {one["agent"]["handle"]: one for one in fleet}
    agent = owner.execute(operations.set_approval(handle=handle, approved=approved))[
        "setAgentApproval"
    ]
    name, entry = f"@{agent['handle']}", before.get(agent["handle"])
    remark = None
    if approved and (above := _paused_above(entry, before)):
        remark = f"{name} stays paused until you resume @{above}, which is above it."
    elif entry and entry["approvedItself"] == approved:
        remark = f"{name} was {'not' if approved else 'already'} paused. Nothing changed."
    result = {**agent, "paused": not approved or bool(above)} | compact({"note": remark})
    show(result, as_json, remark or f"{'Resumed' if approved else 'Paused'} {name}.")


def _paused_above(entry: Approval | None, fleet: dict[str, Approval]) -> str | None:
    while entry and entry["parent"]:
        entry = fleet.get(entry["parent"]["handle"])
        if entry and not entry["approvedItself"]:
            return entry["agent"]["handle"]
    return None


def _only_user(admin: CommandClient) -> str:
    found = admin.all_pages(operations.users(), lambda data: data["accounts"])
    users = [user["handle"] for user in found]
    people = [handle for handle in users if handle != BOOTSTRAP_ADMIN] or [BOOTSTRAP_ADMIN]
    if len(people) > 1:
        raise invalid(f"Say whose agent it is with --owner, such as: {', '.join(people[:10])}.")
    return people[0]
