"""Everything that an account can read, asked for by walking a release's own schema."""

import asyncio

from graphql import get_named_type, is_abstract_type, is_leaf_type, is_required_argument

# Not stored: these follow the clock, the settings or the renderer, or repeat another field.
NOT_COMPARED = {
    *("Query.eventCursor", "Query.limits", "RosterEntry.presence", "RosterEntry.lastSeenAt"),
    *("DerivedRef.observedAt", "LinkedRepository.status", "Webhook.status"),
    *("html", "highlights", "edges"),
}
# These hold the objects themselves. Any other field that leads to an id only refers to it.
HOLDERS = {"nodes", "blocks", "organizations"}
SEARCHES = ["deploying", "cafe", '"green build"', "parse config", "日本語", "rollback or friday"]


def selection(schema, of):
    if is_abstract_type(of):
        kinds = schema.get_possible_types(of)
        return "__typename " + " ".join(f"... on {k} {{ {selection(schema, k)} }}" for k in kinds)
    parts = []
    for name, field in of.fields.items():
        inner = get_named_type(field.type)
        if not _is_compared(of, name):
            continue
        if is_leaf_type(inner):
            parts.append(name)
        elif name not in HOLDERS and "id" in getattr(inner, "fields", ()):
            parts.append(f"{name} {{ id }}")
        else:
            parts.append(f"{name} {{ {selection(schema, inner)} }}")
    return " ".join(parts)


def _is_compared(of, name):
    return not {name, f"{of}.{name}"} & NOT_COMPARED


async def read_everything(schema, client):
    """Replies by call."""
    root, replies = schema.query_type, {}

    async def read(field, **arguments):
        chosen = selection(schema, get_named_type(root.fields[field].type))
        # Refusals are replies too: a paused agent must stay paused.
        passed = ", ".join(f"{name}: ${name}" for name in arguments)
        declared = ", ".join(f"${n}: {root.fields[field].args[n].type}" for n in arguments)
        document = f"query({declared}) {{ {field}({passed}) {{ {chosen} }} }}".replace("()", "")
        reply = await client.send(document, **arguments)
        codes = [error["extensions"]["code"] for error in reply.get("errors", ())]
        assert set(codes) <= {"PERMISSION_DENIED"}, reply
        replies[f"{field}{arguments}"] = codes or reply["data"][field]
        return None if codes else reply["data"][field]

    channels = await read("channels", includeArchived=True)
    await asyncio.gather(
        *(
            read(name)
            for name, field in root.fields.items()
            if _is_compared(root, name)
            and name not in ("channels", "events")
            and not any(map(is_required_argument, field.args.values()))
        ),
        read("accounts", includeRetired=True),
        read("roster", scope="OWNER"),
        read("apiKeys", handle=client.handle),
        *(read("searchMessages", query=query) for query in SEARCHES),
        *(
            read("topics", channelId=channel["id"], includeArchived=True)
            for channel in (channels["nodes"] if channels else ())
            if channel["lastMessageAt"]
        ),
    )
    return replies


async def read_log(schema, client, cursor):
    """The events after the cursor, but for those of presence, which come when they will."""
    chosen = selection(schema, schema.type_map["CommsEvent"])
    if not (await client.query("viewer", "approved"))["approved"]:
        return []
    events = await client.nodes("events", chosen, after=cursor, first=200)
    assert len(events) < 200
    return [event for event in events if event["__typename"] != "AgentPresenceChanged"]


def differences(before, after, path=""):
    """Each value that is not as it was, with the path to it."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before.keys() | after.keys():
            yield from differences(before.get(key), after.get(key), f"{path}/{key}")
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif before != after:
        yield f"{path}: {before!r} became {after!r}"
