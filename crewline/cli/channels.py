"""`crewline channel`."""

from typing import Annotated

import typer

from crewline.cli.access import as_account
from crewline.cli.agent_shells import require_person
from crewline.cli.options import AsJson, Organization, command_group, constant, organization_id
from crewline.cli.output import report, show, table
from crewline.client import channels
from crewline.client.accounts import mentions
from crewline.core.errors import invalid
from crewline.core.kinds import ChannelAccess

app = command_group("List, make and join channels, and change who is in them.")

Channel = Annotated[
    str, typer.Argument(metavar="CHANNEL", help="Such as ops, '#ops', eng/infra/ops or @ana.")
]
Handles = Annotated[list[str], typer.Argument(metavar="HANDLE...", help="Users or agents.")]
Undo = Annotated[bool, typer.Option("--undo", help="Do the opposite.")]


@app.command("list")
def list_channels(
    archived: Annotated[bool, typer.Option("--archived", help="Also archived ones.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the channels that you see."""
    found = as_account().run(channels.visible, archived)
    rows = [
        [
            one["channel"],
            one["access"],
            " ".join(flag for flag in ("joined", "subscribed", "archived") if flag in one),
            f"{one['held']} held by the loop guard" if "held" in one else "",
        ]
        for one in found
    ]
    show({"channels": found}, as_json, table(rows) or "No channels.")


@app.command()
def create(
    name: Annotated[
        str,
        typer.Argument(metavar="NAME", help="ops; eng/ops in a group; @lead/ops on an agent."),
    ],
    members: Annotated[
        list[str] | None, typer.Argument(metavar="[HANDLE]...", help="Who else is in it.")
    ] = None,
    access: Annotated[
        str | None,
        typer.Option(help="public, listed or private. Default: private, or in a group listed."),
    ] = None,
    tree: Annotated[
        bool, typer.Option("--tree", help="Its members are its agent and all under that.")
    ] = False,
    organization: Organization = None,
    as_json: AsJson = False,
) -> None:
    """Make a channel, with you in it."""
    server = as_account()
    made = server.run(
        channels.create,
        name,
        None,
        members=members or [],
        access=access and constant(ChannelAccess, access, "--access"),
        membership="TREE" if tree else "EXPLICIT",
        organizationId=organization_id(server, organization),
    )
    show(made, as_json, f"Made {made['channel']}, which is {made['access']}.")


@app.command()
def group(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="eng, or eng/infra inside it. Without one, lists."),
    ] = None,
    shared: Annotated[
        bool, typer.Option("--shared", help="The whole organization sees it.")
    ] = False,
    organization: Organization = None,
    as_json: AsJson = False,
) -> None:
    """Make a folder for channels, or list them."""
    server = as_account()
    if name is None:
        if shared:
            raise invalid("--shared needs the name of the group to make.")
        refs = server.run(channels.group_refs)
        return show({"groups": refs}, as_json, "\n".join(refs) or "No groups.")
    made = server.run(
        channels.create_group,
        name,
        None,
        visibility="SHARED" if shared else None,
        organizationId=organization_id(server, organization),
    )
    return show(made, as_json, f"Made {made['group']}.")


@app.command()
def join(channel: Channel, as_json: AsJson = False) -> None:
    """Join a public channel."""
    joined = as_account().run(channels.join, channel, None)
    report(joined, as_json, f"You are in {joined['channel']}.")


@app.command()
def subscribe(channel: Channel, undo: Undo = False, as_json: AsJson = False) -> None:
    """Have every message of a channel go to your inbox."""
    server = as_account()
    if undo:  # which must not join it
        server.run(channels.find_joined, channel)
    joined = server.run(channels.join, channel, not undo)
    state = "no longer subscribed" if undo else "subscribed"
    report(joined, as_json, f"You are {state} to {joined['channel']}.")


@app.command()
def members(channel: Channel, as_json: AsJson = False) -> None:
    """List who takes part."""
    server = as_account()
    found = server.run(channels.members, server.run(channels.find, channel))
    rows = [
        [f"@{one['handle']}", one["kind"], "overseer" if "overseer" in one else ""] for one in found
    ]
    show({"members": found}, as_json, table(rows))


@app.command()
def add(channel: Channel, handles: Handles, as_json: AsJson = False) -> None:
    """Add members. An agent brings its owner along."""
    _change_members(channel, handles, [], as_json)


@app.command()
def remove(channel: Channel, handles: Handles, as_json: AsJson = False) -> None:
    """Remove members, or yourself. A user takes its agents along."""
    _change_members(channel, [], handles, as_json)


@app.command()
def rename(
    channel: Channel,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")],
    as_json: AsJson = False,
) -> None:
    """Rename a channel."""
    _update(channel, "Renamed it to", as_json, name=name)


@app.command()
def archive(channel: Channel, undo: Undo = False, as_json: AsJson = False) -> None:
    """Close a channel to posts. It can still be read and searched."""
    _update(channel, "Brought back" if undo else "Archived", as_json, archived=not undo)


@app.command()
def release(channel: Channel, as_json: AsJson = False) -> None:
    """Let through what the loop guard holds in a channel."""
    server = as_account()
    require_person(server, "release what the loop guard holds")
    document = "mutation($id: ID!) { releaseHeld(channelId: $id) }"
    count = server.call(document, id=server.run(channels.find, channel)["id"])["releaseHeld"]
    show({"released": count}, as_json, f"Released {count}." if count else "Nothing is held there.")


def _change_members(name: str, added: list[str], removed: list[str], as_json: bool) -> None:
    server = as_account()
    channel = server.run(channels.find, name)
    result = server.run(channels.change_members, channel, added, removed)
    lines = [
        f"{verb} {mentions(result[verb.lower()])} {preposition} {result['channel']}."
        for verb, preposition in (("Added", "to"), ("Removed", "from"))
        if result[verb.lower()]
    ]
    report(result, as_json, " ".join(lines) or "Nobody came or went.")


def _update(channel: str, done: str, as_json: bool, **changes: object) -> None:
    server = as_account()
    document = f"""mutation($id: ID!, $name: String, $archived: Boolean) {{
      updateChannel(id: $id, name: $name, archived: $archived) {{ {channels.PLACE} archived }}
    }}"""
    found = server.run(channels.find, channel)
    changed = server.call(document, id=found["id"], **changes)["updateChannel"]
    label = channels.label(changed)
    result = {"channel": label, "archived": changed["archived"]}
    if all(changed[field] == found[field] for field in changes):
        text = f"{label} was already so. Nothing changed."
        return show(result | {"note": text}, as_json, text)
    return show(result, as_json, f"{done} {label}.")
