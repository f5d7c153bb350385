"""The web app in Chromium: how soon a phone shows an ask, and what an open tab requests."""

import asyncio
import json
import random
import re
import shutil
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from statistics import median

from playwright.async_api import Browser, BrowserContext, Page, Request, async_playwright

from bench.client import Connection, check
from bench.crewline_server import Crewline, call, crewline_on
from bench.machine import Machine
from bench.measure import Line, print_table
from bench.options import Options
from bench.streams import Stream
from bench.texts import chat_text
from crewline.client import operations
from crewline.client.types import AskInput, BlockInput, BoardPatch

AGENTS = 30
MESSAGES_EACH = 30
ASKS = 10
MENTIONS = 20
VISITS = 5
ROUND_TRIP_MS = 150
BYTES_A_SECOND = 10e6 / 8
CPU_SLOWDOWN = 4

_QUESTION = "May I deploy"
# The message is handled after the frame has been painted.
_NOTE_WHEN_READABLE = f"""window.readable = new Promise((resolve) => {{
  const look = () => {{
    const shown = document.querySelector(".ask")?.textContent.includes("{_QUESTION}");
    if (!shown) return requestAnimationFrame(look);
    const painted = new MessageChannel();
    painted.port1.onmessage = () => resolve(performance.now());
    painted.port2.postMessage(null);
  }};
  look();
}});"""


@dataclass
class _Fleet:
    server: Crewline
    owner: Connection
    channels: dict[Connection, str]  # one for each agent
    browser: Browser

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server.port}"

    async def phone(self) -> BrowserContext:
        """Signed in, with nothing in its cache."""
        return await self.browser.new_context(
            viewport={"width": 390, "height": 800},
            is_mobile=True,
            has_touch=True,
            storage_state={
                "origins": [
                    {
                        "origin": self.url,
                        "localStorage": [
                            {"name": "crewline:token", "value": json.dumps(self.owner.token)}
                        ],
                    }
                ]
            },
        )


async def _write_task(agent: Connection, key: str, title: str) -> None:
    patch: BoardPatch = {"upsertTasks": [{"key": key, "title": title}]}
    await call(agent, operations.update_board(patch=patch))


async def _ask(server: Crewline, agent: Connection, channel: str, context: str) -> None:
    ask: AskInput = {
        "questions": [{"text": f"{_QUESTION}?", "options": [{"label": "Yes"}, {"label": "No"}]}]
    }
    blocks: list[BlockInput] = [{"text": context}, {"ask": ask}]
    await server.post_input(agent, {"channelId": channel, "blocks": blocks})


@asynccontextmanager
async def _fleet_with_backlog(machine: Machine) -> AsyncIterator[_Fleet]:
    chromium, source = shutil.which("chromium"), random.Random(0)
    check(chromium, "This needs chromium on PATH.")
    await machine.new_database("browsed")
    async with crewline_on(machine, "browsed") as server, async_playwright() as playwright:
        owner = await server.user("owner")
        agents = await server.accounts(AGENTS, owner)
        channels = {agent: await server.channel([owner, agent]) for agent in agents}
        for number, (agent, channel) in enumerate(channels.items()):
            for task in range(5):
                await _write_task(agent, f"t{task}", chat_text(source, 60))
            for _ in range(MESSAGES_EACH):
                await server.post(agent, channel, chat_text(source, 200))
            if number < MENTIONS:
                await server.post(agent, channel, f"@owner {chat_text(source, 200)}")
            if number < ASKS:
                await _ask(server, agent, channel, chat_text(source, 300))
        await server.settle()
        browser = await playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--no-proxy-server"]
        )
        yield _Fleet(server, owner, channels, browser)


async def _visit(phone: BrowserContext, url: str) -> tuple[float, int]:
    """In a new tab: the seconds until an ask is painted, and the requests that left by then."""
    page = await phone.new_page()
    devtools = await phone.new_cdp_session(page)
    network = {"downloadThroughput": BYTES_A_SECOND, "uploadThroughput": BYTES_A_SECOND}
    await devtools.send("Network.enable")
    await devtools.send(
        "Network.emulateNetworkConditions", {"offline": False, "latency": ROUND_TRIP_MS, **network}
    )
    await devtools.send("Emulation.setCPUThrottlingRate", {"rate": CPU_SLOWDOWN})
    await page.add_init_script(_NOTE_WHEN_READABLE)
    await page.goto(url)
    milliseconds = await asyncio.wait_for(page.evaluate("window.readable"), 60)
    requests = await page.evaluate(
        """(by) => performance.getEntries()
            .filter((one) => one.transferSize > 0 && one.startTime < by).length""",
        milliseconds,
    )
    await page.close()
    return milliseconds / 1e3, requests


async def _phone(fleet: _Fleet, options: Options) -> list[Line]:
    first, later = [], []
    for _ in range(VISITS):
        phone = await fleet.phone()
        first.append(await _visit(phone, fleet.url))
        later += [await _visit(phone, fleet.url) for _ in range(2)]
        await phone.close()
    lines: list[Line] = []
    for name, visits, target in (("first visit", first, "1.5"), ("later visits", later, "0.5")):
        seconds, requests = (median(figures) for figures in zip(*visits, strict=True))
        lines.append([f"On a phone, until an ask is readable: {name}, s", seconds, target])
        lines.append(["Requests until then", requests, ""])
    return lines


async def _work(fleet: _Fleet, seconds: int) -> None:
    """Each second, each agent streams five pieces and makes one other write, and one is added."""
    server, source = fleet.server, random.Random(1)

    async def one_agent(agent: Connection, channel: str) -> None:
        stream = await Stream.start(server, agent, channel, chat_text(source, 4_000))
        for turn in range(seconds * 5):
            await asyncio.sleep(source.uniform(0.1, 0.3))
            if not stream.is_whole:
                await stream.append()
            if turn % 15 == 0:
                await server.post(agent, channel, chat_text(source, 200))
            elif turn % 15 == 5:
                await _write_task(agent, "t0", f"Step {turn}")
            elif turn % 15 == 10:
                await call(agent, operations.set_presence(working=True, activity=f"Step {turn}"))
        await stream.finish()

    async def newcomers() -> None:
        for _ in range(seconds):
            await asyncio.sleep(1)
            await server.accounts(1, fleet.owner)

    await asyncio.gather(newcomers(), *(one_agent(*each) for each in fleet.channels.items()))


async def _requests_during_work(fleet: _Fleet, page: Page, seconds: int) -> Counter[str]:
    """By the first field or fragment of each."""
    requests: Counter[str] = Counter()

    def count(request: Request) -> None:
        if body := request.post_data_json:
            requests.update(re.findall(r"\{\W*(\w+)", body["query"])[:1])

    await page.wait_for_load_state("networkidle")
    page.on("request", count)
    await _work(fleet, seconds)
    return requests


async def _busy_tab(fleet: _Fleet, options: Options) -> list[Line]:
    seconds = round(options.seconds * 2)
    lines: list[Line] = []
    for view, path in (("Needs me", ""), ("Fleet", "fleet")):
        phone = await fleet.phone()
        page = await phone.new_page()
        await page.goto(f"{fleet.url}/#/{path}")
        requests = await _requests_during_work(fleet, page, seconds)
        await phone.close()
        kinds = ", ".join(f"{count} {name}" for name, count in requests.most_common())
        measure = f"Requests from {view} during {seconds} s of a busy fleet ({kinds})"
        lines.append([measure, requests.total(), ""])
    return lines


ROWS = {"phone": _phone, "busy-tab": _busy_tab}


async def run(machine: Machine, options: Options) -> None:
    async with _fleet_with_backlog(machine) as fleet:
        lines = [line for row in options.chosen(ROWS) for line in await ROWS[row](fleet, options)]
    print_table("The web app", ["Measure", "Result", "Target"], lines)
