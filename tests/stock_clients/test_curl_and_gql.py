"""curl and Python's gql, with the code that docs/clients.md shows."""

import json
import sys

import pytest

from tests.support.manual import blocks
from tests.support.processes import next_line, run, started
from tests.support.programs import require_program

PAGE = "docs/clients.md"


@pytest.fixture
def curl_commands():
    require_program("curl", "apt-get install curl")
    return blocks(PAGE, "sh", "curl")


async def next_event(curl):
    while not (line := await next_line(curl)).startswith("data:"):
        pass
    return json.loads(line.removeprefix("data:"))["data"]["comms"]


async def test_curl_queries(curl_commands, as_ana):
    reply = await run("sh", "-c", curl_commands[0], env=as_ana)
    assert json.loads(reply.stdout) == {"data": {"viewer": {"account": {"handle": "ana"}}}}


async def test_curl_follows_server_sent_events_and_resumes(curl_commands, ana, as_ana):
    channel = await ana.channel("log")
    async with started("sh", "-c", curl_commands[1], env=as_ana) as curl:
        await next_event(curl)  # CaughtUp
        await ana.post(channel, "two\nlines")
        live = await next_event(curl)
    assert live["message"] == {"text": "two\nlines"}

    await ana.post(channel, "meanwhile")
    resuming = as_ana | {"AFTER": json.dumps(live["cursor"])}
    async with started("sh", "-c", curl_commands[1], env=resuming) as curl:
        assert (await next_event(curl))["message"] == {"text": "meanwhile"}


async def test_gql_reads_the_schema_and_queries(as_ana):
    done = await run(sys.executable, "-c", *blocks(PAGE, "python"), env=as_ana)
    assert done.stdout == "ana\n", done.stderr
