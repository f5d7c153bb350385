"""Random operations by random accounts, against a model of who sees what.

MODEL_GAMES, MODEL_STEPS and MODEL_SEED ask for more games, longer ones and other ones.
"""

import os
from random import Random

import aiohttp
from hypothesis import HealthCheck, Phase, given, note, seed, settings
from hypothesis import strategies as st

from tests.model.account_steps import create_agent, retire_agent
from tests.model.channel_steps import (
    add_member,
    create_channel,
    create_group,
    open_default_channel,
    remove_member,
)
from tests.model.follower import Follower
from tests.model.game import Game
from tests.model.mending_steps import (
    delete_group,
    leave_channel,
    move_group,
    rename_account,
    take_back_channel,
)
from tests.model.message_steps import delete, pin, post, post_attachment, react, upload
from tests.model.work_steps import add_work, claim_next, end_work, take_lease
from tests.support.servers import Deployment

GAMES = int(os.environ.get("MODEL_GAMES", 2))
STEPS = int(os.environ.get("MODEL_STEPS", 80))


# A game stops at the first step that differs, and is too slow to be worth shrinking.
@seed(int(os.environ.get("MODEL_SEED", 1)))
@settings(max_examples=GAMES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(random=st.randoms(use_true_random=True))
async def test_the_server_agrees_with_the_model(cluster, tmp_path_factory, random):
    async with (
        cluster.migrated_database() as database,
        aiohttp.ClientSession() as http,
        Deployment(database, tmp_path_factory.mktemp("game"), http) as deployment,
        Game(await deployment.start(loop_guard_items=STEPS), random, note) as game,
    ):
        await game.play(STEPS)


async def test_a_game_across_owners(server):
    """Steps that a short random game seldom reaches. An agent is named by the step that made it."""
    async with Game(server, Random(1)) as game:
        first = next(iter(game.world.roles))
        assert await game.force("ana", create_agent, organizationId=first)
        assert await game.force("ana", create_agent, parent="agent0")
        assert await game.force("bo", create_agent, organizationId=first)
        assert await game.force("bo", open_default_channel, agent="agent2")

        # Its guests see neither its anchor, nor who is above agent1.
        attached = {"anchor": "agent0", "membership": "EXPLICIT", "members": ["agent1"]}
        assert await game.force("ana", create_channel, **attached)
        users_own = {"channelId": list(game.world.channels)[-1], "add": ["agent2"]}
        assert not await game.force("agent1", add_member, **users_own)
        assert await game.force("ana", add_member, **users_own)

        shared = {"channelId": users_own["channelId"]}
        assert await game.force("agent1", add_work, **shared, assignee=None, after=[])
        [first_item] = game.world.work
        assert await game.force("agent1", add_work, **shared, assignee=None, after=[first_item])
        assert await game.force("agent2", claim_next, **shared)
        assert not await game.force("agent1", end_work, id=first_item)
        assert await game.force("agent2", end_work, id=first_item, state="DONE")
        assert await game.force("agent2", claim_next, **shared)
        assert await game.force("agent2", take_lease, **shared, paths=["src/**"])
        assert not await game.force("agent1", take_lease, **shared, paths=["**/*.md"])

        alone = {"organizationId": first, "access": "PRIVATE", "members": []}
        assert await game.force("agent1", create_channel, **alone)
        written = list(game.world.channels)[-1]
        assert await game.force("ana", post, channelId=written)
        assert not await game.force("agent1", add_member, channelId=written, add=["agent2"])

        assert await game.force("bo", retire_agent, handle="agent2")
        assert await game.force("ana", retire_agent, handle="agent1")
        assert not game.world.takes_part("bo", users_own["channelId"])
        assert game.world.channels[written].members == {"ana"}


async def test_a_game_of_mending(server):
    async with Game(server, Random(1)) as game:
        world = game.world
        first = next(iter(world.roles))
        assert await game.force("ana", create_group, organizationId=first, visibility="SHARED")
        [outer] = world.groups
        assert await game.force("ana", create_group, parentId=outer)
        inner = list(world.groups)[-1]
        assert await game.force("ana", create_channel, groupId=inner, access="PUBLIC", members=[])
        [channel] = world.channels

        # bo is away while a group is hidden, and comes back without what it held.
        away = await Follower(game.players["bo"].client).start()
        for group, visibility in [(outer, "OWNER"), (inner, None), (outer, "SHARED")]:
            assert await game.force("ana", move_group, id=group, toTop=True, visibility=visibility)
        await away.apply(world, await away.replayed_events())
        away.check(world)

        assert await game.force("ana", delete_group, id=inner, moveContents=True)
        assert await game.force("ana", leave_channel, channelId=channel)
        assert await game.force("ana", rename_account, handle="ana", newHandle="red")
        assert await game.force("red", rename_account, handle="red", newHandle="blue")
        assert await game.force("bo", rename_account, handle="bo", newHandle="red")
        assert not await game.force("red", take_back_channel)
        assert await game.force("blue", take_back_channel)


async def test_a_game_with_attachments_and_reactions(server):
    async with Game(server, Random(1)) as game:
        world = game.world
        shared = {"organizationId": next(iter(world.roles)), "access": "PRIVATE", "members": ["bo"]}
        assert await game.force("ana", create_channel, **shared)
        there = {"channelId": list(world.channels)[-1]}
        assert await game.force("bo", upload)
        assert not await game.force("ana", post_attachment, **there)
        assert await game.force("bo", post_attachment, **there)
        assert not await game.force("bo", post_attachment, **there)

        for who, emoji, on in [("bo", "👍", True), ("ana", "👀", True), ("ana", "👍", True)]:
            assert await game.force(who, react, emoji=emoji, on=on)
        assert await game.force("bo", react, emoji="👍", on=False)
        assert await game.force("bo", pin, pinned=True)
        assert await game.force("ana", remove_member, **there, remove=["bo"])
        assert not await game.force("bo", react, on=True)
        assert await game.force("ana", delete)
        assert not await game.force("ana", react, on=True)
