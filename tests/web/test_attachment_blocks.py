"""Attachments as the page shows them."""

import asyncio

from playwright.async_api import expect

from tests.support.files import attach, noise, picture, post_upload, upload
from tests.support.talk import ask_block, ask_state, post_asks
from tests.web.conftest import PHONE
from tests.web.fingers import aim_at
from tests.web.steps import press

SCRIPT = "<script>localStorage.ran = 1</script>"
NOTE_BLOB_TYPES = """
  window.blobTypes = [];
  const create = URL.createObjectURL;
  URL.createObjectURL = (blob) => (blobTypes.push(blob.type), create(blob));
"""


async def downloaded(page, name):
    async with page.expect_download() as started:
        await press(page, f"Download {name}")
    download = await started.value
    assert download.suggested_filename == name
    return (await download.path()).read_bytes()


async def test_an_image_above_an_ask_moves_nothing_as_it_loads(ana, visit):
    scout = await ana.agent("scout")
    shot = await attach(scout, await scout.home(), picture(1600, 900), "shot.png", ask_block())
    page, may_load = await visit(ana, None, **PHONE), asyncio.Event()

    async def hold_back(route):
        await may_load.wait()
        await route.continue_()

    await page.route("**/files/**", hold_back)
    await page.goto("/")
    finger = await aim_at(page.get_by_role("button", name="Yes"))
    may_load.set()
    await expect(page.locator(".thumbnail img")).to_have_js_property("naturalWidth", 800)
    assert await finger.is_still_on_target()

    await press(page, "View shot.png")
    whole = page.get_by_role("dialog").get_by_role("img", name="shot.png")
    await expect(whole).to_have_js_property("naturalWidth", shot["width"])
    await expect(whole).to_be_in_viewport(ratio=1)
    await whole.tap()
    await expect(whole).to_have_js_property("width", 1600)


async def test_an_image_is_tried_again_and_then_outlasts_changes(ana, bo, visit):
    channel = await ana.channel("ops", bo)
    shot = await attach(bo, channel, picture(300, 200), "shot.png")
    page = await visit(ana, None)
    await page.route("**/files/**", lambda route: route.abort(), times=1)
    await page.goto(f"/#/channel/{channel}")
    await page.get_by_text("Tap to try again").click()
    image = page.locator(".thumbnail img")
    await expect(image).to_be_visible()
    source = await image.get_attribute("src")

    await bo.mutate("setReaction", "id", messageId=shot["message"], emoji="👍")
    await expect(page.locator(".reaction")).to_be_visible()
    assert await image.get_attribute("src") == source
    await bo.mutate("deleteMessage", "id", id=shot["message"])
    await expect(image).to_have_count(0)


async def test_a_long_log_shows_its_start_and_downloads_whole(ana, visit):
    channel = await ana.channel("ops")
    log, core = ("\x1b[31mfirst\x1b[0m\n" + "é" * 200_000).encode(), noise(3000)
    await attach(ana, channel, log, "build.log")
    await attach(ana, channel, core, "core.bin")
    page = await visit(ana, f"/#/channel/{channel}")
    await expect(page.locator(".attachment")).to_have_text(
        ["build.log390.6 KiB", "core.bin2.9 KiB"]
    )

    await page.get_by_text("build.log").click()
    await expect(page.locator(".file-rest")).to_contain_text("first 64 KiB")
    assert await page.locator(".file-lines code").text_content() == "first\n" + "é" * 32_760
    assert await downloaded(page, "build.log") == log
    assert await downloaded(page, "core.bin") == core


async def test_a_short_text_above_an_ask_is_read_before_she_answers(ana, visit):
    scout = await ana.agent("scout")
    plan = "".join(f"step {number}\n" for number in range(40)).encode("utf-16")
    await attach(scout, await scout.home(), plan, "plan.txt", ask_block())
    [asked] = await ana.nodes("asks", "id")
    page = await visit(ana)
    await expect(page.locator(".preview.cut")).to_contain_text("step 39")
    await press(page, "Yes")
    await expect(page.get_by_text("Not sent. Part of what came with it")).to_be_visible()
    assert await ask_state(ana, asked["id"]) == "PENDING"
    await press(page, "Read the rest first")
    await press(page, "Yes")
    await expect(page.locator(".ask.answered")).to_be_visible()


async def test_html_and_svg_are_only_ever_text_or_plain_bytes(ana, visit):
    channel = await ana.channel("ops")
    svg = f'<svg xmlns="http://www.w3.org/2000/svg">{SCRIPT}</svg>'
    files = {"a.html": SCRIPT, "a.svg": svg, "a.png": svg}
    for name, content in files.items():
        await attach(ana, channel, content.encode(), name)
    page = await visit(ana, None)
    await page.add_init_script(NOTE_BLOB_TYPES)
    await page.goto(f"/#/channel/{channel}")

    await page.get_by_text("a.svg").click()
    await expect(page.locator(".file-lines code")).to_have_text(svg)
    for name, content in files.items():
        assert await downloaded(page, name) == content.encode()
    assert await page.evaluate("blobTypes") == ["application/octet-stream"] * 3
    await expect(page.locator("main :is(img, script)")).to_have_count(0)
    assert await page.evaluate("localStorage.ran") is None


async def test_a_messages_actions_do_not_cover_its_download_button(ana, visit):
    channel = await ana.channel("ops")
    await ana.post(channel, "Here it comes")
    await attach(ana, channel, b"text", "a.log")
    page = await visit(ana, f"/#/channel/{channel}", **PHONE)
    finger = await aim_at(page.get_by_role("button", name="Download a.log"))
    await page.get_by_text("a.log").tap()
    await expect(page.get_by_role("button", name="Reply")).to_be_visible()
    assert (await finger.is_over())[1] == "Download a.log"


async def test_files_in_what_an_ask_answers_and_in_its_replies_are_named(ana, scout, visit):
    home = await scout.home()
    shot = await attach(scout, home, picture(30, 20), "before.png")
    asking, _ = await post_asks(scout, home, ask_block(), replyTo=shot["message"])
    await post_upload(scout, home, await upload(scout, b"text", "newer.log"), replyTo=asking)
    page = await visit(ana)
    await expect(page.locator(".replied-to")).to_contain_text("With it came before.png")
    await expect(page.locator(".ask-replies")).to_contain_text("With it came newer.log")
    await page.goto(f"/#/channel/{home}")
    await expect(page.locator(".quote").first).to_contain_text("before.png")
