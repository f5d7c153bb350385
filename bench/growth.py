"""The same requests on 100,000 and on 1,000,000 messages."""

from collections import defaultdict
from functools import partial
from itertools import cycle

from bench import history
from bench.client import Connection, check
from bench.crewline_server import READ, SEARCH, Crewline, call, crewline_on, next_event
from bench.machine import Machine
from bench.measure import RUNS, Figures, Operation, print_table, under_load
from bench.options import Options
from bench.texts import WORDS, texts

SIZES = {"small": 100_000, "large": 1_000_000}

_CHANNELS = "{ channels(joined: true) { nodes { id name lastMessageAt unreadCount } } }"
_BUSIEST = """{ channels(joined: true) { nodes { id messages(first: 0) { totalCount } } } }"""
_MIDDLE = """query($channel: ID!, $skip: Int) {
    messages(channelId: $channel, first: 1, offset: $skip) { pageInfo { endCursor } } }"""
_INBOX = "{ inbox(first: 10) { nodes { id reason from { handle } message { id text } } } }"
_BOARDS = """{ agentBoards { nodes {
    stale board { agent { handle } tasks { key title state } } asks { id } } } }"""


async def _filled_databases(machine: Machine) -> None:
    """Kept in the folder, since filling them takes minutes."""
    done = machine.folder / "history-filled"
    if not done.exists():
        await machine.new_database("small")
        async with crewline_on(machine, "small") as server:
            await history.build_company(server)
        await history.add_messages(machine, "small", SIZES["small"])
        await machine.new_database("large", like="small")
        await history.add_messages(machine, "large", SIZES["large"] - SIZES["small"])
        done.touch()


async def _operations(server: Crewline) -> dict[str, Operation]:
    user, agent, hermit = [
        await server.key_for(handle) for handle in (history.USER, history.AGENT, history.HERMIT)
    ]
    counted = (await call(agent, _BUSIEST))["nodes"]
    length, busiest = max((one["messages"]["totalCount"], one["id"]) for one in counted)
    middle = (await call(agent, _MIDDLE, channel=busiest, skip=length // 2))["pageInfo"][
        "endCursor"
    ]
    beginning = (await call(hermit, "{ events(first: 1) { pageInfo { endCursor } } }"))["pageInfo"]
    text, middling_word = texts(5), cycle(WORDS[100:2000:19]).__next__

    async def page(who: Connection, document: str, **variables: object) -> None:
        check((await call(who, document, **variables))["nodes"], document)

    async def resume() -> None:
        posts = 0
        async with server.subscribed(hermit, after=beginning["endCursor"]) as socket:
            while (kind := (await next_event(socket))["__typename"]) != "CaughtUp":
                posts += kind == "MessagePosted"
        check(posts == history.RARE_MESSAGES, posts)

    return {
        "Newest page": partial(server.read_newest, agent, busiest),
        "A deep page by cursor": partial(page, agent, READ, channel=busiest, after=middle),
        "Channels with unread counts": partial(page, user, _CHANNELS),
        "Inbox": partial(page, user, _INBOX),
        "Boards": partial(page, user, _BOARDS),
        "Search, a rare word": partial(server.search, user, history.RARE_WORD),
        "Search, middling words": lambda: call(user, SEARCH, word=middling_word()),
        "Search, a common word": partial(server.search, user, "deploy"),
        "Resume, seeing few events": resume,
        "Post": lambda: server.post(agent, busiest, text()),
    }


async def run(machine: Machine, options: Options) -> None:
    seconds = options.seconds
    await _filled_databases(machine)
    for size in SIZES:
        await machine.new_database(f"{size}_copy", like=size)
    runs: dict[str, list[list[Figures]]] = defaultdict(lambda: [[], []])
    async with (
        crewline_on(machine, "small_copy") as small,
        crewline_on(machine, "large_copy") as large,
    ):
        sides = [(server, await _operations(server)) for server in (small, large)]
        for work in sides[0][1]:
            for _ in range(RUNS):
                for (server, operations), results in zip(sides, runs[work], strict=True):
                    await under_load([operations[work]], seconds / 20, server.cpu_seconds)
                    results.append(
                        await under_load([operations[work]], seconds / 5, server.cpu_seconds)
                    )

    rows: list[list[str | float]] = []
    for work, both in runs.items():
        before, after = (1e3 / Figures.median(results).per_second for results in both)
        rows.append([work, before, after, f"{after / before:.2f}"])
    print_table("As data grows", ["Work", "100,000: ms", "1,000,000: ms", "Ratio"], rows)
