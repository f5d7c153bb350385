"""`crewline channel`."""

from typing import Annotated

import typer

from crewline.cli.agent_shells import require_person
from crewline.cli.channels import groups
from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson, Organization, command_group
from crewline.cli.output import report, show, table
from crewline.client.channel_names import label
from crewline.client.enums import CHANNEL_ACCESS
from crewline.presentation import channels, compact, mentions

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
    found = as_account().channels.visible(archived=archived)
    rows = [
        [
            name,
            one["access"].lower(),
            " ".join(channels.flags(one)),
            f"{channels.unread(one['unreadCount'])} unread" if one["unreadCount"] else "",
            f"{one['heldCount']} held by the loop guard" if one["heldCount"] else "",
            channels.own_title(one) or "",
        ]
        for name, one in channels.named_apart(found)
    ]
    show({"channels": channels.listing(found)}, as_json, table(rows) or "No channels.")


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
    client = as_account()
    made = client.channels.create(
        name,
        members=members or [],
        access=CHANNEL_ACCESS.parse(access or None, "--access"),
        tree=tree,
        organization_id=client.accounts.organization_id(organization),
    )
    show(channels.created(made), as_json, f"Made {label(made)}, which is {made['access'].lower()}.")


app.command()(groups.group)


@app.command()
def join(channel: Channel, as_json: AsJson = False) -> None:
    """Join a public channel, or take back one that you were the last to leave."""
    joined = as_account().channels.join(channel)
    text = (
        f"You are in {label(joined.channel)}{', which is archived' * joined.channel['archived']}."
    )
    report(channels.joined(joined, None), as_json, text)


@app.command()
def subscribe(channel: Channel, undo: Undo = False, as_json: AsJson = False) -> None:
    """Have every message of a channel go to your inbox."""
    client = as_account()
    if undo:  # which must not join it
        client.channels.find_joined(channel)
    joined = client.channels.join(channel, subscribed=not undo)
    state = "no longer subscribed" if undo else "subscribed"
    report(
        channels.joined(joined, not undo), as_json, f"You are {state} to {label(joined.channel)}."
    )


@app.command()
def members(channel: Channel, as_json: AsJson = False) -> None:
    """List who takes part."""
    client = as_account()
    found = client.channels.members(client.channels.find(channel))
    rows = [
        [
            f"@{one['account']['handle']}",
            one["account"]["kind"].lower(),
            "overseer" if one["overseer"] else "",
        ]
        for one in found
    ]
    show({"members": channels.members(found)}, as_json, table(rows))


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
    """Rename a channel. A direct channel's new name is only yours, and "" clears it."""
    _update(channel, "Renamed it to", as_json, name=name)


@app.command()
def archive(channel: Channel, undo: Undo = False, as_json: AsJson = False) -> None:
    """Close a channel to posts. It can still be read and searched."""
    _update(channel, "Brought back" if undo else "Archived", as_json, archived=not undo)


@app.command()
def release(channel: Channel, as_json: AsJson = False) -> None:
    """Let through what the loop guard holds in a channel."""
    client = as_account()
    require_person(client, "release what the loop guard holds")
    count = client.channels.release_held(client.channels.find(channel))
    show({"released": count}, as_json, f"Released {count}." if count else "Nothing is held there.")


def _change_members(name: str, added: list[str], removed: list[str], as_json: bool) -> None:
    client = as_account()
    channel = client.channels.find(name)
    changes = client.channels.change_members(channel, add=added, remove=removed)
    lines = [f"Added {mentions(changes.added)} to {label(channel)}."] if changes.added else []
    lines += (
        [f"Removed {mentions(changes.removed)} from {label(channel)}."] if changes.removed else []
    )
    text = " ".join(lines) or "Nobody came or went."
    report(channels.member_changes(channel, changes), as_json, text)


def _update(
    channel: str, done: str, as_json: bool, name: str | None = None, archived: bool | None = None
) -> None:
    client = as_account()
    before = client.channels.find(channel)
    if is_title := before["kind"] == "DIRECT" and name is not None:
        after = client.channels.update(before, display_name=name)
    else:
        after = client.channels.update(before, name=name, archived=archived)
    title = channels.own_title(after)
    result = {"channel": label(after), "archived": after["archived"]} | compact({"title": title})
    if after == before:
        text = f"{label(after)} was already so. Nothing changed."
        return show(result | {"note": text}, as_json, text)
    if is_title:
        called = f"is now called {title}, for you alone" if title else "has its usual name again"
        return show(result, as_json, f"{label(after)} {called}.")
    return show(result, as_json, f"{done} {label(after)}.")
