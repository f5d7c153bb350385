import asyncio
import re
import signal
import tempfile
from pathlib import Path

import aiohttp

from tests.support.clients import Client
from tests.support.processes import CREWLINE, environment
from tests.support.waiting import eventually


async def test_the_demo_answers_back_and_leaves_nothing():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        # It must not use the database that the environment names.
        variables = environment(database_url=f"postgresql:///none?host={folder}")
        process = await asyncio.create_subprocess_exec(
            *(CREWLINE, "demo", "--port", "0"),
            env=variables | {"TMPDIR": folder},
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            greeting = (await process.stdout.readuntil(b"to stop.\n")).decode()
            async with aiohttp.ClientSession() as http:
                visitor = await signed_in(http, *re.search(r"(\S+)/#code=(\S+)", greeting).groups())
                await sees_shared_work(visitor)
                await answer_an_ask(visitor)
        finally:
            process.send_signal(signal.SIGINT)
            status = await process.wait()
        assert (status, list(Path(folder).iterdir())) == (0, [])


async def signed_in(http, url, code):
    visitor = Client(http, url, "you")
    visitor.token = (await visitor.mutate("redeemSignInCode", "token", code=code))["token"]
    return visitor


async def sees_shared_work(visitor):
    states = {one["state"] for one in await visitor.nodes("workItems", "state")}
    assert states == {"OPEN", "CLAIMED", "DONE"}
    holders = {
        one["holder"]["handle"] for one in await visitor.query("leases", "holder { handle }")
    }
    assert holders >= {"builder", "writer"}
    blockers = await visitor.query("blockers", "absentAgent { handle }")
    assert {"absentAgent": {"handle": "translator"}} in blockers

    async def has_a_new_ask():
        return len(await visitor.nodes("asks", "id", forMe=True)) == 3

    await eventually(has_a_new_ask)


async def answer_an_ask(visitor):
    ask = (await visitor.nodes("asks", "id channelId", forMe=True))[0]
    answers = [{"questionKey": "q1", "optionKeys": ["o2"]}]
    await visitor.mutate("respondToAsk", "id", askId=ask["id"], answers=answers)

    async def acknowledged():
        return any("Going with “Tonight”" in text for text in await visitor.texts(ask["channelId"]))

    await eventually(acknowledged)
