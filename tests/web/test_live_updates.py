"""Events change the page by themselves, with no request where they carry enough."""

import json

from playwright.async_api import expect

from tests.support.waiting import eventually
from tests.web.steps import texts


async def opened(page, path):
    """The documents that the page sends from the time that it has settled."""
    sent = []
    page.on("request", lambda request: sent.append(request.post_data or ""))
    await page.goto(path)
    await expect(page.locator("main h1")).to_be_visible()
    await page.wait_for_load_state("networkidle")
    sent.clear()
    return sent


async def test_a_stream_grows_in_place_and_survives_a_gap(ana, scout, visit):
    home = await scout.home()
    page = await visit(ana, path=None)

    def losing_one_piece(socket):
        def relay(frame):
            event = json.loads(frame).get("payload", {}).get("data", {}).get("comms", {})
            if event.get("text") != " lost":
                socket.send(frame)
            else:
                lost.append(event)

        socket.connect_to_server().on_message(relay)

    async def append(text, **fields):
        await scout.mutate("streamMessage", "id", input={"id": stream, "append": text, **fields})

    async def has_lost_it():
        return lost

    lost, so_far = [], "**One** 🙂"
    await page.route_web_socket("**/graphql", losing_one_piece)
    sent = await opened(page, f"/#/channel/{home}")
    stream = await scout.post(home, so_far, streaming=True)
    await expect(texts(page)).to_have_text([so_far])
    await (
        texts(page)
        .locator("p")
        .evaluate("({ firstChild: text }) => getSelection().setBaseAndExtent(text, 2, text, 5)")
    )
    for piece in (" <b>two", " 🙂🙂", " three"):
        await append(piece)
        await expect(texts(page)).to_have_text([so_far := so_far + piece])
    assert not any("message(id" in one or "messages(" in one for one in sent)

    await append(" lost")
    await eventually(has_lost_it)
    await append(" found")
    await expect(texts(page)).to_have_text([f"{so_far} lost found"])
    assert await page.evaluate("String(getSelection())") == "One"
    await page.locator(".streaming").hover()
    await page.get_by_role("button", name="View source").click()
    await expect(page.locator(".source")).to_have_text(f"{so_far} lost found")

    await append(".", done=True)
    await expect(texts(page).locator("strong")).to_have_text("One")


async def test_changes_to_the_fleet_read_no_list_of_channels_or_asks(ana, scout, visit):
    page = await visit(ana, path=None)
    sent = await opened(page, "/#/fleet")
    cards, sidebar = page.locator("main"), page.get_by_role("navigation", name="Crewline")

    await scout.mutate("setPresence", "presence", working=True, activity="Reading the logs")
    await expect(cards).to_contain_text("Reading the logs")
    patch = {"upsertTasks": [{"key": "a", "title": "Fix the build"}]}
    await scout.mutate("updateBoard", "writtenAt", patch=patch)
    await expect(cards).to_contain_text("Fix the build")
    assert all("agentBoards" in one and '"handles":["scout"]' in one for one in sent)

    await ana.agent("archer")
    await expect(sidebar.get_by_role("link", name="archer")).to_be_visible()
    await expect(cards).to_contain_text("archer")
    assert not any("includeArchived" in one or "asks(" in one for one in sent)
