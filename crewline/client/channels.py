"""Channels by the names that people and agents call them."""

import re
from collections import Counter

from crewline.client import accounts
from crewline.client.api import MORE, Api, Json, every_node
from crewline.core.errors import Code, Refusal, invalid, not_found
from crewline.core.names import fold, handle_key, handle_keys

PLACE = "name kind group { ref } anchor { handle }"
_CHANNEL = f"id {PLACE} access archived joined subscribed"

_NAMED = f"""
query($name: String!, $after: String) {{
  page: channels(name: $name, includeArchived: true, first: 200, after: $after) {{
    nodes {{ {_CHANNEL} }} {MORE}
  }}
}}"""
_VISIBLE = f"""
query($archived: Boolean!, $after: String) {{
  page: channels(includeArchived: $archived, first: 200, after: $after) {{
    nodes {{ {_CHANNEL} heldCount }} {MORE}
  }}
}}"""
_MEMBERS = f"""
query($id: ID!, $after: String) {{
  parent: channel(id: $id) {{
    page: members(first: 200, after: $after) {{
      nodes {{ account {{ handle kind }} overseer }} {MORE}
    }}
  }}
}}"""
_CHANGE_MEMBERS = """
mutation($id: ID!, $add: [String!]!, $remove: [String!]!) {
  updateChannelMembers(channelId: $id, add: $add, remove: $remove) { id }
}"""
_JOIN = "mutation($id: ID!) { joinChannel(channelId: $id) { id } }"
_SUBSCRIBE = """
mutation($id: ID!, $on: Boolean!) { setSubscribed(channelId: $id, subscribed: $on) { id } }"""


def label(channel: Json) -> str:
    """How a channel is shown, which is also a way to name it."""
    if channel["group"] or (channel["anchor"] and channel["kind"] != "HOME"):
        return _full_name(channel)
    return f"#{channel['name']}"


def direct_handles(name: str) -> list[str]:
    """The accounts in `@ana` or `@ana @bo`. Empty for any other name."""
    name = name.strip()
    is_direct = name.startswith("@") and "/" not in name
    return handles_in(name) if is_direct else []


def handles_in(*texts: str) -> list[str]:
    return handle_keys(" ".join(texts).replace(",", " ").split())


async def find(api: Api, name: str | None) -> Json:
    """The channel that a name means. Without one, an agent's home channel."""
    name = (name or "").strip()
    if not name:
        viewer = (await api(f"{{ viewer {{ homeChannel {{ {_CHANNEL} }} }} }}"))["viewer"]
        if viewer["homeChannel"] is None:
            raise invalid("Name a channel, such as #ops, eng/infra/#ops or @ana.")
        return dict(viewer["homeChannel"])
    matches = await _matches(api, name)
    matches = [one for one in matches if not one["archived"]] or matches
    if not matches:
        raise not_found(f"The channel {name}")
    if len(matches) > 1:
        ways = ", ".join(_ways_to_say(matches))
        raise invalid(f"{name} names more than one channel. Use one of: {ways}")
    return matches[0]


async def find_joined(api: Api, name: str | None) -> Json:
    """The API shows an outsider an empty page, which would pass for a quiet channel."""
    channel = await find(api, name)
    if not channel["joined"]:
        way_in = "Join it" if channel["access"] == "PUBLIC" else "Ask a member to add you"
        said = f"You are not in {label(channel)}. {way_in} first."
        if channel["kind"] == "HOME":
            said = f"{label(channel)} is another agent's home. Write to @{channel['name']} instead."
        raise Refusal(Code.NOT_FOUND, said)
    return channel


async def find_or_open(api: Api, name: str | None) -> Json:
    """For writing: a direct channel is made on first use."""
    if handles := direct_handles(name or ""):
        document = f"""mutation($to: [String!]!) {{
          openDirectChannel(handles: $to) {{ {_CHANNEL} }}
        }}"""
        return dict((await api(document, to=handles))["openDirectChannel"])
    return await find_joined(api, name)


async def visible(api: Api, archived: bool = False) -> list[Json]:
    found = await every_node(api, _VISIBLE, archived=archived)
    namesakes: dict[str, list[Json]] = {}
    for channel in found:
        namesakes.setdefault(fold(channel["name"]), []).append(channel)
    return [
        {
            "channel": name if len(group) > 1 else label(channel),
            "access": channel["access"].lower(),
            **{flag: True for flag in ("joined", "subscribed", "archived") if channel[flag]},
            **({"held": channel["heldCount"]} if channel["heldCount"] else {}),
        }
        for group in namesakes.values()
        for channel, name in zip(group, _ways_to_say(group), strict=True)
    ]


async def members(api: Api, channel: Json) -> list[Json]:
    return [
        {"handle": one["account"]["handle"], "kind": one["account"]["kind"].lower()}
        | ({"overseer": True} if one["overseer"] else {})
        for one in await every_node(api, _MEMBERS, id=channel["id"])
    ]


async def change_members(api: Api, channel: Json, add: list[str], remove: list[str]) -> Json:
    """Who really came and went, which includes owners and agents who follow."""
    before = await members(api, channel)
    await api(_CHANGE_MEMBERS, id=channel["id"], add=add, remove=remove)
    after = await members(api, channel)
    was, now = ({handle_key(one["handle"]): one for one in side} for side in (before, after))
    if not after:  # the caller has left, and sees no more
        now = {key: one for key, one in was.items() if key not in handle_keys(remove)}
    notes = [
        f"@{key} was already in it." for key in handle_keys(add) if was.get(key) == now.get(key)
    ]
    for key in handle_keys(remove):
        if key in now:
            notes.append(f"@{key} stays as an overseer until their agents here are removed.")
        elif key not in was:
            notes.append(f"@{key} was not in it.")
    return {
        "channel": label(channel),
        "added": [
            one["handle"]
            for key, one in now.items()
            if key not in was or (key in handle_keys(add) and one != was[key])
        ],
        "removed": [one["handle"] for key, one in was.items() if key not in now],
    } | ({"note": " ".join(notes)} if notes else {})


async def join(api: Api, name: str | None, subscribed: bool | None) -> Json:
    """Also sets the subscription in a channel where the caller already takes part."""
    channel = await find(api, name)
    result: Json = {"channel": label(channel), "joined": True}
    if not channel["joined"]:
        await api(_JOIN, id=channel["id"])
    elif subscribed in (None, channel["subscribed"]):
        result["note"] = "That was already so. Nothing changed."
    if subscribed is None:
        return result
    await api(_SUBSCRIBE, id=channel["id"], on=subscribed)
    return result | {"subscribed": subscribed}


async def create(api: Api, /, name: str, group: str | None, **fields: object) -> Json:
    """`name` may hold its place, as in eng/infra/#ops. `fields` are of CreateChannelInput."""
    place, name = _place_and_name(name.strip())
    if place and direct_handles(place):
        fields["anchor"], place = place, None
    if place and group:
        raise invalid("Give the group in the name or on its own, not both.")
    fields |= {"name": name, **await _group_field(api, "group", group or place)}
    document = f"""mutation($input: CreateChannelInput!) {{
      createChannel(input: $input) {{ {_CHANNEL} }}
    }}"""
    made = (await api(document, input=fields))["createChannel"]
    return {"channel": label(made), "access": made["access"].lower()}


async def create_group(api: Api, /, name: str, parent: str | None, **fields: object) -> Json:
    """`name` may hold its parent, as in eng/infra. `fields` are of CreateChannelGroupInput."""
    if not parent:
        parent, _, name = name.strip().rpartition("/")
    fields |= {"name": name, **await _group_field(api, "parent", parent)}
    document = """mutation($input: CreateChannelGroupInput!) {
      createChannelGroup(input: $input) { ref visibility }
    }"""
    made = (await api(document, input=fields))["createChannelGroup"]
    return {"group": made["ref"], "visibility": made["visibility"].lower()}


async def group_refs(api: Api) -> list[str]:
    return [group["ref"] for group in (await api("{ channelGroups { ref } }"))["channelGroups"]]


async def _matches(api: Api, name: str) -> list[Json]:
    if by_id := re.fullmatch(r"(?i)id:\s*(\d+)( \(.*\))?", name):
        found = await api(f"query($id: ID!) {{ channel(id: $id) {{ {_CHANNEL} }} }}", id=by_id[1])
        return [found["channel"]] if found["channel"] else []
    if handles := direct_handles(name):
        return await _direct_channels(api, handles)
    place, bare_name = _place_and_name(name)
    named = await every_node(api, _NAMED, name=bare_name)
    if place is None:
        return named
    if place and not direct_handles(place):
        place = (await _group(api, place))["ref"]
    return [one for one in named if fold(_place(one)) == fold(place)]


async def _direct_channels(api: Api, handles: list[str]) -> list[Json]:
    """Its name is only a label, which `a-b` with `c` shares with `a` with `b-c`."""
    me = (await accounts.identity(api))["handle"]
    wanted = sorted(handle_keys([me, *handles]))
    found = []
    for channel in await every_node(api, _NAMED, name="-".join(["dm", *wanted])):
        if channel["kind"] == "DIRECT":
            inside = [one["handle"] for one in await members(api, channel) if "overseer" not in one]
            found += [channel] if sorted(handle_keys(inside)) == wanted else []
    return found


def _place_and_name(text: str) -> tuple[str | None, str]:
    """The place is None where none is named, and "" for the top level. The `#` is optional."""
    if text.startswith("#") or "/" not in text:
        return None, text.removeprefix("#")
    place, _, name = text.partition("/#") if "/#" in text else text.rpartition("/")
    return place.strip(), name


def _place(channel: Json) -> str:
    if channel["group"]:
        return str(channel["group"]["ref"])
    return f"@{channel['anchor']['handle']}" if channel["anchor"] else ""


def _full_name(channel: Json) -> str:
    return f"{_place(channel)}/#{channel['name']}"


def _ways_to_say(namesakes: list[Json]) -> list[str]:
    """For each, a name that means it alone. Private channels may share both name and place."""
    uses = Counter(fold(_full_name(one)) for one in namesakes)
    return [
        _full_name(one)
        if uses[fold(_full_name(one))] == 1
        else f"id:{one['id']} ({one['access'].lower()} {_full_name(one)})"
        for one in namesakes
    ]


async def _group(api: Api, ref: str) -> Json:
    found = await api("query($ref: String!) { channelGroup(ref: $ref) { id ref } }", ref=ref)
    if found["channelGroup"] is None:
        raise not_found(f"The group {ref}")
    return dict(found["channelGroup"])


async def _group_field(api: Api, field: str, ref: str | None) -> Json:
    """The API takes a group's ref from agents, and its id from users."""
    if not ref:
        return {}
    if (await accounts.identity(api))["kind"] == "agent":
        return {f"{field}Ref": ref}
    return {f"{field}Id": (await _group(api, ref))["id"]}
