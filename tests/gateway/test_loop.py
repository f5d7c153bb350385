"""The whole loop: tools over real HTTP, the command line, and waking."""

from tests.support.listeners import batches, listening
from tests.support.mcp import connected, reply_of, use


async def test_an_asker_is_woken_once_by_an_answer_given_after_a_restart(
    server, ana, terminal, tmp_path
):
    lead = await ana.agent("lead")
    worker = await ana.agent("worker", parent="lead")
    async with connected(lead) as leading, connected(worker, "legacy") as working:
        await leading.call_tool("send", {"channel": "@worker", "text": "Migrate the orders table."})

        [job] = reply_of(await working.call_tool("inbox", {"wait": 10}))["items"]
        assert (job["from"], job["kind"], job["reason"]) == ("lead", "agent", "direct")
        task = {"key": "orders", "title": job["message"]["text"], "state": "waiting"}
        await working.call_tool("update_board", {"tasks": [task]})
        question = {"question": "Drop the old column?", "options": ["Drop it", "Keep it"]}
        asked = reply_of(await working.call_tool("ask", question))
        await working.call_tool("acknowledge", {"items": [job["id"]]})

        async with listening(worker, tmp_path, "cat >> woken") as listener:
            await listener.reports("listening")
            await server.stop()
            await listener.says("Trying again")
            await server.start()

            assert "Migrate the orders table." in await terminal.of(ana).text("boards")
            assert f"Ask {asked['id']} from @worker" in await terminal.of(ana).text("answer")
            await terminal.of(ana).text("answer", asked["id"], "keep it")
            await listener.reports("handled")
            # Were the answer given twice, that would be before this or with it.
            await leading.call_tool("send", {"channel": "@worker", "text": "Done yet?"})
            await listener.reports("handled")

        assert reply_of(await working.call_tool("inbox")) == {"items": []}

    [answer], [later] = batches(tmp_path / "woken")
    assert (answer["reason"], answer["from"], answer["ask"]["id"]) == ("answer", "ana", asked["id"])
    assert answer["ask"]["questions"][0]["answer"] == {"chosen": ["Keep it"]}
    assert later["message"]["text"] == "Done yet?"


async def test_two_echoing_agents_are_stopped_by_the_loop_guard(deployment, terminal):
    ana = await (await deployment.start(loop_guard_items=2)).user("ana")
    ping, pong = await ana.agent("ping"), await ana.agent("pong")

    async def echo_until_quiet(turn, other):
        for echoes in range(50):
            if not (items := (await use(turn, "inbox"))["items"]):
                return echoes
            await use(turn, "send", text="Thanks!", reply_to=items[-1]["message"]["id"])
            await use(turn, "acknowledge", items=[item["id"] for item in items])
            turn, other = other, turn
        raise AssertionError("They never stopped.")

    await use(ping, "send", channel="@pong", text="Thanks!")
    assert await echo_until_quiet(pong, ping) == 4
    [alarm] = (await terminal.of(ana).json("inbox"))["items"]
    assert alarm["reason"] == "loop_guard"

    await terminal.of(ana).text("channel", "release", alarm["message"]["channel"])
    assert await echo_until_quiet(pong, ping) > 0
