"""Shorthand for asks, streams, boards, inboxes and the log."""

from datetime import UTC, datetime, timedelta

from tests.support.streams import EVENT_FIELDS
from tests.support.waiting import eventually

SHIP_IT = {"text": "Ship it?", "options": [{"label": "Yes"}, {"label": "No"}]}
YES = {"questionKey": "q1", "optionKeys": ["o1"]}


def from_now(database, **duration):
    return (datetime.now(UTC) + database.clock_offset + timedelta(**duration)).isoformat()


def ask_block(*questions, **fields):
    return {"ask": {"questions": list(questions) or [SHIP_IT], **fields}}


async def post_asks(client, channel, *blocks, **fields):
    """The new message's id, and then the id of each of its asks."""
    message = await client.mutate(
        "postMessage",
        "id blocks { ... on Ask { id } }",
        input={"channelId": channel, "blocks": list(blocks), **fields},
    )
    return message["id"], *(block["id"] for block in message["blocks"] if block)


async def ask(client, channel, *questions, **fields):
    """A new ask's id. `fields` are those of AskInput."""
    return (await post_asks(client, channel, ask_block(*questions, **fields)))[1]


async def answer(client, ask_id, *answers):
    return await client.mutate(
        "respondToAsk",
        "state answeredBy { handle } questions { answer { optionKeys text } }",
        askId=ask_id,
        answers=list(answers) or [YES],
    )


async def ask_state(client, ask_id):
    return (await client.query("ask", "state", id=ask_id))["state"]


async def stream(client, message, **step):
    return await client.mutate("streamMessage", "text state", input={"id": message, **step})


async def patch_board(client, selection="focusTaskKey", /, **patch):
    return await client.mutate("updateBoard", selection, patch=patch)


async def found(client, query, **arguments):
    """The ids of the messages that a search finds."""
    hits = await client.nodes("searchMessages", "message { id }", query=query, **arguments)
    return [hit["message"]["id"] for hit in hits]


async def told(client, **arguments):
    """The inbox, as pairs of reason and message id."""
    items = await client.nodes("inbox", "reason message { id }", first=200, **arguments)
    return [(item["reason"], item["message"] and item["message"]["id"]) for item in items]


async def reasons(client, **arguments):
    return [reason for reason, _ in await told(client, **arguments)]


async def acknowledge_all(client):
    items = await client.nodes("inbox", "id", first=200)
    return await client.mutate("acknowledge", ids=[item["id"] for item in items])


async def logged(client, after, *kinds, selection=EVENT_FIELDS):
    """The events that the client may see after a cursor: all, or those of these kinds."""
    events = await client.nodes("events", selection, after=after, first=200)
    return [event for event in events if not kinds or event["__typename"] in kinds]


def posted_texts(events):
    return [one["message"]["text"] for one in events if one["__typename"] == "MessagePosted"]


async def until_listening(server, count=1):
    """Returns once this many waits and subscriptions are open on an in-process server."""

    async def all_there():
        return len(server.running.services.hub.listeners()) == count

    await eventually(all_there)


async def tables_holding(database, text):
    """The tables in which some row has this text, in any column and any case."""
    async with database.connect() as connection:
        tables = await connection.fetch(
            "SELECT relid::regclass::text FROM pg_stat_user_tables ORDER BY 1"
        )
        return [
            table
            for (table,) in tables
            if await connection.fetchval(
                f"SELECT EXISTS (SELECT FROM {table} t WHERE t::text ILIKE $1)", f"%{text}%"
            )
        ]
