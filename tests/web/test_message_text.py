"""What is sent is what is seen, however long, and the sender learns whom it missed."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.support.talk import ask, reasons
from tests.web.conftest import PHONE, PLAIN_HTTP_HOST
from tests.web.steps import composer, press, question, say

CLIPBOARD = ["clipboard-read", "clipboard-write"]
PROSE = "## Plan\n\n" + "A **bold** step that takes a while.\n\n" * 150 + "@bo use quokkaqueue"
LOG = "".join(
    f"12:00:{n:03} \x1b[31mERROR\x1b[0m   *job* <{n}> failed\n    in __init__ of `worker`\n"
    for n in range(85)
)


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


async def test_on_a_phone_any_message_can_be_copied_and_its_source_read(ana, scout, visit):
    home = await scout.home()
    source = "@ana **bold**, [a link](https://x.test) and   <b>tags</b>\n" + "\nline\n" * 60
    await scout.post(home, source)
    page = await visit(ana, "/", permissions=CLIPBOARD, **PHONE)
    await page.get_by_role("button", name="View source").tap()
    assert await page.get_by_role("dialog").locator("pre").text_content() == source
    await press(page, "Close")

    await page.goto(f"/#/channel/{home}")
    await page.get_by_text("line", exact=True).last.tap()
    copier = page.get_by_role("button", name="Copy text")
    await expect(copier).to_be_in_viewport(ratio=1)
    await copier.tap()
    await expect(page.get_by_text("Copied")).to_be_visible()
    assert await clipboard(page) == source

    file = {"file": {"name": "a.txt", "content": "  in the file"}}
    asked = {"ask": {"questions": [question("Run `it`?", "yes")]}}
    await scout.post(home, blocks=[{"text": "*First*"}, file, asked])
    await page.get_by_text("First", exact=True).tap()
    await page.get_by_role("button", name="More actions").tap()
    await page.get_by_role("button", name="View source").tap()
    shown = await page.get_by_role("dialog").locator("pre").text_content()
    assert shown == "*First*\n\n  in the file\n\nRun `it`?\n- yes"


async def test_long_text_goes_as_a_document_and_a_log_reads_as_a_log(ana, bo, visit):
    channel = await ana.channel("ops", bo)
    page = await visit(ana, f"/#/channel/{channel}", permissions=CLIPBOARD)
    await composer(page).fill(PROSE)
    await expect(page.get_by_text("goes as a document")).to_be_visible()
    await composer(page).press("Enter")
    document = page.locator(".document").last
    await expect(document.get_by_role("heading")).to_have_text("Plan")
    await expect(document).to_contain_text("Folded document")
    await expect(document.get_by_text("quokkaqueue")).not_to_be_in_viewport()
    await press(document, "Show all")
    await expect(document.get_by_role("heading")).to_be_in_viewport()
    await document.get_by_text("quokkaqueue").click()
    await expect(document.get_by_text("quokkaqueue")).to_be_in_viewport()
    assert await reasons(bo) == ["MENTION"]

    assert len(LOG) > 6_000
    await say(page, LOG)
    await expect(document).to_contain_text("Folded log")
    await press(document, "Show all")
    plain = LOG.replace("\x1b[31m", "").replace("\x1b[0m", "")
    assert await document.locator("pre code").inner_text() == plain
    await press(page.locator(".message").last, "Copy text")
    await expect(page.get_by_text("Copied")).to_be_visible()
    assert await clipboard(page) == LOG

    too_long = "é" * (256 * 1024 + 1)
    await say(page, too_long)
    await expect(page.get_by_text("Too long to send: 513 KiB")).to_contain_text("holds 512 KiB")
    await page.reload()
    await expect(page.locator(".message")).to_have_count(2)
    assert await composer(page).input_value() == too_long

    await page.goto("/#/search?q=quokkaqueue")
    await expect(page.locator(".hit .document mark")).to_have_text("quokkaqueue")


async def test_a_document_that_loads_late_or_is_drawn_again_moves_nothing(ana, bo, scout, visit):
    channel = await ana.channel("ops", bo, scout)
    blocks = [
        {"file": {"name": "plan.md", "content": PROSE, "document": True}},
        {"file": {"name": "a.diff", "content": "-old\n+new\n"}},
    ]
    await scout.post(channel, "Earlier", topic="before")
    message = await scout.post(channel, blocks=blocks)
    page = await visit(ana, path=None)
    released = asyncio.Event()

    async def hold_contents(route):
        if "content(" in route.request.post_data:
            await released.wait()
        await route.continue_()

    await page.route("**/graphql", hold_contents)
    await page.goto(f"/#/channel/{channel}")
    body = page.locator(f"[data-id='{message}'] .message-body")
    await expect(body).to_contain_text("Loading…")
    before = await body.bounding_box()
    released.set()
    await expect(body.get_by_role("heading")).to_have_text("Plan")
    assert await body.bounding_box() == before

    await body.get_by_text("a.diff").click()
    await expect(body.locator(".gi")).to_be_visible()
    await press(body, "Show all")
    before = await body.bounding_box()
    topic = (await ana.query("message", "topic { id }", id=message))["topic"]["id"]
    await bo.mutate("updateTopic", "id", id=topic, name="renamed")
    await expect(page.locator(".topic-line").last).to_have_text("renamed")
    assert await body.bounding_box() == before
    await page.unroute_all(behavior="ignoreErrors")


async def test_the_sender_is_told_whom_a_post_an_edit_or_a_reply_missed(ana, bo, scout, visit):
    sleeper = await ana.agent("sleeper")
    channel = await ana.channel("ops", scout, sleeper)
    asked = await ask(scout, channel, question("Deploy?", "yes", "no"))
    page = await visit(ana, f"/#/channel/{channel}")
    note = page.locator(".message").last.locator(".delivery")

    await page.locator(".message").hover()
    await press(page, "Reply")
    await expect(page.get_by_text("A reply does not answer the ask.")).to_be_visible()
    await say(page, "yes, go")
    await expect(note).to_contain_text("answer")
    assert (await ana.query("ask", "state", id=asked))["state"] == "PENDING"

    await say(page, "@bo @sleeper @scuot look")
    for missed in ("@bo", "@sleeper", "offline", "@scuot"):
        await expect(note).to_contain_text(missed)
    await expect(note).to_be_in_viewport(ratio=1)
    await press(note, "Dismiss")
    await expect(note).to_be_empty()

    await say(page, "@scout look")
    await expect(page.locator(".message:not(.unsent)").last).to_contain_text("@scout look")
    await expect(page.locator(".unsent")).to_have_count(0)
    await expect(note).to_be_empty()
    await composer(page).press("ArrowUp")
    await page.get_by_label("Text", exact=True).fill("@scout and @nobody look")
    await press(page, "Save")
    await expect(note).to_contain_text("@nobody")

    await page.reload()
    await page.locator(".message").last.hover()
    await press(page, "Who has seen it")
    await expect(page.get_by_role("dialog")).to_contain_text("@nobody")


@pytest.mark.parametrize("host", ["127.0.0.1", PLAIN_HTTP_HOST])
async def test_code_and_task_lists_are_copied_as_they_were_sent(ana, visit, host):
    channel = await ana.channel("ops")
    code = "if a < b:\n\tprint('&amp;')"
    await ana.post(channel, f"```python\n{code}\n```\n\n- [x] build\n- [ ] ship")
    page = await visit(ana, f"/#/channel/{channel}", host, permissions=CLIPBOARD)
    await press(page, "Copy code")
    await expect(page.get_by_text("Copied")).to_be_visible()
    await composer(page).press("Control+v")
    await expect(composer(page)).to_have_value(code)

    await expect(page.locator(".task-box.done")).to_have_count(1)
    await page.locator(".markdown ul").select_text()
    assert (await page.evaluate("String(getSelection())")).strip() == "[x] build\n[ ] ship"
