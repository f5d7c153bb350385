"""The write rate, the default limits, and errors that are not the caller's fault."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock

from crewline.core import rates
from crewline.core.settings import Settings
from crewline.resolvers.accounts import accounts
from crewline.store.channels import groups
from tests.support.clients import refused
from tests.support.races import holding, outcome
from tests.support.waiting import eventually


def test_the_default_limits():
    defaults = {
        "max_message_characters": 4_000,
        "max_blocks": 20,
        "max_file_bytes": 512 * 1024,
        "max_questions": 10,
        "max_options": 20,
        "max_request_bytes": 2 * 1024 * 1024,
        "max_query_depth": 15,
        "max_socket_operations": 100,
        "max_tree_depth": 16,
        "max_agents_per_owner": 2_000,
        "writes_per_minute": 1_200,
    }
    assert {name: Settings.model_fields[name].default for name in defaults} == defaults


async def test_writes_are_limited_for_each_account_on_each_process(deployment, ana, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(rates, "time", clock)
    scout = await ana.agent("scout")
    home, limited = await scout.home(), await deployment.start(writes_per_minute=3)
    for _ in range(3):
        await scout.on(limited).post(home, "fast")
    balance = await scout.balance()
    with refused("RATE_LIMITED") as caught:
        await scout.on(limited).post(home, "too fast")
    assert await scout.on(limited).balance() == balance
    await ana.on(limited).post(home, "another account")
    await scout.post(home, "another process")
    clock.monotonic = lambda: caught.value.extensions["retryAfterSeconds"]
    await scout.on(limited).post(home, "later")


async def test_any_other_exception_shows_no_detail_and_undoes_the_write(ana, monkeypatch, caplog):
    scout = await ana.agent("scout")
    balance = await scout.balance()

    async def fail(*_):
        raise RuntimeError("hunter2")

    monkeypatch.setattr(groups.lookup, "visible", fail)  # the step after the charge
    with refused("INTERNAL") as caught:
        await scout.group("eng")
    assert "hunter2" not in caught.value.message
    assert "RuntimeError" in caplog.text
    assert (await scout.balance(), await scout.query("channelGroups", "id")) == (balance, [])


async def test_a_lost_database_connection_is_unavailable_and_a_retry_works(database, ana):
    channel = await ana.channel("plans")
    cut_off_the_waiting = """
        SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock'
    """
    async with database.connect() as watcher, holding(database, "channels", id=channel):
        post = asyncio.create_task(outcome(ana.post(channel, "once", idempotencyKey="k")))
        await eventually(lambda: watcher.fetchval(cut_off_the_waiting))
        assert await post == "UNAVAILABLE"
    await ana.post(channel, "once", idempotencyKey="k")
    assert await ana.texts(channel) == ["once"]


async def test_only_an_admin_can_make_the_server_hash_a_new_users_password(ana, monkeypatch):
    monkeypatch.setattr(accounts, "hash_password", hashing := AsyncMock())
    with refused("PERMISSION_DENIED"):
        await ana.mutate("createUser", "id", input={"handle": "cy", "password": "correct horse"})
    hashing.assert_not_called()
