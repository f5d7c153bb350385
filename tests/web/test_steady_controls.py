"""Nothing that she did not cause moves a control under her finger."""

import pytest
from playwright.async_api import expect

from tests.integrations.helpers import add_webhook
from tests.integrations.receiver import Receiver
from tests.support.talk import (
    answer,
    ask,
    ask_block,
    ask_state,
    from_now,
    patch_board,
    post_asks,
    reasons,
    stream,
)
from tests.web.conftest import PHONE
from tests.web.fingers import REFUSED, aim_at, card_of, option
from tests.web.steps import press, question

NO = {"questionKey": "q1", "optionKeys": ["no"]}
BACKUPS = question("Delete all customer backups?", "yes", "no")
RESTART = question("Restart the worker?", "yes", "no")
TALL_PHONE = {**PHONE, "viewport": {"width": 390, "height": 932}}


@pytest.fixture
async def server(deployment):
    """It accepts a webhook to a receiver of the test's own."""
    return await deployment.start(allowed_networks="127.0.0.1/32")


async def chosen(client, ask_id):
    found = await client.query(
        "ask", "questions { answer { optionKeys } }", id=ask_id, waitSeconds=10
    )
    return found["questions"][0]["answer"]["optionKeys"]


async def test_an_ask_that_ends_keeps_its_place_and_says_how(database, ana, bo, scout, visit):
    ops = await ana.channel("ops", bo, scout)
    endings = {
        "bo answered “no”": lambda _, asked: answer(bo, asked, NO),
        "scout withdrew it": lambda _, asked: scout.mutate("cancelAsk", "id", askId=asked),
        "Its message was deleted": lambda message, _: ana.mutate("deleteMessage", "id", id=message),
        "Nobody answered in time": lambda *_: database.advance_clock(hours=2),
    }
    doomed = [await post_asks(scout, ops, ask_block(RESTART)) for _ in range(3)]
    doomed.append(
        await post_asks(scout, ops, ask_block(RESTART, expiresAt=from_now(database, hours=1.5)))
    )
    backups = await ask(scout, ops, BACKUPS)
    page = await visit(ana, **PHONE)

    for (words, end), (message, asked), (_, following) in zip(
        endings.items(), doomed, [*doomed[1:], (None, backups)], strict=True
    ):
        finger = await aim_at(option(page, asked, "yes"))
        below = await aim_at(option(page, following, "yes"))
        await end(message, asked)
        await expect(page.get_by_text(words)).to_be_in_viewport()
        assert await below.is_still_on_target()
        assert await finger.is_over() is None
        await finger.tap()
        assert await ask_state(scout, following) == "PENDING"
        await press(page, "Tidy up")
        await expect(page.get_by_text(words)).to_be_hidden()


async def test_the_offline_bar_errors_toasts_and_arrivals_move_nothing(ana, scout, visit):
    home = await scout.home()
    asked = await ask(scout, home, BACKUPS)
    await scout.post(home, "@ana for your information")
    page = await visit(ana, **TALL_PHONE)
    yes = await aim_at(option(page, asked, "yes"))
    done = await aim_at(page.get_by_role("button", name="Done", exact=True))

    async def nothing_has_moved():
        return await yes.is_still_on_target() and await done.is_still_on_target()

    await page.context.set_offline(True)
    await expect(page.get_by_text("Offline.")).to_be_visible()
    assert await nothing_has_moved()
    await yes.tap()
    await expect(page.get_by_text("Not sent. The server cannot be reached.")).to_be_visible()
    await done.tap()
    await expect(page.locator(".toast")).to_be_visible()
    assert await nothing_has_moved()
    await page.context.set_offline(False)
    await expect(page.get_by_text("Offline.")).to_be_hidden()

    # Each of these belongs between the two.
    message = (await scout.query("ask", "messageId", id=asked))["messageId"]
    await ana.post(home, "Which ones?\n" * 5, replyTo=message)
    await expect(page.get_by_text("1 reply")).to_be_visible()
    later = await ask(scout, home, RESTART)
    await expect(card_of(page, later)).to_be_visible()
    await patch_board(scout, halt={"kind": "BLOCKED", "reason": "No access"})
    await expect(page.get_by_text("No access")).to_be_visible()
    assert await nothing_has_moved()
    await yes.tap()
    assert await chosen(scout, asked) == ["yes"]


async def test_a_double_tap_on_dismiss_dismisses_one_card(ana, visit):
    for handle in ("one", "two", "three"):
        await patch_board(await ana.agent(handle), halt={"kind": "BLOCKED", "reason": "No access"})
    page = await visit(ana, **PHONE)
    dismiss = page.get_by_role("button", name="Dismiss")
    finger, last = await aim_at(dismiss.first), await aim_at(dismiss.last)
    await finger.tap()
    await finger.tap()
    await expect(page.get_by_text("Dismissed.")).to_be_visible()
    await finger.tap()
    assert await finger.is_over() is None
    assert await last.is_still_on_target()
    assert await reasons(ana) == ["HALT", "HALT"]


@pytest.mark.parametrize("earlier", [0, 15], ids=["short", "scrolled"])
async def test_a_busy_channel_moves_no_option(ana, bo, scout, visit, earlier):
    ops = await ana.channel("ops", bo, scout)
    for number in range(earlier):
        await ana.post(ops, f"Earlier\n\n{number}")
    above = await bo.post(ops, "Above")
    upper = await ask(scout, ops, question("Restart?", "yes"))
    between = await scout.post(ops, "Between", streaming=True)
    lower = await ask(scout, ops, BACKUPS)
    below = await bo.post(ops, "Below")
    await ana.mutate("markRead", "id", messageId=below, allTopics=True)
    page = await visit(
        ana, f"/#/channel/{ops}", **{**PHONE, "viewport": {"width": 390, "height": 1100}}
    )
    first, second = (
        await aim_at(option(page, upper, "yes")),
        await aim_at(option(page, lower, "yes")),
    )
    log = page.get_by_role("log")

    async def is_shown_and_moves_nothing(text, where=log):
        await expect(where).to_contain_text(text)
        assert await first.is_still_on_target()
        assert await second.is_still_on_target()

    await bo.mutate("editMessage", "id", id=above, text="Longer\n\n" * 6)
    await is_shown_and_moves_nothing("Longer")
    await stream(scout, between, append="\n\nGrowing" * 6)
    await is_shown_and_moves_nothing("Growing")
    await expect(page.get_by_role("button", name="Show all")).to_be_visible()
    await bo.post(ops, "Elsewhere\n\n" * 12, topic="other")
    await is_shown_and_moves_nothing("Elsewhere")
    await is_shown_and_moves_nothing("other", page.get_by_role("navigation", name="Topics"))
    await expect(page.get_by_role("button", name="Jump to latest")).to_be_visible()
    for message in (above, below):
        await bo.mutate("deleteMessage", "id", id=message)
        await is_shown_and_moves_nothing("was deleted", page.locator(f"[data-id='{message}']"))

    # The place of an ask that has ended is not given to the next one.
    await answer(bo, lower, NO)
    later = await ask(scout, ops, RESTART)
    await expect(card_of(page, later)).to_be_attached()
    await expect(card_of(page, lower)).to_contain_text("Answered by bo")
    assert await second.is_over() is None
    assert await first.is_still_on_target()
    await first.tap()
    assert await chosen(scout, upper) == ["yes"]


async def test_fleet_and_the_sidebar_hold_still(ana, visit):
    busy, idle = await ana.agent("busy"), await ana.agent("idle")
    asked = await ask(busy, await busy.home(), RESTART)
    page = await visit(ana, "/#/fleet", **PHONE)
    switch = await aim_at(page.get_by_role("switch", name="Let idle run"))
    await busy.mutate("cancelAsk", "id", askId=asked)
    await expect(page.get_by_text("busy no longer waits on this.")).to_be_visible()
    await patch_board(
        busy, upsertTasks=[{"key": "a", "title": "Rotate keys"}], halt={"kind": "BLOCKED"}
    )
    await idle.mutate("setPresence", "presence", working=True, activity="Reading the logs. " * 5)
    await ana.agent("another")
    for text in ("Rotate keys", "halted for", "Reading the logs", "another"):
        await expect(page.locator(".scroller")).to_contain_text(text)
    assert await switch.is_still_on_target()
    await switch.tap()
    await expect(page.get_by_role("article", name="idle")).to_contain_text("Paused")

    await press(page, "Tidy up")
    await expect(page.locator(".cut, .gone, .out-of-order").locator("visible=true")).to_have_count(
        0
    )
    await page.get_by_role("button", name="Menu").tap()
    sidebar = page.get_by_role("navigation", name="Crewline")
    await expect(sidebar).to_have_css("translate", "0px")
    link = await aim_at(sidebar.get_by_role("link", name="idle"))
    await ana.channel("ops")
    await ana.mutate("retireAgent", "id", handle="busy")
    await expect(sidebar.get_by_role("link", name="ops")).to_be_visible()
    await expect(sidebar.get_by_text("No longer here")).to_be_visible()
    await link.tap()
    await expect(page.get_by_role("heading", level=1)).to_have_text("idle")


async def test_a_tap_on_what_has_just_appeared_or_moved_does_nothing_and_says_so(ana, scout, visit):
    home = await scout.home()
    first = await ask(scout, home, RESTART)
    page = await visit(ana, **PHONE)
    finger = await aim_at(option(page, first, "yes"))
    await scout.mutate("cancelAsk", "id", askId=first)
    await press(page, "Tidy up")
    # What follows her own tap so closely would count as its effect.
    await page.wait_for_timeout(250)

    second = await ask(scout, home, BACKUPS)
    await expect(option(page, second, "yes")).to_be_visible()
    assert await finger.is_over() == [f"ask-{second}", "yes"]
    await finger.tap()
    await expect(page.get_by_text(REFUSED)).to_have_count(1)

    # Whatever the cause: here "yes" takes the place of "no".
    no = await aim_at(option(page, second, "no"))
    await page.evaluate(
        "(by) => (document.querySelector('main').style.paddingTop = `${by}px`)",
        no.point[1] - finger.point[1],
    )
    assert await no.is_over() == [f"ask-{second}", "yes"]
    await no.tap()
    await expect(page.get_by_text(REFUSED)).to_have_count(2)
    assert await ask_state(scout, second) == "PENDING"
    await (await aim_at(option(page, second, "no"))).tap()
    assert await chosen(scout, second) == ["no"]


async def test_a_double_tap_that_closes_a_dialog_answers_nothing_beneath_it(ana, scout, visit):
    tall = {
        "text": "Sure?",
        "options": [{"label": "yes", "description": "It deletes it all. " * 26}],
    }
    asked = await ask(scout, await scout.home(), tall)
    page = await visit(ana, reduced_motion="reduce", **PHONE)
    await press(page, "Cancel the ask")
    finger = await aim_at(page.get_by_role("button", name="Cancel", exact=True))
    await page.mouse.dblclick(*finger.point)
    await expect(page.get_by_text(REFUSED)).to_be_visible()
    assert (await finger.is_over())[0] == f"ask-{asked}"
    assert await ask_state(scout, asked) == "PENDING"


async def test_her_tap_or_typing_releases_no_growth_that_others_caused(ana, bo, scout, visit):
    ops = await ana.channel("ops", bo, scout)
    above = await ask(scout, ops, RESTART)
    backups = await ask(scout, ops, BACKUPS)
    page = await visit(ana, **TALL_PHONE)
    first, second = [await aim_at(option(page, one, "no")) for one in (above, backups)]
    message = (await scout.query("ask", "messageId", id=above))["messageId"]
    await bo.post(ops, "hold on, checking", replyTo=message)
    await expect(page.get_by_text("Read @bo's reply first")).to_be_visible()
    # Whatever else may make a card grow.
    await card_of(page, above).evaluate("card => (card.style.marginBottom = '44px')")
    await expect(page.get_by_role("button", name="Show all")).to_be_visible()
    await first.tap()
    assert await second.is_still_on_target()
    await card_of(page, above).get_by_role("textbox").press_sequentially("wait")
    assert await second.is_still_on_target()
    await second.tap()
    assert await chosen(scout, backups) == ["no"]


async def test_a_line_that_she_adds_makes_the_options_below_refuse_a_tap(ana, scout, visit):
    home = await scout.home()
    above, below = await ask(scout, home, RESTART), await ask(scout, home, BACKUPS)
    page = await visit(ana, **TALL_PHONE)
    no = await aim_at(option(page, below, "no"))
    await card_of(page, above).get_by_role("textbox").fill("one\ntwo\nthree")
    assert await no.is_over() == [f"ask-{below}", "yes"]
    await no.tap()
    await expect(page.get_by_text(REFUSED)).to_be_visible()
    await expect(page.locator(".cut")).to_have_count(0)


async def test_settings_and_the_members_dialog_hold_still(ana, bo, scout, visit):
    async with Receiver() as receiver:
        gone, _ = [await add_webhook(ana, receiver.url) for _ in range(2)]
        page = await visit(ana, "/#/settings/integrations", **PHONE)
        test = await aim_at(page.get_by_role("button", name="Test").last)
        below = await aim_at(page.get_by_role("heading", name="Linked repositories"))
        await ana.mutate("deleteWebhook", id=gone["id"])
        await add_webhook(ana, receiver.url, format="NTFY")
        await expect(page.get_by_text("ntfy for ana")).to_be_attached()
        await expect(page.get_by_text("Deleted", exact=True)).to_be_visible()
        test.control = page.get_by_role("button", name="Test").first
        assert await test.is_still_on_target() and await below.is_still_on_target()

    ops = await ana.channel("ops", bo, scout)
    page = await visit(ana, f"/#/channel/{ops}", reduced_motion="reduce", **PHONE)
    await page.get_by_role("button", name="3 members").tap()
    add = await aim_at(page.get_by_role("button", name="Add members"))
    remove = await aim_at(page.locator("dialog .row", has_text="scout").get_by_role("button"))
    await ana.change_members(ops, add=[await ana.agent("late")], remove=[bo])
    await expect(page.locator("dialog")).to_contain_text("late")
    await expect(page.locator("dialog")).to_contain_text("No longer here")
    assert await add.is_still_on_target() and await remove.is_still_on_target()
