"""A change to a message leaves alone what she has selected, opened, scrolled or typed in it."""

from playwright.async_api import expect

from tests.support.talk import answer, ask_block, post_asks, stream
from tests.web.conftest import PHONE
from tests.web.steps import press, texts

WIDE_CODE = f"```\n{'wide ' * 200}\n```"
SELECT = """(element, word) => {
  const node = element.firstChild, at = node.data.indexOf(word);
  getSelection().setBaseAndExtent(node, at, node, at + word.length);
}"""


def selection(page):
    return page.evaluate("getSelection().toString()")


async def scroll_sideways(code):
    await code.evaluate("(element) => (element.scrollLeft = 300)")


async def is_scrolled(code):
    return await code.evaluate("(element) => element.scrollLeft") == 300


async def test_an_edit_changes_only_the_paragraph_that_it_touches(ana, bo, visit):
    channel = await ana.channel("ops", bo)
    message = await bo.post(channel, f"Old start\n\nKeep these words\n\n{WIDE_CODE}")
    page = await visit(ana, f"/#/channel/{channel}")
    await page.get_by_text("Keep these words").evaluate(SELECT, "these")
    await scroll_sideways(page.locator("pre"))

    edited = f"New start\n\nAnd more\n\nKeep these words\n\n{WIDE_CODE}\n\nThe end"
    await bo.mutate("editMessage", "id", id=message, text=edited)
    paragraphs = ["New start", "And more", "Keep these words", "The end"]
    await expect(texts(page).locator("p")).to_have_text(paragraphs)
    assert await selection(page) == "these"
    assert await is_scrolled(page.locator("pre"))

    await bo.mutate("deleteMessage", "id", id=message)
    await expect(page.locator(".message-body")).to_have_text("This message was deleted.")


async def test_an_answer_and_an_edited_quote_leave_files_and_selections(ana, bo, visit):
    scout = await ana.agent("scout")
    channel = await ana.channel("ops", bo, scout)
    original = await bo.post(channel, "First wording")
    log = {"file": {"name": "build.log", "content": "one\ntwo\n"}}
    blocks = [{"text": "Keep these words"}, log, ask_block()]
    _, ask = await post_asks(scout, channel, *blocks, replyTo=original)
    pages = [await visit(ana, f"/#/channel/{channel}"), await visit(ana)]
    for page in pages:
        await page.get_by_label("Your own answer").fill("half typed")
        await page.locator(".file-lines span").evaluate(SELECT, "two")

    await bo.mutate("editMessage", "id", id=original, text="Second wording")
    for page in pages:
        await expect(page.locator(".quote, .replied-to")).to_contain_text("Second wording")
        await expect(page.get_by_label("Your own answer")).to_have_value("half typed")
        assert await selection(page) == "two"

    await answer(bo, ask)
    await bo.mutate("editMessage", "id", id=original, text="Third wording")
    await expect(pages[0].locator(".quote")).to_contain_text("Third wording")
    for page in pages:
        await expect(page.locator(".ask.answered")).to_be_visible()
        assert await selection(page) == "two"


async def test_a_selection_outlasts_a_stream(ana, visit):
    scout = await ana.agent("scout")
    channel = await ana.channel("ops", scout)
    page = await visit(ana, f"/#/channel/{channel}")
    message = await scout.post(channel, "Keep **these** words", streaming=True)
    await page.locator("[data-stream]").evaluate(SELECT, "these")

    for step, shown in [
        ({"append": " and more"}, "Keep **these** words and more"),
        ({"replace": "Keep **these** lines"}, "Keep **these** lines"),
        ({"append": " too", "done": True}, "Keep **these** lines too"),
    ]:
        await stream(scout, message, **step)
        await expect(texts(page)).to_have_text(shown)
        assert await selection(page) == "these"
    await expect(page.locator(".streaming")).to_have_count(0)
    assert await selection(page) == "these"

    await page.get_by_role("heading", level=1).click()
    await expect(texts(page).locator("strong")).to_have_text("these")


async def test_a_new_search_marks_its_own_words_in_the_same_message(ana, visit):
    await ana.post(await ana.channel("ops"), "numbat quokka")
    page = await visit(ana, "/#/search?q=numbat")
    await expect(page.locator("mark")).to_have_text("numbat")
    await page.get_by_label("Search messages").fill("quokka")
    await expect(page.locator("mark")).to_have_text("quokka")


async def test_a_phone_keeps_the_rarer_actions_in_a_menu(ana, visit):
    channel = await ana.channel("ops")
    await ana.post(channel, "A slip")
    page = await visit(ana, f"/#/channel/{channel}", **PHONE)
    await texts(page).tap()
    await expect(page.locator(".message-actions")).to_be_in_viewport(ratio=1)
    await press(page, "More actions")
    await press(page.get_by_role("dialog", name="Message actions"), "Delete")
    await press(page.get_by_role("dialog", name="Delete this message?"), "Delete")
    await expect(page.locator(".message-body")).to_have_text("This message was deleted.")


async def test_a_reaction_and_a_pin_leave_all_that_she_has_begun(ana, bo, visit):
    channel = await ana.channel("ops", bo)
    log = {"file": {"name": "build.log", "content": "wide " * 200}}
    filed = await bo.post(channel, blocks=[{"text": f"Keep these words\n\n{WIDE_CODE}"}, log])
    own = await ana.post(channel, "Hers")
    page = await visit(ana, f"/#/channel/{channel}")
    await page.get_by_text("build.log").click()
    await expect(page.locator("pre")).to_have_count(2)
    for code in await page.locator("pre").all():
        await scroll_sideways(code)
    await page.get_by_text("Keep these words").evaluate(SELECT, "these")

    async def mark(message, count):
        await bo.mutate("setReaction", "id", messageId=message, emoji="👍")
        await bo.mutate("setPinned", "id", messageId=message)
        await expect(page.locator(".message.pinned .reaction")).to_have_count(count)

    await mark(filed, 1)
    assert await selection(page) == "these"
    assert [await is_scrolled(code) for code in await page.locator("pre").all()] == [True, True]

    await texts(page).last.hover()
    await press(page, "Edit")
    await page.get_by_label("Text", exact=True).fill("half typed")
    await mark(own, 2)
    await page.keyboard.type(" on")
    await expect(page.get_by_label("Text", exact=True)).to_have_value("half typed on")


async def test_a_selection_in_a_question_outlasts_its_answer(ana, bo, visit):
    scout = await ana.agent("scout")
    channel = await ana.channel("ops", bo, scout)
    _, ask = await post_asks(scout, channel, ask_block())
    page = await visit(ana, f"/#/channel/{channel}")
    await page.get_by_text("Ship it?").evaluate(SELECT, "Ship")
    await answer(bo, ask)
    await expect(page.locator(".ask.answered")).to_be_visible()
    assert await selection(page) == "Ship"
