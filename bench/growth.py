"""The same requests on 100,000 and on 1,000,000 messages."""

from collections import defaultdict
from functools import partial
from itertools import cycle
from typing import Any

from bench import history, operations
from bench.chat import HITS, PAGE
from bench.client import Connection, check
from bench.crewline_server import Crewline, call, crewline_on
from bench.machine import Machine
from bench.measure import RUNS, Figures, Operation, print_table, under_load
from bench.options import Options
from bench.texts import WORDS, texts
from crewline.client.requests import Request

SIZES = {"small": 100_000, "large": 1_000_000}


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
    counted = (await call(agent, operations.channel_lengths()))["channels"]["nodes"]
    length, busiest = max((one["messages"]["totalCount"], one["id"]) for one in counted)
    middle = await call(agent, operations.cursor_at(channel=busiest, skip=length // 2))
    deep_page = operations.read(
        channel=busiest, first=PAGE, after=middle["messages"]["pageInfo"]["endCursor"]
    )
    beginning = (await call(hermit, operations.first_event()))["events"]["pageInfo"]["endCursor"]
    text, middling_word = texts(5), cycle(WORDS[100:2000:19]).__next__

    async def page(who: Connection, request: Request[Any]) -> None:
        [listing] = (await call(who, request)).values()
        check(listing["nodes"], request.document)

    async def resume() -> None:
        posts = 0
        async with server.subscribed(hermit, operations.listen(after=beginning)) as replies:
            while (kind := (await anext(replies))["comms"]["__typename"]) != "CaughtUp":
                posts += kind == "MessagePosted"
        check(posts == history.RARE_MESSAGES, posts)

    return {
        "Newest page": partial(server.read_newest, agent, busiest),
        "A deep page by cursor": partial(page, agent, deep_page),
        "Channels with unread counts": partial(page, user, operations.channels()),
        "Inbox": partial(page, user, operations.inbox()),
        "Boards": partial(page, user, operations.boards()),
        "Search, a rare word": partial(server.search, user, history.RARE_WORD),
        "Search, middling words": lambda: call(
            user, operations.search(word=middling_word(), first=HITS)
        ),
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
                for (server, timed), results in zip(sides, runs[work], strict=True):
                    await under_load([timed[work]], seconds / 20, server.cpu_seconds)
                    results.append(await under_load([timed[work]], seconds / 5, server.cpu_seconds))

    rows: list[list[str | float]] = []
    for work, both in runs.items():
        before, after = (1e3 / Figures.median(results).per_second for results in both)
        rows.append([work, before, after, f"{after / before:.2f}"])
    print_table("As data grows", ["Work", "100,000: ms", "1,000,000: ms", "Ratio"], rows)
