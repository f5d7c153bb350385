"""A message is sent once, in time and to the right topic, whatever befalls tab or network."""

from datetime import datetime, timedelta

import pytest
from playwright.async_api import expect

from tests.web.steps import composer, press, say, texts


async def lose_posts(route):
    if "postMessage" in route.request.post_data:
        return await route.abort()
    return await route.continue_()


async def lose_replies(route):
    """Posts are stored, but the page learns nothing of them over HTTP."""
    if "postMessage" in route.request.post_data:
        await route.fetch()
    elif "postedMessage" not in route.request.post_data:
        return await route.continue_()
    return await route.abort()


@pytest.fixture
async def ops(ana, bo):
    channel = await ana.channel("ops", bo)
    await bo.post(channel, "first", topic="plan")
    return channel


async def test_another_tab_sends_what_a_closed_one_could_not(ana, ops, visit):
    closing = await visit(ana, f"/#/channel/{ops}")
    other = await closing.context.new_page()
    await other.clock.install()
    await other.goto(closing.url)
    await expect(texts(other)).to_have_text(["first"])
    await closing.route("**/graphql", lose_posts)
    await say(closing, "do not lose me")
    await expect(other.locator(".unsent")).to_contain_text("Not sent")
    await closing.close()
    await other.clock.fast_forward(5_000)
    await expect(texts(other)).to_have_text(["first", "do not lose me"])
    await expect(other.locator(".unsent")).to_have_count(0)


async def test_a_stored_message_whose_reply_is_lost_shows_once(ana, bo, ops, visit):
    page = await visit(ana, f"/#/channel/{ops}")
    await page.route("**/graphql", lose_replies)
    async with page.expect_event("requestfailed"):
        await say(page, "only once")
    await bo.post(ops, "seen")
    await expect(texts(page)).to_have_text(["first", "only once", "seen"])
    await expect(page.locator(".unsent")).to_have_count(0)

    await page.unroute_all(behavior="ignoreErrors")
    await say(page, "only once")
    await expect(texts(page)).to_have_text(["first", "only once", "seen", "only once"])
    assert len(await ana.texts(ops)) == 4


@pytest.mark.parametrize("was_stored", [False, True])
async def test_a_message_left_for_hours_is_not_sent_unasked(ana, ops, visit, was_stored):
    closing = await visit(ana, f"/#/channel/{ops}")
    await closing.route("**/graphql", lose_replies if was_stored else lose_posts)
    async with closing.expect_event("requestfailed"):
        await say(closing, "deploy now")
    await closing.unroute_all(behavior="ignoreErrors")
    await closing.close()

    page = await closing.context.new_page()
    await page.clock.set_system_time(datetime.now() + timedelta(hours=9))
    await page.goto(closing.url)
    if not was_stored:
        await expect(page.locator(".unsent")).to_contain_text("did not get through then")
        assert await ana.texts(ops) == ["first"]
        await press(page, "Retry")
    await expect(texts(page)).to_have_text(["first", "deploy now"])
    await expect(page.locator(".unsent")).to_have_count(0)


async def test_a_delayed_message_follows_its_topic_and_undoes_no_archive(ana, bo, ops, visit):
    page = await visit(ana, f"/#/channel/{ops}")
    await page.route("**/graphql", lose_posts)
    await say(page, "late")
    await expect(page.locator(".unsent")).to_contain_text("Not sent")
    [topic] = await bo.nodes("topics", "id", channelId=ops)
    await bo.mutate("updateTopic", "id", id=topic["id"], name="launch", archived=True)
    await page.unroute_all(behavior="ignoreErrors")
    await page.reload()
    await expect(page.locator(".unsent")).to_contain_text("“launch” is archived")
    await press(page, "Retry")
    await expect(texts(page)).to_have_text(["first", "late"])
    assert await ana.texts(ops, topic="launch") == ["first", "late"]


async def test_she_is_told_when_a_draft_cannot_be_kept(ana, ops, visit):
    page = await visit(ana, f"/#/channel/{ops}")
    await page.evaluate("localStorage.setItem('filler', 'x'.repeat(5_240_000))")
    await say(page, "y" * 3900)
    await expect(page.get_by_text("no room to keep this draft")).to_be_visible()
    await expect(page.get_by_text("storage is full")).to_be_visible()
    await expect(composer(page)).to_have_value("y" * 3900)
