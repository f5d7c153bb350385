"""Search, and the switcher."""

from playwright.async_api import expect

from tests.web.steps import press


async def test_back_from_a_hit_keeps_the_results_and_the_place(ana, bo, visit):
    room, other = await bo.channel("ops", ana), await bo.channel("other", ana)
    ids = [await bo.post(room, f"build {number}") for number in range(40)]
    await bo.post(other, "build secret")
    page = await visit(ana, "/#/search?q=build")
    await page.get_by_role("button", name="Show more").press("Enter")
    await expect(page.locator(".hit")).to_have_count(41)
    chosen = page.locator(".hit").get_by_text("build 8", exact=True)
    await chosen.scroll_into_view_if_needed()
    before = await chosen.bounding_box()
    await chosen.click()
    await expect(page.locator(".target")).to_contain_text("build 8")

    await bo.mutate("deleteMessage", "id", id=ids[0])
    await bo.change_members(other, remove=[ana])
    await expect(page.get_by_role("link", name="other")).to_have_count(0)
    await page.go_back()
    await expect(page.locator(".hit")).to_have_count(40)
    assert abs((await chosen.bounding_box())["y"] - before["y"]) < 1.5
    await expect(page.locator(".hit").last).to_contain_text("This message was deleted.")


async def test_an_author_or_a_day_is_enough(sql, ana, bo, visit):
    room = await ana.channel("ops", bo)
    old = await ana.post(room, "long ago")
    await sql(f"UPDATE messages SET created_at = '2020-02-01T03:00Z' WHERE id = {old}")
    await bo.post(room, "just now")
    page = await visit(ana, "/#/search", timezone_id="America/New_York")
    await page.get_by_label("Author").select_option("bo")
    await expect(page.locator(".hit .markdown")).to_have_text(["just now"])
    await page.get_by_label("Author").select_option("")
    for label in ("From", "To"):
        await page.get_by_label(label, exact=True).fill("2020-01-31")
    await expect(page.locator(".hit .markdown")).to_have_text(["long ago"])
    await page.reload()
    await expect(page.locator(".hit .markdown")).to_have_text(["long ago"])


async def test_the_switcher_finds_channels_people_and_topics(ana, bo, scout, visit):
    room = await ana.channel("ops", bo)
    await ana.channel("ops-archive")
    await bo.post(room, "rolling", topic="Release train")
    page = await visit(ana)
    for typed, option, title in [
        ("#OPS", "ops", "ops"),
        ("@bo", "@bo", "bo"),
        ("scout", "@scout", "scout"),
        ("train", "Release train", "ops"),
    ]:
        await press(page, "Ctrl K")
        await page.get_by_label("Where to").fill(typed)
        await expect(page.get_by_role("option").first).to_contain_text(option)
        await page.keyboard.press("Enter")
        await expect(page.locator("h1")).to_have_text(title)
    await expect(page.locator(".topics [aria-current]")).to_contain_text("Release train")
