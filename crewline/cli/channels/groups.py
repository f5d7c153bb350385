"""`crewline channel group`."""

from typing import Annotated

import typer

from crewline.cli.agent_shells import require_person
from crewline.cli.connection import CommandClient
from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson, Organization
from crewline.cli.output import show
from crewline.client.types import Group, GroupVisibility
from crewline.core.errors import Code, Refusal, invalid, taken
from crewline.presentation import channels, compact

# What the server's refusals call these options.
_OPTIONS = {
    "the visibility SHARED": "--shared",
    "the visibility OWNER": "--private",
    "With moveContents": "With --move-contents",
}


def group(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="eng, or eng/infra inside it. Without one, lists."),
    ] = None,
    shared: Annotated[
        bool | None,
        typer.Option("--shared/--private", help="Whether the whole organization sees it."),
    ] = None,
    rename: Annotated[str | None, typer.Option(metavar="NAME", help="Rename it.")] = None,
    move: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Move it there. / is the top level.")
    ] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete it.")] = False,
    move_contents: Annotated[
        bool, typer.Option("--move-contents", help="With --delete: what it holds moves up.")
    ] = False,
    organization: Organization = None,
    as_json: AsJson = False,
) -> None:
    """Make, rename, move or delete a folder for channels, or list them."""
    client, changes = as_account(), rename is not None or move is not None
    if delete and (changes or shared is not None):
        raise invalid("--delete cannot go with another change.")
    if move_contents and not delete:
        raise invalid("--move-contents goes with --delete.")
    if name is None:
        if changes or delete or shared is not None:
            raise invalid("--shared, --rename, --move and --delete need the name of the group.")
        refs = [one["ref"] for one in client.channels.groups()]
        return show({"groups": refs}, as_json, "\n".join(refs) or "No groups.")
    within = client.accounts.organization_id(organization)
    if not (changes or delete):
        made = _make(client, name, shared, within)
        return show(channels.group(made), as_json, f"Made {made['ref']}.")
    found = client.channels.find_group(name, within)
    try:
        if delete:
            client.channels.delete_group(found, move_contents=move_contents)
            result = {"group": found["ref"], "deleted": True}
            return show(result, as_json, f"Deleted {found['ref']}.")
        return _change(client, found, rename, move, shared, within, as_json)
    except Refusal as refusal:
        if refusal.code is not Code.FAILED_PRECONDITION:
            raise
        message = refusal.message
        for argument, option in _OPTIONS.items():
            message = message.replace(argument, option)
        raise Refusal(refusal.code, message) from None


def _make(
    client: CommandClient, name: str, shared: bool | None, organization_id: str | None
) -> Group:
    try:
        return client.channels.create_group(
            name, shared=bool(shared), organization_id=organization_id
        )
    except Refusal as refusal:
        if refusal.code is not Code.ALREADY_EXISTS or shared is None:
            raise
        raise taken(f"{refusal.message} To change who sees it, add --move /.") from None


def _change(
    client: CommandClient,
    before: Group,
    name: str | None,
    place: str | None,
    shared: bool | None,
    organization_id: str | None,
    as_json: bool,
) -> None:
    visibility: GroupVisibility | None = None if shared is None else "SHARED" if shared else "OWNER"
    if shared and before["visibility"] != visibility:
        require_person(client, "share a group with the organization")
    to_top = place is not None and place.strip() == "/"
    parent = None if place is None or to_top else client.channels.find_group(place, organization_id)
    after = client.channels.update_group(
        before, name=name, parent=parent, to_top=to_top, visibility=visibility
    )
    who = "the whole organization" if after["visibility"] == "SHARED" else "you and your agents"
    remark = f"{after['ref']} was already so. Nothing changed." if after == before else None
    text = remark or f"It is now {after['ref']}, seen by {who}."
    show(channels.group(after) | compact({"note": remark}), as_json, text)
