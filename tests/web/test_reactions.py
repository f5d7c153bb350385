"""Reactions and pins in the page."""

from playwright.async_api import expect

from tests.support.talk import ask
from tests.web.conftest import PHONE
from tests.web.fingers import aim_at, option
from tests.web.steps import press, texts


def react(client, message, emoji, on=True):
    return client.mutate("setReaction", "id", messageId=message, emoji=emoji, on=on)


def chips(page):
    return page.locator(".reaction:visible")


async def test_she_picks_a_reaction_sees_who_reacted_and_takes_it_back(ana, bo, visit):
    channel = await ana.channel("ops", bo)
    message = await bo.post(channel, "Shipped")
    page = await visit(ana, f"/#/channel/{channel}")
    dialog = page.get_by_role("dialog")
    await texts(page).hover()
    await press(page, "React")
    await press(dialog, "🎉")
    await expect(chips(page)).to_have_text(["🎉1"])
    await react(bo, message, "🎉")
    await expect(chips(page)).to_have_text(["🎉2"])
    await expect(chips(page)).to_have_attribute("aria-pressed", "true")

    await press(page, "Who reacted")
    await expect(dialog.locator("dd")).to_have_text("you and @bo")
    await dialog.get_by_label("Or any other emoji").fill("nice")
    await press(dialog, "React")
    await expect(dialog.get_by_role("alert")).to_contain_text("one emoji")
    await dialog.get_by_label("Or any other emoji").fill("🦆")
    await press(dialog, "React")
    await expect(chips(page)).to_have_text(["🎉2", "🦆1"])

    await chips(page).first.click()
    await expect(chips(page)).to_have_text(["🎉1", "🦆1"])
    await expect(chips(page).first).to_have_attribute("aria-pressed", "false")
    await bo.mutate("deleteMessage", "id", id=message)
    await expect(chips(page)).to_have_count(0)


async def test_others_reactions_and_pins_move_no_control(ana, bo, visit):
    scout = await ana.agent("scout")
    channel = await ana.channel("ops", bo, scout)
    first, second = await bo.post(channel, "First"), await bo.post(channel, "Second")
    asked = await ask(scout, channel)
    for emoji in ("👍", "🚀"):
        await react(bo, second, emoji)
    page = await visit(ana, f"/#/channel/{channel}", **PHONE)
    rocket = page.get_by_role("button", name="🚀")
    fingers = [await aim_at(option(page, asked, "Yes")), await aim_at(rocket)]

    await react(bo, second, "👍", on=False)
    await react(scout, second, "🚀")
    await react(bo, first, "👀")
    await bo.mutate("setPinned", "id", messageId=second)
    await expect(page.get_by_role("img", name="Pinned")).to_be_visible()
    await expect(chips(page)).to_have_text(["👀1", "🚀2"])
    assert [await finger.is_still_on_target() for finger in fingers] == [True, True]


async def test_a_channels_pins_are_listed_and_lead_to_their_messages(ana, bo, visit):
    channel = await ana.channel("ops", bo)
    rules, _ = await bo.post(channel, "The **rules**"), await bo.post(channel, "The rota")
    page = await visit(ana, f"/#/channel/{channel}")
    await texts(page).last.hover()
    await press(page, "Pin")
    await press(page, "Pinned messages")
    dialog = page.get_by_role("dialog")
    await expect(dialog.locator(".markdown")).to_have_text(["The rota"])

    finger = await aim_at(dialog.get_by_role("button", name="Unpin").first)
    await bo.mutate("setPinned", "id", messageId=rules)
    await expect(dialog.locator(".markdown")).to_have_text(["The rota", "The rules"])
    await finger.control.click()
    await expect(dialog.locator(".markdown")).to_have_text(["The rules"])
    await dialog.get_by_role("link").click()
    await expect(page.locator(".target .pinned")).to_contain_text("The rules")
    await expect(dialog).to_have_count(0)


async def test_her_own_reaction_is_given_room_between_two_asks(ana, visit):
    scout = await ana.agent("scout")
    channel = await ana.channel("ops", scout)
    await ask(scout, channel)
    await scout.post(channel, "Between")
    await ask(scout, channel)
    page = await visit(ana, f"/#/channel/{channel}", viewport={"width": 900, "height": 1200})
    await texts(page).hover()
    await press(page, "React")
    await press(page.get_by_role("dialog"), "👀")
    await expect(chips(page)).to_be_in_viewport(ratio=1)
    await expect(page.locator(".slot.cut")).to_have_count(0)


async def test_open_pins_go_when_she_is_removed(ana, bo, visit):
    channel = await bo.channel("ops", ana)
    await bo.mutate("setPinned", "id", messageId=await bo.post(channel, "The rules"))
    page = await visit(ana, f"/#/channel/{channel}")
    await press(page, "Pinned messages")
    await expect(page.get_by_role("dialog")).to_contain_text("The rules")
    await bo.change_members(channel, remove=[ana])
    await expect(page.get_by_text("The rules")).to_have_count(0)
