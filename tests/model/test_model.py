"""Random operations by random accounts, against a model of who sees what.

MODEL_GAMES, MODEL_STEPS and MODEL_SEED ask for more games, longer ones and other ones.
"""

import os

import aiohttp
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.model.game import Game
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
        Game(await deployment.start(loop_guard_items=STEPS), random) as game,
    ):
        await game.play(STEPS)
