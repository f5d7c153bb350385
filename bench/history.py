"""Fills a database with a company's worth of accounts, channels and messages."""

import asyncio
import random
from dataclasses import dataclass
from itertools import accumulate

from bench import operations
from bench.crewline_server import Crewline, call
from bench.machine import Machine
from bench.texts import WORDS, chat_text
from crewline.client.types import TaskPatch
from crewline.core.settings import Settings
from crewline.store.accounts.callers import Caller
from crewline.store.database import Database, Db
from crewline.store.events import log
from crewline.store.messages import posting
from crewline.store.rows import TextBlock

USERS = 50
AGENTS_EACH = 19  # 1,000 accounts, and a home channel for each of 950 agents
TEAM_CHANNELS_EACH = 21  # which makes 2,000 channels
TOPICS = ["general", "general", "builds", "reviews"]
RARE_WORD = "xylophone"
RARE_MESSAGES = 10

# Who is measured: a user, one of her agents, and one that is in no team channel.
USER, AGENT, HERMIT = "user0", "agent0-0", f"agent0-{AGENTS_EACH - 1}"

_POSTS_A_COMMIT = 250


@dataclass
class _Room:
    id: int
    members: list[Caller]


async def build_company(server: Crewline) -> None:
    """Through the API. The hermit's home holds the only messages with the rare word."""
    source = random.Random(0)
    for number in range(USERS):
        user = await server.user(f"user{number}")
        agents = [await server.agent(user, f"agent{number}-{n}") for n in range(AGENTS_EACH)]
        for agent in agents:
            tasks: list[TaskPatch] = [
                {"key": f"t{n}", "title": chat_text(source, 60)} for n in range(10)
            ]
            await call(agent, operations.write_tasks(tasks=tasks))
            agent.close()
        for _ in range(TEAM_CHANNELS_EACH):
            await server.channel([user, agents[0], *source.sample(agents[1:-1], 6)])
    home = (await call(await server.key_for(HERMIT), operations.bearings()))["viewer"][
        "homeChannel"
    ]
    assert home
    user = await server.key_for(USER)
    for _ in range(RARE_MESSAGES):
        await server.post(user, home["id"], f"{chat_text(source)} {RARE_WORD}")


async def add_messages(machine: Machine, database: str, count: int) -> None:
    """Through the store's own `post`, many to a commit. A few channels get most of them."""
    async with Database(machine.url_of(database), Settings()) as pool:
        # Two halves with no author in common, so that they never wait for each other.
        halves = [await pool.run(_rooms, parity) for parity in (0, 1)]

        async def fill(rooms: list[_Room]) -> None:
            source = random.Random(count + rooms[0].id)
            weights = list(accumulate(1 / rank for rank in range(1, len(rooms) + 1)))
            for _ in range(count // 2 // _POSTS_A_COMMIT):
                chosen = source.choices(rooms, cum_weights=weights, k=_POSTS_A_COMMIT)
                await pool.transact(_post_in, chosen, source)
                await pool.run(log.number)
                await pool.run(log.vacuum_pending)

        await asyncio.gather(*map(fill, halves))
    await machine.settle(database)


async def _rooms(db: Db, parity: int) -> list[_Room]:
    records = await db.rows(
        """
        SELECT c.id, array_agg((a.id, a.handle, a.kind, a.owner_id, a.paused) ORDER BY a.id)
        FROM channels c JOIN participants p ON p.channel_id = c.id
        JOIN accounts a ON a.id = p.account_id JOIN accounts owner ON owner.id = a.owner_id
        WHERE ascii(right(owner.handle, 1)) % 2 = $parity AND c.name <> $hermit
        GROUP BY c.id ORDER BY c.kind, md5(c.name)
        """,
        parity=parity,
        hermit=HERMIT,
    )
    return [_Room(id, [Caller(*member) for member in members]) for id, members in records]


async def _post_in(db: Db, rooms: list[_Room], source: random.Random) -> None:
    for room in rooms:
        author, other = source.sample(room.members, 2)
        greeting = f"@{other.handle}" if source.random() < 0.1 else source.choice(WORDS)
        blocks: list[posting.BlockDraft] = [TextBlock(f"{greeting} {chat_text(source, 120)}")]
        draft = posting.Draft(room.id, source.choice(TOPICS), None, blocks, False, None)
        post = posting.new_post(author, draft, await posting.find_terms(draft), b"")
        await posting.post_all(db, [post], wait=True)
