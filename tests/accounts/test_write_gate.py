"""No write commits after its credential has ended, or its author was paused."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from graphql import get_named_type

from tests.integrations.helpers import add_webhook
from tests.integrations.push_service import PushService
from tests.support.clients import printed_schema, refused
from tests.support.races import HeldLock, holding, outcome
from tests.support.signing_in import sign_in_by_code
from tests.support.talk import YES, ask

NEED_NO_CREDENTIAL = {"signIn", "redeemSignInCode"}
NEED_A_SIGN_IN = {"subscribeToPush", "unsubscribeFromPush", "testPush"}
# The revocations themselves, and background work, change these.
BOOKKEEPING = {
    "presences",
    "events",
    "pending_events",
    "destinations",
    "outbox",
    "credentials",
    "revocations",
    "log_compaction",
}


@pytest.fixture
async def writes(server, receiver):
    """For a user and for an agent: the arguments with which each mutation would succeed."""
    admin = await sign_in_by_code(server, server.admin)
    main = await admin.organization()
    await server.user("bo")
    lead = await admin.agent("lead")
    scout = await lead.agent("scout", owner_client=admin)
    child = await scout.agent("child", owner_client=admin)
    room, public = await admin.channel("room", scout), await lead.channel("all", access="PUBLIC")
    message = await admin.mutate(
        "postMessage", "id topic { id }", input={"channelId": room, "text": "@scout hi"}
    )
    hook = (await add_webhook(scout, receiver.url))["id"]
    repository = {"forge": "GITEA", "repository": "a/b", "token": "t", "baseUrl": receiver.url}
    phone = await sign_in_by_code(server, admin)
    for account in (admin, scout, child):
        await account.mutate("renewHost", "seconds", host="h", machine="m", turn="t")
    await admin.post(await child.home(), "too hard")
    [hard] = [item["id"] for item in await child.nodes("inbox", "id")]
    await child.mutate("setAside", ids=[hard], problem="It failed.")
    item = await scout.mutate("createWorkItem", "id", input={"channelId": room, "title": "a"})
    lease = await scout.mutate("acquireLease", "id", scope="repo", paths=["a"])
    browser = {"endpoint": receiver.url, **PushService().keys, "reasons": ["LOOP_GUARD"]}
    alerts = (await add_webhook(admin, receiver.url, format="NTFY"))["id"]
    either = {
        "createWorkItem": {"input": {"channelId": room, "title": "new"}},
        "claimWorkItem": item,
        "updateWorkItem": item | {"state": "CANCELLED"},
        "acquireLease": {"scope": "repo", "paths": ["new"]},
        "releaseLease": lease,
        "renewHost": {"host": "h", "machine": "m"},
        "releaseHost": {"host": "h"},
        "stopTurn": {"agent": "child"},
        "setAside": {
            "ids": [one["id"] for one in await scout.nodes("inbox", "id")],
            "problem": "?",
        },
        "settleSetAside": {"ids": [hard], "retry": True},
        "createAgent": {"input": {"handle": "new"}},
        "retireAgent": {"handle": "child"},
        "createChannelGroup": {"input": {"name": "new"}},
        "createChannel": {"input": {"name": "new"}},
        "joinChannel": {"channelId": public},
        "updateChannelMembers": {"channelId": room, "add": ["child"]},
        "setSubscribed": {"channelId": room, "subscribed": True},
        "openDirectChannel": {"handles": ["child"]},
        "openDefaultChannel": {"agent": "scout"},
        "openAgentWorkspace": {"agent": "scout"},
        "updateTopic": {"id": message["topic"]["id"], "name": "new"},
        "moveMessages": {"messageId": message["id"], "topic": "moved"},
        "postMessage": {"input": {"channelId": room, "text": "new"}},
        "setReaction": {"messageId": message["id"], "emoji": "👍"},
        "setPinned": {"messageId": message["id"]},
        "markSeen": {"channelId": room, "messageIds": [message["id"]]},
        "markUnread": {"messageId": await admin.post(room, "news")},
        "markRead": {"messageId": message["id"]},
        "cancelAsk": {"askId": await ask(scout, room)},
        "respondToAsk": {"askId": await ask(admin, room, to=["scout"]), "answers": [YES]},
        "acknowledge": {"ids": [item["id"] for item in await scout.nodes("inbox", "id")]},
        "createWebhook": {"handle": "scout", "url": receiver.url},
        "deleteWebhook": {"id": hook},
        "testWebhook": {"id": hook},
        "retryDeliveries": {"id": hook},
    }
    by_agent = either | {
        "requestChallenge": {},
        "answerChallenge": {
            "id": (await scout.mutate("requestChallenge", "id"))["id"],
            "answer": "?",
        },
        "streamMessage": {"input": {"id": await scout.post(room, streaming=True), "append": "a"}},
        "updateBoard": {"patch": {"halt": {"kind": "BLOCKED"}}},
        "setPresence": {"working": True},
    }
    by_user = either | {
        "respondToAsk": {"askId": await ask(scout, room), "answers": [YES]},
        "subscribeToPush": {"input": browser},
        "unsubscribeFromPush": {},
        "testPush": {},
        "setWebhookMentions": {"id": alerts, "mentions": True},
        "signOut": {},
        "signOutDevice": {"id": (await phone.query("devices", "id"))[0]["id"]},
        "setPassword": {"password": "a new password"},
        "createSignInCode": {"handle": "bo"},
        "createApiKey": {"handle": "bo"},
        "revokeApiKey": {"id": lead.key_id},
        "createOrganization": {"name": "new"},
        "addOrganizationMember": {"organizationId": main, "handle": "bo", "role": "ADMIN"},
        "removeOrganizationMember": {"organizationId": main, "handle": "bo"},
        "createUser": {"input": {"handle": "new", "role": "ADMIN"}},
        "reparentAgent": {"handle": "child"},
        "setAgentApproval": {"handle": "child", "approved": False},
        "grantTokens": {"handle": "child", "balance": 5},
        "updateAccount": {"handle": "child", "newHandle": "renamed"},
        "updateChannelGroup": {"id": await admin.group("first"), "name": "renamed"},
        "deleteChannelGroup": {"id": await admin.group("second")},
        "setWebhookLabel": {"id": alerts, "label": "Phone"},
        "updateChannel": {"id": room, "name": "new"},
        "setChannelRetention": {"channelId": room, "days": 30},
        "editMessage": {"id": message["id"], "text": "new"},
        "deleteMessage": {"id": message["id"]},
        "releaseHeld": {"channelId": room},
        "linkRepository": {"input": repository | {"repository": "a/new"}},
        "unlinkRepository": await admin.mutate("linkRepository", "id", input=repository),
    }
    mutations = printed_schema().mutation_type.fields.keys() - NEED_NO_CREDENTIAL
    assert by_user.keys() | by_agent.keys() == mutations, "Give each new mutation its arguments."
    return {"admin": by_user, "scout": by_agent}


@asynccontextmanager
async def commits_held(database):
    """Writes do their work and queue just before they commit, in the order that they come."""
    async with database.connect() as connection, connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock(hashtext('crewline.access'))")
        yield HeldLock(connection)


async def stored(database):
    async with database.connect() as connection:
        tables = await connection.fetch("SELECT relname FROM pg_stat_user_tables")
        rows = {
            table: await connection.fetchval(
                f"SELECT array_agg(t::text ORDER BY t::text) FROM {table} t"
            )
            for (table,) in tables
            if table not in BOOKKEEPING
        }
        ids = "SELECT array_agg(id ORDER BY id) FROM {}"
        return rows | {
            table: await connection.fetchval(ids.format(table))
            for table in ("credentials", "destinations")
        }


def call(client, field, arguments):
    result = get_named_type(printed_schema().mutation_type.fields[field].type)
    selection = "__typename" if hasattr(result, "fields") else ""
    return outcome(client.mutate(field, selection, **arguments))


@pytest.mark.parametrize("handle", ["admin", "scout"])
async def test_every_mutation_whose_key_is_revoked_while_it_waits(server, database, writes, handle):
    before, found = await stored(database), {}
    for field, arguments in writes[handle].items():
        if field in NEED_A_SIGN_IN:
            client = await sign_in_by_code(server, server.admin)
            await client.mutate("subscribeToPush", "id", **writes[handle]["subscribeToPush"])
            ending = client.mutate("signOut")
        else:
            key = await server.admin.mutate("createApiKey", "id secret", handle=handle)
            client = server.client(key["secret"])
            ending = server.admin.mutate("revokeApiKey", id=key["id"])
        async with commits_held(database) as lock:
            revoking = await lock.queue(ending)
            writing = await lock.queue(call(client, field, arguments))
        _, found[field] = await asyncio.gather(revoking, writing)
    assert found == dict.fromkeys(writes[handle], "UNAUTHENTICATED")
    assert await stored(database) == before


async def test_every_mutation_of_an_agent_that_is_paused_while_it_waits(server, database, writes):
    key = await server.admin.mutate("createApiKey", "secret", handle="scout")
    before, found = await stored(database), {}

    def approve(approved):
        return server.admin.mutate("setAgentApproval", "id", handle="lead", approved=approved)

    for field, arguments in writes["scout"].items():
        async with commits_held(database) as lock:
            pausing = await lock.queue(approve(False))
            writing = await lock.queue(call(server.client(key["secret"]), field, arguments))
        _, found[field] = await asyncio.gather(pausing, writing)
        await approve(True)
    assert found == dict.fromkeys(writes["scout"], "PERMISSION_DENIED")
    assert await stored(database) == before


async def test_a_write_that_reached_its_commit_first_is_kept(database, ana, scout):
    home = await scout.home()
    async with commits_held(database) as lock:
        posting = await lock.queue(scout.post(home, "in time"))
        revoking = await lock.queue(ana.mutate("revokeApiKey", id=scout.key_id))
    await revoking
    assert await ana.texts(home) == ["in time"]
    assert await posting


async def test_a_request_that_revokes_its_own_key_writes_nothing_more(server):
    boss = await server.user("boss", role="ADMIN")
    with refused("UNAUTHENTICATED"):
        await boss.execute(
            """mutation($key: ID!) {
                revokeApiKey(id: $key)
                createUser(input: {handle: "new", role: ADMIN, password: "a good password"}) { id }
            }""",
            key=boss.key_id,
        )
    assert await outcome(boss.query("viewer", "approved")) == "UNAUTHENTICATED"
    assert await server.admin.query("account", "id", handle="new") is None


@pytest.mark.parametrize("field", ["createUser", "createAgent"])
async def test_a_key_that_is_revoked_during_a_wait_for_the_organization(server, database, field):
    boss = await server.user("boss", role="ADMIN")
    async with holding(database, "organizations", id=await boss.organization()) as lock:
        writing = await lock.queue(call(boss, field, {"input": {"handle": "new"}}))
        await server.admin.mutate("revokeApiKey", id=boss.key_id)
    assert await writing == "UNAUTHENTICATED"
    await server.user("new")


async def test_an_agent_that_is_moved_under_a_paused_one_while_it_waits(database, ana, scout):
    await ana.agent("lead", approved=False)
    async with holding(database, "channels", id=(home := await scout.home())) as lock:
        writing = await lock.queue(
            scout.mutate("setSubscribed", "id", channelId=home, subscribed=True)
        )
        await ana.mutate("reparentAgent", "id", handle="scout", parent="lead")
    with refused("PERMISSION_DENIED") as caught:
        await writing
    assert caught.value.extensions["paused"] is True
