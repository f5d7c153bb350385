from tests.support.clients import refused

STOPPER = "stopRequestedBy { handle }"


async def renew(client, host="one", **arguments):
    return await client.mutate("renewHost", STOPPER, host=host, machine=f"{host}.lan", **arguments)


async def test_a_stop_is_for_one_turn_and_only_from_above(ana, bo, scout):
    child = await scout.agent("child", owner_client=ana)
    await renew(child)
    with refused("FAILED_PRECONDITION", "nothing was stopped"):
        await ana.mutate("stopTurn", "inTurn", agent="child")
    await renew(scout, turn="1")
    await renew(child, turn="1")
    with refused("PERMISSION_DENIED"):
        await child.mutate("stopTurn", "inTurn", agent="scout")
    with refused("NOT_FOUND"):
        await bo.mutate("stopTurn", "inTurn", agent="child")
    async with child.subscribe("__typename") as events:
        entry = await scout.mutate("stopTurn", "inTurn presence", agent="child")
        await events.until("TurnStopRequested")
    assert entry == {"inTurn": True, "presence": "WORKING"}
    assert await renew(child, turn="1") == {"stopRequestedBy": {"handle": "scout"}}
    assert await renew(child, turn="2") == {"stopRequestedBy": None}
    await renew(child)
    entries = await ana.nodes("roster", "presence inTurn")
    assert entries[0] == {"presence": "IDLE", "inTurn": False}


async def test_one_host_at_a_time_has_the_lease(scout):
    await renew(scout)
    with refused("FAILED_PRECONDITION", "one.lan"):
        await renew(scout, "two")
    assert await scout.mutate("releaseHost", host="two") is False
    assert await scout.mutate("releaseHost", host="one") is True
    await renew(scout, "two")


async def test_items_set_aside_give_one_notice_that_goes_with_them(ana, bo, scout, terminal):
    home = await scout.home()
    messages = [await ana.post(home, text) for text in ("one", "two", "three")]
    ids = [item["id"] for item in await scout.nodes("inbox", "id")]
    for id in ids:
        assert await scout.mutate("setAside", ids=[id], problem="No disk space.") == 1
    assert await scout.nodes("inbox", "id") == []
    [notice] = await ana.nodes("inbox", "reason notice from { handle }")
    assert (notice["reason"], notice["from"]["handle"]) == ("STALLED", "scout")
    assert "No disk space." in notice["notice"]
    assert "has stalled" in await terminal.of(ana).text("inbox")
    listed = (await terminal.of(ana).json("retry"))["items"]
    assert [one["message"]["text"] for one in listed] == ["one", "two", "three"]

    assert await bo.nodes("setAsideItems", "id") == []
    for other in (bo, scout):
        assert await other.mutate("settleSetAside", ids=ids, retry=False) == 0
    await terminal.of(ana).text("retry", ids[0])
    await terminal.of(ana).text("retry", ids[1], "--discard")
    assert await scout.nodes("inbox", "id") == [{"id": ids[0]}]
    assert len(await ana.nodes("inbox", "id")) == 1
    await ana.mutate("deleteMessage", "id", id=messages[2])
    assert await ana.nodes("inbox", "id") == []
