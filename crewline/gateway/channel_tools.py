"""Tools for channels and their groups."""

from typing import Annotated, Literal

from crewline.client import channels as named
from crewline.client import shapes
from crewline.client.api import Json
from crewline.core.errors import invalid
from crewline.gateway.declare import AnyCase, Call, Strings, Tool, about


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
    if action == "list":
        return {
            "channels": await named.visible(call.api),
            "groups": await named.group_refs(call.api),
        }
    if action == "join":
        return await named.join(call.api, channel, subscribe)
    found = await named.find(call.api, channel)
    result: Json = {"channel": named.label(found)}
    if add or remove:
        result = shapes.compact(
            await named.change_members(call.api, found, add or [], remove or [])
        )
    return result | {"members": await named.members(call.api, found)}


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
    return await named.create(
        call.api,
        name,
        group,
        members=members or [],
        access=access and access.upper(),
        anchor=anchor,
        membership="TREE" if tree else "EXPLICIT",
    )


async def create_channel_group(
    call: Call,
    name: str,
    parent: Annotated[str | None, about("Such as eng/infra.")] = None,
    shared: Annotated[bool, about("The whole organization sees it.")] = False,
) -> Json:
    """Make a folder for channels."""
    return await named.create_group(call.api, name, parent, visibility="SHARED" if shared else None)


TOOLS = [Tool(channels), Tool(create_channel), Tool(create_channel_group)]
