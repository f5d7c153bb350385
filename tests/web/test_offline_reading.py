"""What she has just read stays readable offline, and only for as long as it is hers to read."""

import pytest
from playwright.async_api import expect

from tests.web.fingers import TWO_FRAMES
from tests.web.steps import press, texts

STORED = """async () => {
  const result = (asked) => new Promise((done) => (asked.onsuccess = () => done(asked.result)));
  const database = await result(indexedDB.open("crewline"));
  const records = database.transaction("records").objectStore("records");
  return JSON.stringify(await result(records.getAll()));
}"""


@pytest.fixture
async def room(ana, bo):
    return await bo.channel("ops", ana)


async def until_stored(page, text, present=True):
    for _ in range(200):
        if (text in await page.evaluate(STORED)) == present:
            return
        await page.wait_for_timeout(50)
    pytest.fail(f"{text!r} is {'not' if present else 'still'} stored")


async def read_and_leave(visit, user, room):
    page = await visit(user, f"/#/channel/{room}")
    await expect(texts(page).first).to_have_text("the plan")
    await until_stored(page, "the plan")
    await page.get_by_role("link", name="Fleet").click()
    return page


async def test_it_survives_leaving_and_a_reload_and_then_catches_up(ana, bo, room, visit):
    await bo.post(room, "the plan")
    mistake = await bo.post(room, "a password")
    page = await read_and_leave(visit, ana, room)
    await bo.mutate("deleteMessage", "id", id=mistake)
    await until_stored(page, "a password", present=False)
    await bo.post(room, "missed")
    await page.evaluate("navigator.serviceWorker.ready.then(() => {})")

    await page.context.set_offline(True)
    await page.get_by_role("link", name="ops").click()
    await expect(texts(page)).to_have_text(["the plan"])
    await page.locator(".topic-line a").click()
    await expect(page.get_by_text("The start of this topic.")).to_be_visible()
    await page.reload()
    await expect(texts(page)).to_have_text(["the plan"])
    await expect(page.get_by_text("Offline.")).to_be_visible()

    await page.context.set_offline(False)
    await expect(page.get_by_text("Offline.")).to_be_hidden()
    await bo.post(room, "live")
    await expect(texts(page)).to_have_text(["the plan", "missed", "live"])


@pytest.mark.parametrize("offline", [False, True], ids=["watching", "offline"])
async def test_it_goes_when_she_loses_access(ana, bo, room, visit, offline):
    await bo.post(room, "the plan")
    page = await read_and_leave(visit, ana, room)
    await page.context.set_offline(offline)
    await page.go_back()
    await expect(texts(page)).to_have_text(["the plan"])
    await bo.change_members(room, remove=[ana])
    await page.context.set_offline(False)
    await expect(texts(page)).to_have_count(0)
    await until_stored(page, "the plan", present=False)


async def test_nothing_stays_after_signing_out(ana, bo, room, visit):
    await bo.post(room, "the plan")
    page = await read_and_leave(visit, ana, room)
    await page.goto("/#/settings")
    await press(page, "Sign out")
    await expect(page.get_by_label("Password")).to_be_visible()
    assert await page.evaluate(STORED) == "[]"


async def test_it_opens_at_her_place_and_says_where_it_ends(ana, bo, room, visit):
    ids = [await bo.post(room, f"m{number}") for number in range(200)]
    page = await visit(ana, f"/#/message/{ids[100]}")
    await expect(page.locator(".target")).to_be_in_viewport()
    await page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    await page.context.set_offline(True)
    # She has gone back to what she had seen already.
    for pixels in (300, -300):
        await page.get_by_role("log").evaluate("(log, by) => log.scrollBy(0, by)", pixels)
        await page.evaluate(TWO_FRAMES)
    await page.get_by_role("link", name="Fleet").click()
    await page.get_by_role("link", name="ops").click()
    reading = page.get_by_text("m100", exact=True)
    await expect(reading).to_be_in_viewport()
    await page.reload()
    await expect(reading).to_be_in_viewport()
    await expect(page.locator(".timeline-start")).to_have_text(
        "Earlier messages need a connection."
    )

    await page.context.set_offline(False)
    await expect(page.get_by_text("need a connection")).to_have_count(0)
    await expect(page.get_by_text("Offline.")).to_be_hidden()
    await expect(reading).to_be_in_viewport()


async def test_nothing_is_missed_while_a_page_that_began_offline_connects(ana, bo, room, visit):
    await bo.post(room, "the plan")
    page, passes = await read_and_leave(visit, ana, room), False

    async def hold_back_the_start(route):
        is_start = "...Startup" in route.request.post_data
        await (route.abort() if is_start and not passes else route.continue_())

    await page.route("**/graphql", hold_back_the_start)
    await page.reload()
    await page.get_by_role("link", name="ops").click()
    await expect(texts(page)).to_have_text(["the plan"])
    await bo.post(room, "meanwhile")
    passes = True
    await expect(texts(page)).to_have_text(["the plan", "meanwhile"])
