"""Servers on one database agree, and can be watched."""

import asyncio
import json
import logging

import pytest

from crewline.server.logs import JsonLines
from tests.operations.helpers import WHO, contents, metrics, status_of
from tests.support.clients import refused
from tests.support.streams import StreamEnded

TOKEN = "a-token-for-prometheus"


@pytest.fixture(params=["polling", "redis"])
async def pair(request, deployment, redis):
    url = redis.url if request.param == "redis" else None
    return [await deployment.start(redis_url=url, failures_per_ten_minutes=2) for _ in range(2)]


async def test_credentials_limits_presence_and_revocation_agree(pair):
    one, two = pair
    ana = await one.user("ana")
    scout = await ana.agent("scout")
    channel = await ana.channel("log", scout)

    # The request's fingerprint is keyed by the server secret.
    posted = await scout.post(channel, "hello", idempotencyKey="k")
    assert await scout.on(two).post(channel, "hello", idempotencyKey="k") == posted

    await ana.mutate("setPassword", password="correct horse")
    session = await one.client().mutate("signIn", "token", handle="ana", password="correct horse")
    assert await two.client(session["token"]).mutate("signOut")
    with refused("UNAUTHENTICATED"):
        await one.client(session["token"]).query("viewer", WHO)

    for server in pair:
        with refused("UNAUTHENTICATED"):
            await server.client().mutate("signIn", "token", handle="ana", password="wrong")
    for server in pair:
        with refused("RATE_LIMITED"):
            await server.client().mutate("signIn", "token", handle="ana", password="correct horse")

    async with ana.on(two).subscribe() as events:
        await scout.mutate("setPresence", "presence", working=True)
        assert (await events.next("AgentPresenceChanged"))["entry"]["presence"] == "WORKING"
    assert await ana.on(two).nodes("roster", "presence") == [{"presence": "WORKING"}]

    async with scout.on(two).subscribe() as events:
        await ana.mutate("revokeApiKey", id=scout.key_id)
        with refused("UNAUTHENTICATED"):
            await scout.on(two).query("viewer", WHO)
        with pytest.raises(StreamEnded) as ended:
            await events.next("MessagePosted")
    assert ended.value.code == "UNAUTHENTICATED"


async def test_servers_that_start_together_migrate_once(deployment, empty_database):
    servers = await asyncio.gather(
        *(deployment.start(database_url=empty_database.url) for _ in range(4))
    )
    stored = await contents(empty_database.url)
    for table in ("alembic_version", "server_secret", "accounts", "organizations", "events"):
        assert len(stored[table]) == 1
    assert len({server.running.services.secret for server in servers}) == 1


async def test_it_is_ready_only_while_the_database_answers(server, database, cluster):
    assert await status_of(server.client(), "/readyz") == 200
    await cluster.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS false")
    await cluster.execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
        f" WHERE datname = '{database.name}'"
    )
    assert await status_of(server.client(), "/readyz") == 503
    assert await status_of(server.client(), "/healthz") == 200
    assert (await metrics(server.admin))["crewline_database_up"] == 0
    await cluster.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS true")
    assert await status_of(server.client(), "/readyz") == 200


async def test_only_the_operator_reads_the_metrics(deployment, server, ana):
    scraped = await deployment.start(metrics_token=TOKEN)
    for outsider in (server.client(), server.client(TOKEN), scraped.client(), ana.on(scraped)):
        assert await status_of(outsider, "/metrics") == 401
    before = await metrics(scraped.client(TOKEN))
    await ana.channel("log")
    await ana.nodes("inbox", "id", waitSeconds=0)
    with refused("NOT_FOUND"):
        await ana.post("1", "nowhere")
    async with ana.subscribe():
        after = await metrics(server.admin)
    grown = {name: value - before[name] for name, value in after.items()}
    assert grown["crewline_operation_seconds_count mutation"] == 2
    assert grown["crewline_operation_seconds_count wait"] == 1
    assert grown["crewline_operation_seconds_sum mutation"] > 0
    assert grown["crewline_errors_total NOT_FOUND"] == 1
    assert grown["crewline_event_log_position"] > 0
    assert after["crewline_listeners"] == 1


@pytest.mark.parametrize("name", ["crewline.live.hub", "asyncio", "uvicorn.error", "mcp.server"])
def test_the_log_leaves_out_what_an_exception_or_a_library_quotes(name):
    secret = "hunter" + "2"
    wording, arguments = {
        "crewline.live.hub": ("Background work failed", ()),
        "uvicorn.error": ("Bad request %s", (secret,)),
    }.get(name, (f"Failed on {secret}", ()))
    try:
        raise ValueError(secret)
    except ValueError as error:
        failure = (ValueError, error, error.__traceback__)
    line = JsonLines().format(logging.LogRecord(name, 40, "a.py", 7, wording, arguments, failure))
    assert secret not in line
    assert json.loads(line)["exception"] == "ValueError"
    assert "raise ValueError" in json.loads(line)["stack"]
