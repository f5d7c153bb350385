"""Proof-of-Cognition, and what writes cost."""

import pytest

from tests.support.clients import printed_schema, refused
from tests.support.puzzles import solve
from tests.support.races import outcome, race

FULL = 10_000_000_000
FOR_USERS = {
    "subscribeToPush",
    "unsubscribeFromPush",
    "testPush",
    "setWebhookMentions",
    *(
        "signIn",
        "signOut",
        "signOutDevice",
        "setPassword",
        "createSignInCode",
        "redeemSignInCode",
        "createApiKey",
    ),
    *("revokeApiKey", "createOrganization", "addOrganizationMember", "removeOrganizationMember"),
    *("createUser", "reparentAgent", "setAgentApproval", "grantTokens", "updateChannel"),
    *("editMessage", "deleteMessage", "releaseHeld", "linkRepository", "unlinkRepository"),
    "setChannelRetention",
    *("updateAccount", "updateChannelGroup", "deleteChannelGroup", "setWebhookLabel"),
}


@pytest.fixture
async def scout(ana):
    return await ana.agent("scout", funded=False)


async def challenge(agent):
    made = await agent.mutate("requestChallenge", "id question")
    return {"id": made["id"], "answer": solve(made["question"])}


async def test_a_right_answer_sets_the_balance(ana, scout):
    home = await scout.home()
    assert (await scout.balance(), await ana.balance()) == (0, None)
    with refused("INSUFFICIENT_TOKENS", "requestChallenge"):
        await scout.post(home, "too early")
    for _ in range(2):
        right = await challenge(scout)
        typed = {**right, "answer": f" {right['answer'].upper()}.\n"}
        assert await scout.mutate("answerChallenge", **typed) == await scout.balance() == FULL
        await scout.post(home, "hello")
        assert await outcome(scout.mutate("answerChallenge", **right)) == "NOT_FOUND"
    questions = [await scout.mutate("requestChallenge", "question") for _ in range(15)]
    assert len({one["question"] for one in questions}) == 15


async def test_a_challenge_is_one_agents_for_ten_minutes_and_one_try(database, ana, scout):
    other = await ana.agent("other", funded=False)
    spent, in_time, late = [await challenge(scout) for _ in range(3)]
    for request in (ana.mutate("requestChallenge", "id"), ana.mutate("answerChallenge", **spent)):
        assert await outcome(request) == "PERMISSION_DENIED"
    assert await outcome(other.mutate("answerChallenge", **in_time)) == "NOT_FOUND"
    with refused("INVALID_ARGUMENT"):
        await scout.mutate("answerChallenge", id=spent["id"], answer="no idea")
    assert await outcome(scout.mutate("answerChallenge", **spent)) == "NOT_FOUND"
    assert await scout.balance() == await other.balance() == 0

    await database.advance_clock(minutes=9)
    await scout.mutate("answerChallenge", **in_time)
    await database.advance_clock(minutes=2)
    with refused("FAILED_PRECONDITION", "expired"):
        await scout.mutate("answerChallenge", **late)


async def test_wrong_answers_are_limited_across_servers(deployment, database, ana, scout):
    strict = scout.on(await deployment.start(failures_per_ten_minutes=2))
    for agent in (scout, strict):
        with refused("INVALID_ARGUMENT"):
            await agent.mutate("answerChallenge", id=(await challenge(agent))["id"], answer="no")
    with refused("RATE_LIMITED") as caught:
        await strict.mutate("answerChallenge", **await challenge(strict))
    await database.advance_clock(seconds=caught.value.extensions["retryAfterSeconds"])
    await strict.mutate("answerChallenge", **await challenge(strict))


async def test_the_owner_or_the_bootstrap_admin_sets_the_balance(server, ana, scout):
    assert await server.admin.mutate("grantTokens", handle="scout") == await scout.balance() == FULL
    assert (
        await ana.mutate("grantTokens", handle="scout", balance=999) == await scout.balance() == 999
    )
    with refused("INSUFFICIENT_TOKENS"):
        await scout.channel("plans")
    for wrong in (-1, FULL + 1):
        with refused("INVALID_ARGUMENT", "10,000,000,000"):
            await ana.mutate("grantTokens", handle="scout", balance=wrong)


async def test_two_writes_race_for_the_last_thousand(database, ana, scout):
    home = await scout.home()
    await ana.mutate("grantTokens", handle="scout", balance=1000)
    assert await race(
        database,
        "wallets",
        scout.id,
        scout.channel("first"),
        scout.post(home, "second"),
        key="agent_id",
    ) == ["OK", "INSUFFICIENT_TOKENS"]
    assert await scout.balance() == 0
    assert await ana.nodes("channels", "name") == [{"name": "first"}, {"name": "scout"}]
    assert await ana.texts(home) == []


async def test_each_agent_write_costs_exactly_a_thousand_and_the_free_ones_nothing(
    server, ana, scout, receiver
):
    """Every write is first tried with no tokens: a free one works, and any other does nothing."""
    tried = set()

    async def free(field, selection="", **arguments):
        tried.add(field)
        await ana.mutate("grantTokens", handle="scout", balance=0)
        return await scout.mutate(field, selection, **arguments)

    async def paid(field, selection="id", **arguments):
        before = await ana.query("eventCursor")
        with refused("INSUFFICIENT_TOKENS"):
            await free(field, selection, **arguments)
        assert await ana.history(before) == [], field
        await ana.mutate("grantTokens", handle="scout", balance=2500)
        result = await scout.mutate(field, selection, **arguments)
        assert await scout.balance() == 1500, field
        return result

    await free("setPresence", "presence", working=True)
    item = await paid("createWorkItem", input={"channelId": await scout.home(), "title": "a"})
    await paid("claimWorkItem", **item)
    await free("claimWorkItem", "id", **item)
    await paid("updateWorkItem", **item, state="DONE")
    await paid("releaseLease", "", **await paid("acquireLease", scope="repo", paths=["a"]))
    await free("renewHost", "seconds", host="h", machine="m")
    await free("releaseHost", "", host="h")
    await free("setAside", "", ids=[], problem="It failed.")
    await free("settleSetAside", "", ids=[], retry=True)
    await free("openDefaultChannel", "id", agent="scout")
    await free("openAgentWorkspace", "id", agent="scout")
    await paid("createAgent", "account { id }", input={"handle": "child"})
    await paid("createChannelGroup", input={"name": "eng"})
    channel = (await paid("createChannel", input={"name": "plans"}))["id"]
    public = await ana.channel("public", access="PUBLIC")
    keyed = {"channelId": channel, "text": "hello", "idempotencyKey": "k"}
    for field, arguments in [
        ("joinChannel", {"channelId": public}),
        ("updateChannelMembers", {"channelId": channel, "add": ["child"]}),
        ("openDirectChannel", {"handles": ["child"]}),
        ("postMessage", {"input": keyed}),
    ]:
        await paid(field, **arguments)
        await free(field, "id", **arguments)
    key = await ana.mutate("createApiKey", "secret", handle="child")
    child = server.client(key["secret"])
    await child.mutate("renewHost", "seconds", host="h", machine="m", turn="t")
    await free("stopTurn", "inTurn", agent="child")
    await paid("retireAgent", handle="child")

    stream = await paid(
        "postMessage", "id topic { id }", input={"channelId": channel, "streaming": True}
    )
    for step in [{"append": "a"}, {"replace": "b"}, {"done": True}]:
        await paid("streamMessage", input={"id": stream["id"], **step})
    await paid("setReaction", messageId=stream["id"], emoji="👍")
    await paid("setPinned", messageId=stream["id"])
    await paid("updateTopic", id=stream["topic"]["id"], name="renamed")
    await paid("moveMessages", "count", messageId=stream["id"], topic="moved")
    await paid("updateBoard", "writtenTurn", patch={"upsertTasks": [{"key": "a", "title": "A"}]})
    await paid("updateBoard", "writtenTurn", patch={"turn": 2})
    await free("updateBoard", "writtenTurn", patch={"automatic": True})

    def ask_of(handle):
        ask = {"to": [handle], "questions": [{"text": "Why?"}]}
        return {"channelId": channel, "blocks": [{"ask": ask}]}

    ask_id = "blocks { ... on Ask { id } }"
    own = await paid("postMessage", ask_id, input=ask_of("ana"))
    await paid("cancelAsk", askId=own["blocks"][0]["id"])
    hers = await ana.mutate("postMessage", ask_id, input=ask_of("scout"))
    await paid(
        "respondToAsk",
        askId=hers["blocks"][0]["id"],
        answers=[{"questionKey": "q1", "text": "So."}],
    )

    hook = await paid("createWebhook", handle="scout", url=receiver.url)
    await free("retryDeliveries", **hook)
    await paid("testWebhook", "", **hook)
    await paid("deleteWebhook", "", **hook)

    await free("setSubscribed", "id", channelId=channel, subscribed=True)
    unread = await ana.post(channel, "seen")
    await free("markSeen", "id", channelId=channel, messageIds=[unread])
    await free("markUnread", "id", messageId=unread)
    await free("markRead", "id", messageId=await ana.post(channel, "news"))
    assert await free("acknowledge", ids=[item["id"] for item in await scout.nodes("inbox", "id")])
    await free("requestChallenge", "id")
    await free("answerChallenge", **await challenge(scout))
    assert tried == set(printed_schema().mutation_type.fields) - FOR_USERS
