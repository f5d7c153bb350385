"""Reading the inbox, a channel and search results, in their compact forms."""

from itertools import chain

from crewline.client import accounts, channels, shapes
from crewline.client.api import MORE, Api, Json, every_node, next_cursor
from crewline.core.errors import invalid, not_found

WHOLE = 2**31 - 1  # as a number of characters: the largest that GraphQL has

_INBOX = f"""
query($first: Int!, $wait: Int!, $reasons: [InboxReason!]) {{
  inbox(first: $first, waitSeconds: $wait, reasons: $reasons) {{ nodes {{ {shapes.ITEM} }} {MORE} }}
}}"""
_ITEM_IDS = f"""
query($reasons: [InboxReason!], $after: String) {{
  page: inbox(reasons: $reasons, first: 200, after: $after) {{
    nodes {{ id message {{ id }} ask {{ id }} }} {MORE}
  }}
}}"""
_HALTS = """
query($handles: [String!]) {
  agentBoards(filter: {handles: $handles}, first: 100) {
    nodes { board { agent { handle } halt { kind reason ref } } }
  }
}"""
_HISTORY = f"""
query($channel: ID!, $topic: String, $first: Int!, $after: String) {{
  messages(channelId: $channel, topic: $topic, first: $first, after: $after) {{
    nodes {{ {shapes.MESSAGE} }} {MORE}
  }}
}}"""
_WHOLE_MESSAGE = f"""
query($id: ID!, $offset: Int!, $limit: Int!) {{
  message(id: $id) {{
    {shapes.MESSAGE} blocks {{ ... on FileBlock {{ content(offset: $offset, limit: $limit) }} }}
  }}
}}"""
_SEARCH = f"""
query($query: String!, $channel: ID, $author: String, $first: Int!, $after: String) {{
  searchMessages(query: $query, channelId: $channel, author: $author, first: $first, after: $after)
  {{ nodes {{ message {{ {shapes.MESSAGE} }} }} {MORE} }}
}}"""


async def inbox(api: Api, limit: int, wait: int = 0, reasons: list[str] | None = None) -> Json:
    page = (await api(_INBOX, first=limit, wait=wait, reasons=reasons or None))["inbox"]
    items = [shapes.item(one) for one in page["nodes"]]
    if halted := {item["from"]: item for item in items if item["reason"] == "halt"}:
        for view in (await api(_HALTS, handles=list(halted)))["agentBoards"]["nodes"]:
            if (halt := view["board"]["halt"]) and view["board"]["agent"]["handle"] in halted:
                halted[view["board"]["agent"]["handle"]]["halt"] = shapes.halt(halt)
    return {"items": items} | shapes.compact({"more": page["pageInfo"]["hasNextPage"]})


async def acknowledge(api: Api, ids: list[str]) -> int:
    data = await api("mutation($ids: [ID!]!) { acknowledge(ids: $ids) }", ids=ids)
    return int(data["acknowledge"])


async def items_about(
    api: Api, ids: list[str], reasons: list[str] | None = None
) -> dict[str, list[str]]:
    """The unacknowledged items for each id of an item, a message or an ask. No two share an id."""
    found: dict[str, list[str]] = {one: [] for one in ids}
    for item in await every_node(api, _ITEM_IDS, reasons=reasons):
        for subject in filter(None, (item, item["message"], item["ask"])):
            found.get(subject["id"], []).append(item["id"])
    return found


async def has_item_since(api: Api, message_id: str) -> bool:
    """Items and messages draw their ids from one rising sequence."""
    items = await every_node(api, _ITEM_IDS, reasons=None)
    return any(int(item["id"]) > int(message_id) for item in items)


async def acknowledge_any(api: Api, ids: list[str]) -> Json:
    """Takes the ids of items, or of their messages or asks, and says which it did not find."""
    if not (ids := " ".join(ids).replace(",", " ").split()):
        raise invalid("Give the id of at least one inbox item.")
    found = await items_about(api, ids)
    result: Json = {"acknowledged": await acknowledge(api, [*chain(*found.values())])}
    if missing := [one for one, items in found.items() if not items]:
        result["note"] = (
            f"Not in your inbox: {', '.join(missing)}. Each was already acknowledged or withdrawn,"
            " or is not the id of an item, its message or its ask."
        )
    return result


async def history(
    api: Api, name: str | None, topic: str | None, limit: int, older: str | None = None
) -> Json:
    """The newest messages, oldest first. `older` is the cursor of the page before them."""
    channel = await channels.find_joined(api, name)
    data = await api(_HISTORY, channel=channel["id"], topic=topic, first=limit, after=older)
    page = data["messages"]
    found = [shapes.message(one) for one in reversed(page["nodes"])]
    result = {"channel": channels.label(channel), "messages": found} | _older(page)
    if topic and not (found or older):
        result["note"] = f"No message there has the topic {topic!r}. Leave it out to read all."
    return result


async def whole_message(api: Api, message_id: str, offset: int, limit: int) -> Json:
    """With a stretch of each of its files."""
    found = (await api(_WHOLE_MESSAGE, id=message_id, offset=offset, limit=limit))["message"]
    if not found:
        raise not_found(f"The message {message_id}")
    shown = shapes.message(found)
    for file, block in zip(
        shown.get("files", []), shapes.blocks_of(found, "FileBlock"), strict=True
    ):
        file["content"] = block["content"]
        if offset + limit < block["length"]:
            file["next_offset"] = offset + limit
    if not found["text"] and any("document" in file for file in shown.get("files", ())):
        del shown["text"]  # only the document's opening
        shown.pop("truncated", None)
    if not offset and not any("next_offset" in file for file in shown.get("files", ())):
        shown.pop("cut", None)
    return shown


async def search(
    api: Api, query: str, channel: str | None, author: str | None, limit: int, older: str | None
) -> Json:
    """Newest first."""
    within = (await channels.find_joined(api, channel))["id"] if channel else None
    data = await api(_SEARCH, query=query, channel=within, author=author, first=limit, after=older)
    page = data["searchMessages"]
    found = [shapes.message(hit["message"]) for hit in page["nodes"]]
    remark = await accounts.unknown(api, [author]) if author and not found else {}
    return {"messages": found} | _older(page) | remark


def _older(page: Json) -> Json:
    return shapes.compact({"older": next_cursor(page)})
