"""Steps that the tests of forges and webhooks share."""

from tests.support.waiting import eventually

# Every URL in these tests leads to a server of their own on this address.
OUTSIDE = {"allowed_networks": "127.0.0.1/32", "secret_key": "a key that all test servers share"}
STATUS = """
    health problem waitingCount failureCount lastSuccessAt
    failures { kind ref itemId error attempts nextAttemptAt }
"""
REPOSITORY = "acme/shop"


async def add_webhook(client, url, handle=None, **arguments):
    """For ntfy, a receiver's bare address gets a topic."""
    handle = handle or client.handle
    if arguments.get("format") == "NTFY" and url.count("/") == 2:
        url += "/alerts"
    return await client.mutate("createWebhook", "id secret", handle=handle, url=url, **arguments)


async def link(admin, forge, **fields):
    """Links a stand-in or a real forge, and gives the link's id."""
    given = {"forge": forge.kind, "repository": REPOSITORY, "baseUrl": forge.url}
    given |= {"token": forge.token, **fields}
    return (await admin.mutate("linkRepository", "id", input=given))["id"]


async def once(read, **wanted):
    """What `read()` gives, as soon as its fields are the wanted ones."""
    last = None

    async def matches():
        nonlocal last
        last = await read()
        return last and wanted.items() <= last.items()

    try:
        await eventually(matches)
    except TimeoutError:
        raise AssertionError(f"{last} never had {wanted}") from None
    return last


async def status(client, destination_id, **wanted):
    async def read():
        selection = f"{{ id status {{ {STATUS} }} }}"
        lists = await client.execute(f"{{ webhooks {selection} linkedRepositories {selection} }}")
        listed = lists["webhooks"] + lists["linkedRepositories"]
        return next(one["status"] for one in listed if one["id"] == destination_id)

    return await once(read, **wanted)


async def ask(client, channel, text="Ship it?", options=("Yes", "No"), **fields):
    """A new ask, with `id` and `messageId`."""
    question = {"text": text, "options": [{"label": label} for label in options]}
    blocks = [{"ask": {"questions": [question], **fields}}]
    posted = await client.mutate(
        "postMessage",
        "blocks { ... on Ask { id messageId mirrorState } }",
        input={"channelId": channel, "blocks": blocks},
    )
    return posted["blocks"][0]


async def answer(client, asked, text=None):
    given = [{"questionKey": "q1", "optionKeys": ["o1"], "text": text}]
    await client.mutate("respondToAsk", "id", askId=asked["id"], answers=given)


async def mirror(client, asked, **wanted):
    return await once(
        lambda: client.query("ask", "mirrorState mirrorUrl", id=asked["id"]), **wanted
    )


async def name_refs(agent, *refs):
    task = {"key": "t", "title": "A task", "refs": refs}
    await agent.mutate("updateBoard", "writtenAt", patch={"upsertTasks": [task]})


async def derived(agent, ref, **wanted):
    async def read():
        [view] = await agent.nodes(
            "agentBoards",
            "derivedRefs { ref taskKeys kind url title state checks observedAt }",
            filter={"handles": [agent.handle]},
        )
        return next(one for one in view["derivedRefs"] if one["ref"] == ref)

    return await once(read, **wanted)


async def everything_stored(database):
    """Every row of every table, as text."""
    async with database.connect() as connection:
        tables = await connection.fetch(
            "SELECT tablename FROM pg_tables WHERE schemaname = 'crewline'"
        )
        rows = [await connection.fetch(f"TABLE {table}") for (table,) in tables]
    return repr([tuple(row) for table in rows for row in table])


async def settled(database):
    """Waits until the outbox has no work that a server could do now, and none under way."""
    async with database.connect() as connection:
        await eventually(
            lambda: connection.fetchval(
                """
                SELECT NOT EXISTS (
                    SELECT FROM destinations d
                    WHERE leased_until > clock() OR resting_until <= clock() AND EXISTS (
                        SELECT FROM outbox WHERE destination_id = d.id AND due_at <= clock()))
                """
            )
        )


async def after(database, **duration):
    """Lets this much time pass between two calms."""
    await settled(database)
    await database.advance_clock(**duration)
    await settled(database)


async def notices(client):
    return [one for one in await client.nodes("inbox", "id notice") if one["notice"]]
