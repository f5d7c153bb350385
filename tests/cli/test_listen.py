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
