"""`crewline serve --workers`, as real processes."""

import json

import aiohttp
import psutil

from tests.operations.helpers import WHO, metrics, stop_during_a_post
from tests.support.clients import refused
from tests.support.processes import ServerProcess, ended
from tests.support.talk import posted_texts
from tests.support.waiting import eventually

TOKEN = "a-token-for-prometheus"
MUTATIONS = "crewline_operation_seconds_count mutation"


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "workers" in child.cmdline()[-1]]


async def test_workers_share_the_load_are_replaced_and_end_with_their_parent(tmp_path):
    server = ServerProcess(tmp_path, "--workers", "2", metrics_token=TOKEN)
    # A kept connection would tie its requests to one worker.
    server.http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True))
    async with server:
        ana = await server.user("ana")
        channel = await ana.channel("log")
        first, second = workers_of(server)
        before = await metrics(server.admin)

        # Only the worker that is awake accepts a new connection.
        second.suspend()
        async with ana.subscribe() as events:
            await ana.post(channel, "by the first")
            await events.next("MessagePosted")
        second.resume()
        first.kill()
        await ended([first])
        async with ana.subscribe() as events:
            await ana.post(channel, "by the second")
            assert posted_texts([await events.next("MessagePosted")]) == ["by the second"]

        async def replaced():
            return len(workers_of(server)) == 2

        await eventually(replaced)
        for reader in (server.admin, server.client(TOKEN)):
            after = await metrics(reader)
            assert after[MUTATIONS] - before[MUTATIONS] == 2
            assert after["crewline_worker_restarts_total"] == 1

        everything = server.descendants()
        await server.kill()
        await ended(everything)


async def test_a_stop_finishes_a_write_in_flight_and_the_log_holds_no_secret(tmp_path, database):
    settings = {"database_url": database.url, "log_level": "INFO", "secret_key": "sesame" * 6}
    async with ServerProcess(tmp_path, "--workers", "2", **settings) as server:
        ana = await server.user("ana")
        channel = await ana.channel("log")
        await ana.mutate("setPassword", password="sesame street")
        await ana.send("query sesame { sesame: viewer { account { id } } }")
        await ana.send("{ sesame")
        async with server.http.get(f"{server.url}/graphql?query=sesame", headers=ana.headers):
            pass
        with refused("UNAUTHENTICATED"):
            await server.client("sesame").query("viewer", WHO)

        # PostgreSQL's error for this quotes the row.
        async with database.connect() as connection:
            await connection.execute("ALTER TABLE messages ADD CHECK (text <> 'open sesame')")
        with refused("INTERNAL"):
            await ana.post(channel, "open sesame")

        children = server.descendants()
        for child in children:  # a service manager signals every process
            child.terminate()
        post = ana.post(channel, "sesame, just in time")
        posted, status = await stop_during_a_post(server, database, post, server.end())
        assert posted
        assert status == 0
    assert not any(child.is_running() for child in children)

    lines = [json.loads(line) for line in server.stderr.splitlines()]
    posts = [line for line in lines if line.get("fields") == ["postMessage"]]
    assert [(post["account"], post["errors"]) for post in posts] == [
        (ana.id, ["INTERNAL"]),
        (ana.id, []),
    ]
    [fault] = [line["message"] for line in lines if line["level"] == "error"]
    assert "CheckViolationError" in fault
    for secret in ("sesame", ana.token, "#code="):
        assert secret not in server.stderr
