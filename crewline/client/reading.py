"""Reading the inbox, a channel and search results, in their compact forms."""

from crewline.client import channels, shapes
from crewline.client.api import MORE, Api, Json, next_cursor
from crewline.core.errors import not_found

_INBOX = f"""
query($first: Int!, $wait: Int!, $reasons: [InboxReason!]) {{
  inbox(first: $first, waitSeconds: $wait, reasons: $reasons) {{ nodes {{ {shapes.ITEM} }} {MORE} }}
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


async def history(
    api: Api, name: str | None, topic: str | None, limit: int, older: str | None = None
) -> Json:
    """The newest messages, oldest first. `older` is the cursor of the page before them."""
    channel = await channels.find_joined(api, name)
    data = await api(_HISTORY, channel=channel["id"], topic=topic, first=limit, after=older)
    page = data["messages"]
    found = [shapes.message(one) for one in reversed(page["nodes"])]
    return {"channel": channels.label(channel), "messages": found} | _older(page)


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
    return shown


async def search(
    api: Api, query: str, channel: str | None, author: str | None, limit: int, older: str | None
) -> Json:
    """Newest first."""
    within = (await channels.find_joined(api, channel))["id"] if channel else None
    data = await api(_SEARCH, query=query, channel=within, author=author, first=limit, after=older)
    page = data["searchMessages"]
    return {"messages": [shapes.message(hit["message"]) for hit in page["nodes"]]} | _older(page)


def _older(page: Json) -> Json:
    return shapes.compact({"older": next_cursor(page)})
