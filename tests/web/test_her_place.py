"""A conversation opens where she left off, and only what she has seen becomes read."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.support.talk import ask, stream
from tests.support.waiting import PATIENCE
from tests.web.conftest import PHONE
from tests.web.fingers import aim_at
from tests.web.steps import composer, press, question, say, texts

SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""
ON_SCREEN = """() => {
  const view = document.querySelector(".timeline").getBoundingClientRect();
  const bar = document.querySelector(".unread-bar").getBoundingClientRect();
  return [...document.querySelectorAll(".timeline .message-body")].filter((body) => {
    const box = body.getBoundingClientRect();
    return box.top >= Math.max(view.top, bar.bottom) - 4 && box.bottom <= view.bottom + 4;
  }).map((body) => body.textContent.trim());
}"""


@pytest.fixture
async def room(ana, bo):
    return await ana.channel("ops", bo)


async def post_many(author, channel, first, last, **fields):
    return [await author.post(channel, f"m{n}", **fields) for n in range(first, last + 1)]


def message(page, text):
    body = page.locator(".message-body").get_by_text(text, exact=True)
    return page.locator(".timeline [data-id]").filter(has=body)


def new_line(page):
    return page.locator("[data-id]:has(.divider.new) .markdown")


async def until_unread(user, channel, count):
    async with asyncio.timeout(PATIENCE):
        while (await user.query("channel", "unreadCount", id=channel))["unreadCount"] != count:
            await asyncio.sleep(0.05)


async def first_unread(user, channel):
    [first] = await user.nodes("messages", "text", channelId=channel, fromUnread=True, first=1)
    return first["text"]


async def scroll(page, pixels):
    await page.locator(".timeline").evaluate("(log, by) => log.scrollBy(0, by)", pixels)


async def test_a_backlog_of_thousands_opens_at_its_start(sql, ana, bo, room, visit):
    read = await bo.post(room, "m1")
    await ana.mutate("markRead", "id", messageId=read)
    await sql(f"""
        WITH c AS (UPDATE channels SET last_position = 3000 WHERE id = {room}),
            t AS (UPDATE topics SET last_position = 3000, message_count = 3000)
        INSERT INTO messages
            (id, channel_id, position, topic_id, author_id, created_at, state, text)
        SELECT nextval('ids'), channel_id, n, topic_id, author_id, created_at, state, 'm' || n
        FROM messages, generate_series(2, 3000) n WHERE id = {read}""")
    page = await visit(ana, path=None, **PHONE)
    async with page.expect_response(lambda reply: "markSeen" in (reply.request.post_data or "")):
        await page.goto(f"/#/channel/{room}")
    await expect(new_line(page)).to_have_text("m2")
    await expect(new_line(page)).to_be_in_viewport()
    last_seen = (await page.evaluate(ON_SCREEN))[-1]
    assert await first_unread(ana, room) == f"m{int(last_seen[1:]) + 1}"

    await press(page, "Mark all read")
    await until_unread(ana, room, 0)
    await expect(page.locator(".unread-bar")).to_be_hidden()


async def test_jumping_and_replying_leave_the_unseen_unread(ana, bo, room, visit):
    await post_many(bo, room, 1, 39)
    mention = await bo.post(room, "@ana look")
    ids = await post_many(bo, room, 41, 90)
    page = await visit(ana, f"/#/channel/{room}")
    await expect(new_line(page)).to_have_text("m1")
    seen = set(await page.evaluate(ON_SCREEN))
    await until_unread(ana, room, 90 - len(seen))

    await message(page, "m3").locator(".message").hover()
    await press(message(page, "m3"), "Reply")
    await say(page, "on it")
    await expect(page.get_by_text("goes below the unread ones")).to_be_visible()
    await expect(message(page, "m3")).to_be_in_viewport()

    await press(page, "Jump to latest")
    await expect(texts(page).last).to_have_text("on it")
    await expect(page.locator(".unsent")).to_have_count(0)
    seen |= set(await page.evaluate(ON_SCREEN)) - {"on it"}
    await until_unread(ana, room, 90 - len(seen))
    assert await ana.nodes("inbox", "message { id }") == [{"message": {"id": mention}}]

    # As a search hit does.
    await page.goto(f"/#/message/{ids[8]}")
    await expect(page.locator(".target")).to_be_in_viewport()
    seen |= set(await page.evaluate(ON_SCREEN))
    await until_unread(ana, room, 90 - len(seen))
    await press(page, f"{90 - len(seen)} unread")
    await expect(new_line(page)).not_to_have_text("m1")
    await expect(new_line(page)).to_be_in_viewport()


async def test_reading_part_of_a_backlog_is_kept(ana, bo, room, visit):
    await post_many(bo, room, 1, 70)
    page = await visit(ana, f"/#/channel/{room}")
    await expect(new_line(page)).to_have_text("m1")
    while True:
        read = int((await page.evaluate(ON_SCREEN))[-1][1:])
        await until_unread(ana, room, 70 - read)
        if read >= 35:
            break
        await scroll(page, 300)
    await page.reload()
    await expect(new_line(page)).to_have_text(f"m{read + 1}")
    await expect(new_line(page)).to_be_in_viewport()


async def test_a_background_tab_reads_nothing_and_returns_to_what_is_new(ana, bo, room, visit):
    await bo.post(room, "before")
    page = await visit(ana, f"/#/channel/{room}")
    await until_unread(ana, room, 0)
    await page.evaluate(SET_HIDDEN, True)
    await post_many(bo, room, 1, 60)
    await expect(page.get_by_role("link", name="ops 60")).to_be_visible()
    await page.evaluate(SET_HIDDEN, False)
    await expect(new_line(page)).to_have_text("m1")
    await expect(new_line(page)).to_be_in_viewport()
    await until_unread(ana, room, 60 - int((await page.evaluate(ON_SCREEN))[-1][1:]))


async def test_a_phone_that_was_cut_off_returns_to_what_is_new(ana, bo, room, visit):
    await bo.post(room, "before")
    page = await visit(ana, f"/#/channel/{room}", **PHONE)
    await until_unread(ana, room, 0)
    await page.evaluate(SET_HIDDEN, True)
    await page.context.set_offline(True)
    await post_many(bo, room, 1, 90)
    await page.evaluate(SET_HIDDEN, False)
    await page.context.set_offline(False)
    await expect(new_line(page)).to_have_text("m1")
    await expect(new_line(page)).to_be_in_viewport()


async def test_returning_to_an_open_ask_does_not_move_it(ana, scout, visit):
    home = await scout.home()
    await ask(scout, home, question("Ship it?", "yes"))
    page = await visit(ana, f"/#/channel/{home}")
    await until_unread(ana, home, 0)
    before = await page.locator(".option").bounding_box()
    await page.evaluate(SET_HIDDEN, True)
    await post_many(scout, home, 1, 40)
    async with page.expect_response(lambda reply: '"size":0' in (reply.request.post_data or "")):
        await page.evaluate(SET_HIDDEN, False)
    await expect(page.locator(".unread-bar")).to_be_visible()
    assert await page.locator(".option").bounding_box() == before


async def test_a_page_left_open_reads_nothing_until_she_is_back(ana, bo, room, visit):
    await bo.post(room, "before")
    page = await visit(ana, path=None)
    await page.clock.install()
    await page.goto(f"/#/channel/{room}")
    await until_unread(ana, room, 0)
    await page.clock.fast_forward("06:00")
    await bo.post(room, "@ana at night")
    await expect(texts(page).last).to_have_text("@ana at night")
    await page.clock.run_for(2_000)
    await expect(page.get_by_role("link", name="ops 1")).to_be_visible()
    # As after an upgrade. The composer takes the focus by itself.
    await page.reload()
    await expect(new_line(page)).to_have_text("@ana at night")
    await expect(composer(page)).to_be_focused()
    await page.clock.run_for(2_000)
    # By the time that this has come, she would have been marked as reading.
    await bo.post(room, "later")
    await expect(page.get_by_role("link", name="ops 2")).to_be_visible()
    assert await first_unread(ana, room) == "@ana at night"
    await page.mouse.move(600, 300)
    await until_unread(ana, room, 0)
    assert await ana.nodes("inbox", "id") == []


async def test_after_one_topic_the_new_line_is_at_the_other_and_marking_unread_holds(
    ana, bo, room, visit
):
    for text in ("a1", "b1", "a2", "b2", "a3"):
        await bo.post(room, text, topic=text[0])
    page = await visit(ana, f"/#/channel/{room}?topic=a")
    await until_unread(ana, room, 2)
    await page.goto(f"/#/channel/{room}")
    await expect(new_line(page)).to_have_text("b1")
    await until_unread(ana, room, 0)

    await message(page, "a2").locator(".message").hover()
    await press(message(page, "a2"), "Mark unread")
    await expect(new_line(page)).to_have_text("a2")
    await bo.post(room, "b3", topic="b")
    await expect(page.get_by_role("link", name="ops 4")).to_be_visible()
    await page.get_by_role("link", name="Fleet").click()
    assert await first_unread(ana, room) == "a2"
    await page.go_back()
    await until_unread(ana, room, 0)


async def test_a_badge_goes_with_its_message(ana, bo, room, visit):
    page = await visit(ana, f"/#/channel/{room}?topic=quiet")
    await expect(page.get_by_text("The start of this topic.")).to_be_visible()
    mistake = await bo.post(room, "oops", topic="loud")
    await expect(page.locator(".badge:visible")).to_have_count(2)
    await bo.mutate("deleteMessage", "id", id=mistake)
    await expect(page.locator(".badge:visible")).to_have_count(0)


async def test_an_old_message_shows_its_date(sql, ana, bo, room, visit):
    old = await bo.post(room, "ancient")
    await bo.post(room, "fresh")
    await sql(f"UPDATE messages SET created_at = '2020-01-31T12:00Z' WHERE id = {old}")
    page = await visit(ana, f"/#/message/{old}", locale="en-US", timezone_id="UTC")
    await expect(page.locator(".divider")).to_contain_text(["January 31, 2020", "Today"])
    await expect(page.locator(".target time")).to_contain_text("Jan 31, 2020")
    await page.goto("/#/search?q=ancient")
    await expect(page.locator(".hit time")).to_have_text("Jan 31, 2020")


async def test_what_she_reads_stays_put_while_messages_above_it_grow(ana, scout, visit):
    home = await scout.home()
    above = await post_many(scout, home, 1, 20)
    growing = await scout.post(home, "one\ntwo\nthree", streaming=True)
    await post_many(scout, home, 21, 70)
    page = await visit(ana, f"/#/message/{growing}")
    await expect(page.locator(".target")).to_be_in_viewport()
    # Only its last line is left on the screen.
    await scroll(
        page,
        await page.evaluate("""
        document.querySelector(".target").getBoundingClientRect().bottom - 20
          - document.querySelector(".timeline").getBoundingClientRect().top"""),
    )
    place = (await message(page, "m28").bounding_box())["y"]
    await stream(scout, growing, append="\nmore" * 30 + "\nend")
    await expect(page.locator(".target")).to_contain_text("end")
    # As an image does when it loads.
    await page.locator(f'[data-id="{above[-2]}"] .message-body').evaluate("""async (body) => {
      body.style.paddingBottom = "300px";
      for (const _ of "123") await new Promise(requestAnimationFrame);
    }""")
    assert abs((await message(page, "m28").bounding_box())["y"] - place) < 1.5


async def test_a_small_scroll_escapes_a_stream(ana, scout, visit):
    growing = await scout.post(await scout.home(), "line\n" * 80, streaming=True)
    page = await visit(ana, f"/#/channel/{await scout.home()}")
    await press(page, "Jump to latest")
    await scroll(page, -8)
    top = await page.locator(".timeline").evaluate("(log) => log.scrollTop")
    await stream(scout, growing, append="more\n" * 10 + "end")
    await expect(page.get_by_role("button", name="Jump to latest")).to_be_visible()
    assert await page.locator(".timeline").evaluate("(log) => log.scrollTop") == top


async def test_what_the_bar_covers_is_not_read(ana, bo, room, visit):
    await post_many(bo, room, 1, 39)
    mention = await bo.post(room, "@ana look")
    await post_many(bo, room, 41, 70)
    page = await visit(ana, f"/#/channel/{room}", **PHONE)
    await expect(page.locator(".unread-bar")).to_be_visible()
    seen = set(await page.evaluate(ON_SCREEN))
    await until_unread(ana, room, 70 - len(seen))
    covered = await page.locator(f'[data-id="{mention}"] .message-body').bounding_box()
    await scroll(page, covered["y"] - (await page.locator(".unread-bar").bounding_box())["y"])
    seen |= set(await page.evaluate(ON_SCREEN))
    await until_unread(ana, room, 70 - len(seen))
    assert await ana.nodes("inbox", "message { id }") == [{"message": {"id": mention}}]


async def test_the_end_of_a_stream_that_is_cut_off_is_not_read(ana, scout, visit):
    room = await ana.channel("team", scout)
    await ask(scout, room, question("First?", "yes"))
    growing = await scout.post(room, "So far", streaming=True)
    await ask(scout, room, question("Second?", "yes"))
    page = await visit(ana, f"/#/channel/{room}", viewport={"width": 900, "height": 1400})
    await until_unread(ana, room, 1)
    await stream(scout, growing, append="\n\nand\n\nmore\n\n@ana the end", done=True)
    await expect(page.locator(".slot.cut .markdown")).to_contain_text("the end")
    async with page.expect_response(lambda reply: "markSeen" in (reply.request.post_data or "")):
        await scout.post(room, "later")
    assert await first_unread(ana, room) == "So far\n\nand\n\nmore\n\n@ana the end"
    await press(page, "Show all")
    await until_unread(ana, room, 0)


async def test_a_message_taller_than_the_screen_is_read_at_its_end(ana, bo, room, visit):
    await bo.post(room, "before")
    await bo.mutate("deleteMessage", "id", id=await bo.post(room, "a mistake"))
    await bo.post(room, "line\n\n" * 80)
    page = await visit(ana, f"/#/channel/{room}", **PHONE)
    await until_unread(ana, room, 1)
    await scroll(page, 10_000)
    await until_unread(ana, room, 0)


@pytest.mark.parametrize("after", [0, 60], ids=["short", "long"])
async def test_the_toolbar_under_her_mouse_stays_put(ana, scout, visit, after):
    home = await scout.home()
    await post_many(scout, home, 1, after // 2)
    growing = await scout.post(home, "one", streaming=True)
    aimed_at = await scout.post(home, "two", streaming=True)
    await post_many(scout, home, 1, after)
    page = await visit(ana, f"/#/message/{aimed_at}")
    await page.locator(".target .message").hover()
    link = page.locator(".target").get_by_role("button", name="Copy link")
    await link.hover()
    finger = await aim_at(link)
    await stream(scout, growing, append="\nmore" * 5 + "\nend")
    await stream(scout, aimed_at, done=True)
    await expect(page.locator(f'[data-id="{growing}"]')).to_contain_text("end")
    await expect(page.locator(".target .published")).to_be_visible()
    assert await finger.is_still_on_target()


async def test_a_reload_at_night_is_not_her_last_visit(ana, visit):
    page = await visit(ana, path=None, locale="en-US", timezone_id="UTC")
    await page.clock.install(time="2030-01-31T20:00:00Z")
    await page.goto("/")
    digest = page.get_by_role("link", name="Since I was away")
    await expect(digest).to_be_visible()
    await page.clock.fast_forward("06:00:00")
    await page.reload()
    await expect(digest).to_be_visible()
    await page.clock.fast_forward("06:00:00")
    await digest.click()
    await expect(page.get_by_label("Period")).to_contain_text("last visit: Jan 31, 2030, 8:00")
