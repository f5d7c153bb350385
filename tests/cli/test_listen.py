import signal

import psutil

from tests.support.listeners import batches, listening
from tests.support.processes import ended
from tests.support.waiting import eventually

HOLD = "cat >> woken; while [ ! -e go ]; do sleep 0.02; done"


async def written(file):
    async def content():
        return file.exists() and file.read_text()

    return await eventually(content)


async def test_items_stay_until_the_command_succeeds_and_stay_data(ana, scout, tmp_path):
    text = "$(touch owned) `touch owned` '; touch owned"
    await ana.post(await scout.home(), text)
    fails_once = "cat >> woken; test -e failed || { touch failed; exit 7; }"
    async with listening(scout, tmp_path, fails_once, "--once") as listener:
        assert (await listener.reports("failed"))["status"] == 7
        assert await listener.status() == 0
    first, second = batches(tmp_path / "woken")
    assert first == second
    assert first[0]["message"]["text"] == text
    assert await scout.nodes("inbox", "id") == []
    assert not (tmp_path / "owned").exists()


async def test_a_handled_batch_is_not_run_again_whatever_dies(server, ana, scout, tmp_path):
    home = await scout.home()
    await ana.post(home, "one")
    async with listening(scout, tmp_path, HOLD) as listener:
        await written(tmp_path / "woken")
        await ana.post(home, "two")
        await server.stop()
        (tmp_path / "go").touch()
        await listener.says("Trying again")
        listener.process.kill()
    await server.start()
    async with listening(scout, tmp_path, HOLD, "--once") as listener:
        assert await listener.status() == 0
    runs = [[item["message"]["text"] for item in run] for run in batches(tmp_path / "woken")]
    assert runs == [["one"], ["two"]]
    assert await scout.nodes("inbox", "id") == []


async def test_stopping_it_stops_the_command_and_keeps_the_items(ana, scout, tmp_path):
    await ana.post(await scout.home(), "one")
    async with listening(
        scout, tmp_path, "trap 'exit 0' TERM; sleep 60 & echo $! > pid; wait"
    ) as one:
        sleeper = psutil.Process(int(await written(tmp_path / "pid")))
        async with listening(scout, tmp_path, "true") as twin:
            await twin.says("Another `crewline listen`")
            assert await twin.status() == 1
        one.process.send_signal(signal.SIGTERM)
        await one.status()
        await ended([sleeper])
    assert len(await scout.nodes("inbox", "id")) == 1


async def test_a_run_that_takes_too_long_fails(ana, scout, tmp_path):
    await ana.post(await scout.home(), "one")
    async with listening(scout, tmp_path, "exec sleep 60", "--timeout", "0.05") as listener:
        assert (await listener.reports("failed"))["status"] == 124


async def test_it_waits_out_a_pause_and_ends_with_its_key(ana, scout, tmp_path):
    home = await scout.home()
    await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
    await ana.post(home, "while paused")
    async with listening(scout, tmp_path, "cat >> woken") as listener:
        await listener.says("paused")
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=True)
        await listener.reports("handled")
        await ana.mutate("revokeApiKey", id=scout.key_id)
        await listener.says("revoked")
        assert await listener.status() == 1
    assert len(batches(tmp_path / "woken")) == 1


async def test_an_item_that_always_fails_is_set_aside_and_can_be_tried_again(ana, scout, tmp_path):
    home = await scout.home()
    for text in ("poison", "fine"):
        await ana.post(home, text)
    picky = "tee -a woken | grep -qv poison || test -e cured"
    async with listening(scout, tmp_path, picky, "--tries", "2") as listener:
        aside = (await listener.reports("set_aside"))["items"]
        await listener.reports("handled")
        [stall] = await ana.nodes("inbox", "reason notice")
        assert stall["reason"] == "STALLED" and "failed with 1" in stall["notice"]
        (tmp_path / "cured").touch()
        await ana.mutate("settleSetAside", ids=aside, retry=True)
        assert (await listener.reports("handled"))["items"] == aside
    runs = [[item["message"]["text"] for item in run] for run in batches(tmp_path / "woken")]
    assert runs == [["poison", "fine"], ["poison"], ["fine"], ["poison"]]
    assert await ana.nodes("inbox", "id") == []


async def test_after_kill_9_the_command_dies_and_shows_as_working_until_then(ana, scout, tmp_path):
    await ana.post(await scout.home(), "one")
    async with listening(scout, tmp_path, "setsid sleep 60 & echo $! > pid; wait") as listener:
        sleeper = psutil.Process(int(await written(tmp_path / "pid")))
        assert await ana.nodes("roster", "presence") == [{"presence": "WORKING"}]
        listener.process.kill()
        await ended([sleeper])


async def test_a_command_that_outlived_even_the_watchdog_ends_before_the_next(ana, scout, tmp_path):
    await ana.post(await scout.home(), "one")
    async with listening(scout, tmp_path, "echo $$ > pid; exec sleep 60 2>&-") as listener:
        pid = int(await written(tmp_path / "pid"))
        for child in psutil.Process(listener.process.pid).children():
            if child.pid != pid:
                child.kill()
        listener.process.kill()
    assert psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    is_gone = f"! grep -qs '^State:.[RSD]' /proc/{pid}/status"
    async with listening(scout, tmp_path, is_gone, "--once", "--tries", "1") as listener:
        assert "handled" in await listener.says('"items"')


async def test_a_second_machine_begins_only_once_the_first_has_given_up(deployment, tmp_path):
    near, far = [await deployment.start(host_lease_seconds=3) for _ in range(2)]
    ana = await near.user("ana")
    scout = await ana.agent("scout")
    await ana.post(await scout.home(), "one")
    async with listening(scout.on(far), tmp_path / "a", "echo $$ > pid; exec sleep 60") as first:
        pid = int(await written(tmp_path / "a" / "pid"))
        async with listening(scout, tmp_path / "b", f"! kill -0 {pid}", "--once") as second:
            await second.reports("waiting")
            await far.stop()
            await first.reports("suspended")
            assert "handled" in await second.says('"items"')
