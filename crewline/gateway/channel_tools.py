"""Tools for channels and their groups."""

from typing import Annotated, Literal

from crewline.client.channel_names import label
from crewline.client.enums import CHANNEL_ACCESS
from crewline.client.requests import Json
from crewline.core.errors import invalid
from crewline.gateway.declare import AnyCase, Call, Strings, Tool, about
from crewline.presentation import catch_up, compact
from crewline.presentation import channels as shown


async def channels(
    call: Call,
    action: Annotated[Literal["list", "join", "members"], AnyCase] = "list",
    channel: str | None = None,
    subscribe: Annotated[bool | None, about("join: every message goes to your inbox.")] = None,
    add: Annotated[Strings | None, about("members: handles.")] = None,
    remove: Strings | None = None,
) -> Json:
    """List channels and groups, join a channel, or see and change its members."""
    if (subscribe and action != "join") or ((add or remove) and action != "members"):
        raise invalid("subscribe goes with the action join; add and remove go with members.")
    api = call.client.channels
    if action == "list":
        listed = shown.listing(await api.visible())
        groups = [group["ref"] for group in await api.groups()]
        me = (await call.client.accounts.me())["account"]["handle"]
        own = catch_up.workload(await call.client.fleet.workload(me))
        return {"channels": listed, "groups": groups} | own
    if action == "join":
        return shown.joined(await api.join(channel, subscribed=subscribe), subscribe)
    found = await api.find(channel)
    result: Json = {"channel": label(found)}
    if add or remove:
        changes = await api.change_members(found, add=add or [], remove=remove or [])
        result = compact(shown.member_changes(found, changes))
    return result | {"members": shown.members(await api.members(found))}


async def create_channel(
    call: Call,
    name: str,
    group: Annotated[str | None, about("Such as eng/infra.")] = None,
    members: Annotated[Strings | None, about("Agents' handles.")] = None,
    access: Annotated[Literal["public", "listed", "private"] | None, AnyCase] = None,
    anchor: Annotated[str | None, about("Attach it to this agent, in place of a group.")] = None,
    tree: Annotated[bool, about("Its members are the anchor and all agents under it.")] = False,
) -> Json:
    """Make a channel, with you and your owner in it."""
    made = await call.client.channels.create(
        name,
        group=group,
        members=members or [],
        access=CHANNEL_ACCESS.parse(access),
        anchor=anchor,
        tree=tree,
    )
    return shown.created(made)


async def create_channel_group(
    call: Call,
    name: str,
    group: Annotated[str | None, about("The one to put it in.")] = None,
    shared: Annotated[bool, about("The whole organization sees it.")] = False,
) -> Json:
    """Make a folder for channels."""
    return shown.group(await call.client.channels.create_group(name, parent=group, shared=shared))


TOOLS = [Tool(channels, destructive=True), Tool(create_channel), Tool(create_channel_group)]
