"""Topics in the page, while others rename, merge and archive them."""

import pytest
from playwright.async_api import expect

from tests.web.conftest import PHONE
from tests.web.steps import composer, press, say, texts


@pytest.fixture
async def ops(ana, bo):
    """A channel where bo has written once in `plan`, and then in `deploy`."""
    channel = await ana.channel("ops", bo)
    for name in ("plan", "deploy"):
        await bo.post(channel, f"about {name}", topic=name)
    return channel


def topic_field(page):
    return page.get_by_label("Topic", exact=True)


def chip(page, name):
    return page.get_by_role("navigation", name="Topics").get_by_role("link", name=name)


async def open_topic(page, name):
    await chip(page, name).click()
    await expect(chip(page, name)).to_have_attribute("aria-current", "page")


async def change(client, channel, topic, **changes):
    [found] = await client.nodes("topics", "id", channelId=channel, name=topic)
    await client.mutate("updateTopic", "id", id=found["id"], **changes)


async def names(client, channel):
    return [one["name"] for one in await client.nodes("topics", "name", channelId=channel)]


@pytest.mark.parametrize("view", ["", "?topic=deploy"])
async def test_the_composer_follows_a_rename_and_a_merge(ana, bo, ops, visit, view):
    page = await visit(ana, f"/#/channel/{ops}{view}")
    await composer(page).fill("half")
    await change(bo, ops, "deploy", name="release")
    await expect(topic_field(page)).to_have_value("release")
    await change(bo, ops, "release", name="plan", merge=True)
    await expect(topic_field(page)).to_have_value("plan")
    await expect(chip(page, "release")).to_have_count(0)
    await expect(texts(page)).to_have_text(["about plan", "about deploy"])
    await page.keyboard.type(" a thought")
    await page.reload()
    await expect(composer(page)).to_have_value("half a thought")
    await composer(page).press("Enter")
    await expect(texts(page)).to_have_text(["about plan", "about deploy", "half a thought"])
    assert await names(ana, ops) == ["plan"]


async def test_each_topic_keeps_its_draft_through_changes_while_she_is_away(ana, bo, ops, visit):
    page = await visit(ana, f"/#/channel/{ops}")
    for name in ("All topics", "plan", "deploy"):
        await open_topic(page, name)
        await expect(composer(page)).to_have_value("")
        await composer(page).fill(f"for {name}")
    await expect(chip(page, "plan").get_by_label("has a draft")).to_be_visible()
    await page.get_by_role("link", name="Needs me").click()
    await change(bo, ops, "deploy", name="plan", merge=True)
    await change(bo, ops, "plan", name="launch")

    await page.goto(f"/#/channel/{ops}")
    await expect(composer(page)).to_have_value("for All topics")
    await expect(topic_field(page)).to_have_value("launch")
    await open_topic(page, "launch")
    await expect(composer(page)).to_have_value("for plan\nfor deploy")


async def test_an_archive_is_undone_only_on_purpose(ana, bo, ops, visit):
    hers, his = [await visit(one, f"/#/channel/{ops}?topic=deploy") for one in (ana, bo)]
    await expect(topic_field(his)).to_have_value("deploy")
    await press(hers, "Edit the topic")
    await hers.get_by_role("checkbox").check()
    await press(hers, "Save")
    await expect(topic_field(hers)).to_have_value("plan")

    await expect(chip(his, "deploy (archived)")).to_be_visible()
    await say(his, "one more")
    await expect(his.get_by_text("“deploy” is archived")).to_be_visible()
    await expect(composer(his)).to_have_value("one more")
    await composer(hers).fill("typed")
    await topic_field(hers).fill("Deploy")
    await expect(hers.get_by_text("“Deploy” is archived")).to_be_visible()
    assert await names(ana, ops) == ["plan"]

    await press(his, "Bring back")
    await expect(his.get_by_text("“deploy” is archived")).to_be_hidden()
    await composer(his).press("Enter")
    await expect(texts(hers).last).to_have_text("one more")


async def test_archived_topics_are_listed_read_and_brought_back(ana, bo, ops, visit):
    await change(bo, ops, "plan", archived=True)
    page = await visit(ana, f"/#/channel/{ops}")
    await press(page, "Archived topics")
    await page.get_by_role("dialog").get_by_role("link", name="plan").click()
    await expect(texts(page)).to_have_text(["about plan"])
    await press(page, "Archived topics")
    await press(page.get_by_role("dialog"), "Bring back")
    await expect(page.get_by_text("Brought back")).to_be_visible()
    assert await names(ana, ops) == ["deploy", "plan"]


async def test_escape_and_enter_do_not_send_to_the_wrong_topic(ana, ops, visit):
    page = await visit(ana, f"/#/channel/{ops}")
    await page.locator(".message").first.hover()
    await press(page, "Reply")
    await expect(topic_field(page)).to_have_value("plan")
    await composer(page).press("Escape")
    await expect(topic_field(page)).to_have_value("deploy")

    await composer(page).fill("not")
    await topic_field(page).fill("lunch")
    await topic_field(page).press("Enter")
    await page.keyboard.type(" yet")
    await page.keyboard.press("Enter")
    await expect(texts(page).last).to_have_text("not yet")
    assert await ana.texts(ops, topic="lunch") == ["not yet"]


async def test_she_merges_by_choice_or_by_taking_a_name(ana, bo, ops, visit):
    await bo.post(ops, "about lunch", topic="lunch")
    page = await visit(ana, f"/#/channel/{ops}?topic=lunch")
    await press(page, "Edit the topic")
    await page.get_by_label("Name", exact=True).fill("Deploy")
    await press(page, "Save")
    await expect(page.get_by_text("already a topic named “deploy”")).to_be_visible()
    await page.get_by_role("button", name="Merge", exact=True).press("Enter")
    await expect(texts(page)).to_have_text(["about deploy", "about lunch"])

    await press(page, "Edit the topic")
    await press(page, "Merge into another topic…")
    await page.get_by_role("button", name="Merge", exact=True).press("Enter")
    await expect(texts(page)).to_have_text(["about plan", "about deploy", "about lunch"])
    assert await names(ana, ops) == ["plan"]


async def test_moved_messages_leave_one_view_and_enter_another(ana, bo, ops, visit):
    for text, topic in [("stray", "deploy"), ("latest plan", "plan"), ("also stray", "deploy")]:
        await bo.post(ops, text, topic=topic)
    hers = await visit(ana, f"/#/channel/{ops}?topic=deploy")
    his = await visit(bo, f"/#/channel/{ops}?topic=plan")
    await expect(texts(his)).to_have_count(2)
    stray = hers.locator(".message").nth(1)
    await stray.hover()
    await press(stray, "Move to another topic")
    await hers.get_by_label("To topic").fill("deploy")
    await press(hers, "Move")
    await expect(hers.get_by_text("It is in “deploy” already.")).to_be_visible()
    await hers.get_by_label("To topic").fill("plan")
    await hers.get_by_role("checkbox").check()
    await press(hers, "Move")
    await expect(texts(hers)).to_have_text(["about deploy"])
    await expect(texts(his)).to_have_text(["about plan", "stray", "latest plan", "also stray"])


async def test_a_view_whose_loaded_messages_all_move_shows_the_rest(ana, bo, ops, visit):
    ids = [await bo.post(ops, str(number), topic="deploy") for number in range(130)]
    await ana.mutate("markRead", "id", messageId=ids[-1])
    page = await visit(ana, f"/#/channel/{ops}?topic=deploy")
    await expect(texts(page).last).to_have_text("129")
    await bo.mutate("moveMessages", "count", messageId=ids[0], topic="numbers", andLater=True)
    await expect(texts(page)).to_have_text(["about deploy"])


async def test_the_current_topic_is_in_view_among_many(ana, bo, ops, visit):
    for number in range(14):
        await bo.post(ops, "text", topic=f"subject {number}")
    page = await visit(ana, f"/#/channel/{ops}?topic=deploy", **PHONE)
    await expect(chip(page, "deploy")).to_be_in_viewport(ratio=1)


async def test_an_idle_tab_leaves_the_draft_of_another_alone(ana, bo, ops, visit):
    idle = await visit(ana, f"/#/channel/{ops}")
    await expect(topic_field(idle)).to_have_value("deploy")
    writing = await idle.context.new_page()
    await writing.goto(idle.url)
    await composer(writing).fill("keep me")
    await writing.close()
    await change(bo, ops, "deploy", name="release")
    await expect(topic_field(idle)).to_have_value("release")
    await idle.reload()
    await expect(composer(idle)).to_have_value("keep me")
