"""Leases on paths, and the globs that they name."""

import asyncio
from fnmatch import fnmatchcase
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewline.core import globs
from tests.fleet.test_blockers import blocked
from tests.support.clients import refused
from tests.support.races import outcome
from tests.support.talk import reasons, until_listening
from tests.support.waiting import eventually


def take(client, *paths, scope="api", **arguments):
    return client.mutate("acquireLease", "id granted", scope=scope, paths=paths, **arguments)


async def holders(client):
    """With a "?" for one that waits."""
    found = await client.query("leases", "holder { handle } granted")
    return [one["holder"]["handle"] + "?" * (not one["granted"]) for one in found]


def overlap(one, other):
    return globs.overlap(*(globs.parse(globs.clean_globs([text])) for text in (one, other)))


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("src/**", "**/*.py", True),
        ("src/a*", "src/*b", True),
        ("src", "./src//deep/a.py", True),
        ("src/", "src\\a.py", True),
        (".", "a", True),
        ("conf.d", "conf.d/*.ini", True),
        ("app/[id]/page.tsx", "app/?id?/*", True),
        ("*.{js,ts}", "a.ts", True),
        ("a/**/b/**/c.py", "a/x/b/c.py", True),
        ("a/**/b/**/c.py", "a/x/y/c.py", False),
        ("src", "src2/a.py", False),
        ("src/*.py", "src/deep/a.py", False),
        ("**/*.py", "**/*.md", False),
        ("src/a.py", "**/*.md", False),
        ("v[0-4].py", "v[!0-7].py", False),
    ],
)
def test_overlap(one, other, expected):
    assert overlap(one, other) == overlap(other, one) == expected


NAMES = ["".join(letters) for size in range(1, 9) for letters in product("ab", repeat=size)]
PATTERNS = st.text("ab*?", min_size=1, max_size=4).filter(lambda text: text != "**")


@given(PATTERNS, PATTERNS)
def test_two_globs_overlap_just_when_some_name_matches_both(one, other):
    shared = any(fnmatchcase(name, one) and fnmatchcase(name, other) for name in NAMES)
    assert overlap(one, other) == shared


async def test_an_overlap_is_refused_or_waits_its_turn(server, ana, scout):
    second, third = await ana.agent("second"), await ana.agent("third")
    held = await take(scout, "src/**")
    assert await take(scout, " src/", scope="API") == held
    with refused("FAILED_PRECONDITION", "@scout holds src/** until 20"):
        await take(second, "**/*.py")
    files = ["src/[a] b.py", "docs/a.md"]
    for client, expected in ((second, [{"path": files[0]}]), (scout, [])):
        assert await client.query("leaseConflicts", "path", scope="api", paths=files) == expected

    waiting = asyncio.ensure_future(take(second, "**/*.py", waitSeconds=20))
    await until_listening(server)
    assert not (await take(third, "lib/a.py", queue=True))["granted"]
    assert await blocked(ana) == ["second LEASE scout", "third LEASE second"]
    assert await outcome(second.mutate("releaseLease", id=held["id"])) == "PERMISSION_DENIED"
    assert await scout.mutate("releaseLease", id=held["id"])
    assert (await waiting)["granted"]
    assert await holders(ana) == ["second", "third?"]
    await ana.mutate("retireAgent", "id", handle="second")
    assert await eventually(lambda: reasons(third)) == ["WORK"]
    assert await holders(ana) == ["third"]
    for wrong in ([], ["../a"], ["/etc"], [" "], ["{a,b}" * 8]):
        assert await outcome(take(scout, *wrong)) == "INVALID_ARGUMENT"


async def test_one_of_a_race_wins(ana):
    agents = [await ana.agent(f"a{number}") for number in range(5)]
    results = await asyncio.gather(
        *(outcome(take(one, f"**/{one.handle}*", "x")) for one in agents)
    )
    assert sorted(results) == ["FAILED_PRECONDITION"] * 4 + ["OK"]


async def test_a_scope_is_an_owner_sets_own_unless_a_channel_shares_it(ana, bo, scout, room):
    await take(scout, "private")
    await take(bo, "private")
    await take(scout, "shared", channelId=room)
    assert await outcome(take(bo, "shared/a")) == "FAILED_PRECONDITION"
    assert await holders(bo) == ["bo", "scout"]
    assert await bo.nodes("agentBoards", "leases { paths }") == [
        {"leases": [{"paths": ["shared"]}]}
    ]
    sibling = await ana.agent("sibling")
    assert await sibling.query("leases", "channelId") == [{"channelId": None}] * 2
    assert {"channelId": room} in await bo.query("leases", "channelId")
    await ana.change_members(room, remove=[scout])
    assert (await take(bo, "shared/a"))["granted"]
    assert await holders(ana) == ["scout"]


async def test_a_lease_lasts_its_time_or_while_its_holder_is_present(database, ana, scout):
    silent = await ana.agent("silent")
    await take(scout, "a")
    await take(scout, "b", seconds=60)
    lost = await take(silent, "c")
    await take(ana, "d")
    for _ in range(2):
        await database.advance_clock(minutes=8)
        await scout.mutate("setPresence", "presence", working=True)
    assert await ana.query("leases", "paths") == [{"paths": ["a"]}, {"paths": ["d"]}]
    await take(scout, "c")
    assert await outcome(silent.mutate("releaseLease", id=lost["id"])) == "NOT_FOUND"
    assert await holders(ana) == ["scout", "ana", "scout"]


async def test_after_a_start_a_silent_holder_has_time_to_come_back(server, database, ana, scout):
    await take(scout, "a")
    await database.advance_clock(minutes=14, seconds=30)
    await server.restart()
    for expected in (["scout"], []):
        await database.advance_clock(minutes=1)
        assert await holders(ana) == expected
