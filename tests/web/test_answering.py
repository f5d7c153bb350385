"""She sees all that came with an ask, and her words are sent whole or kept."""

import asyncio

from playwright.async_api import expect

from tests.support.talk import answer, ask, ask_block, post_asks
from tests.web.conftest import PHONE
from tests.web.fingers import aim_at, card_of, option
from tests.web.steps import press, question

ANSWERS = "questions { answer { optionKeys text } }"
DEPLOY = question("Deploy?", "yes", "no")


def own_answer(page):
    return page.get_by_label("Your own answer")


async def answers_to(client, ask_id):
    found = await client.query("ask", ANSWERS, id=ask_id, waitSeconds=10)
    return [one["answer"] for one in found["questions"]]


async def test_a_lost_race_says_who_answered_what_and_keeps_her_words(ana, bo, scout, visit):
    ops = await ana.channel("ops", bo, scout)
    asked = await ask(scout, ops, DEPLOY)
    message, deleted = await post_asks(scout, ops, ask_block(DEPLOY))
    page = await visit(ana, "/#/", **PHONE)

    async def let_bo_win(route):
        if "respondToAsk" in route.request.post_data:
            await answer(
                bo, asked, {"questionKey": "q1", "optionKeys": ["no"], "text": "Not today"}
            )
        await route.continue_()

    await page.route("**/graphql", let_bo_win)
    await own_answer(page).last.fill("After the backup")
    await own_answer(page).first.fill("ONLY on staging")
    await expect(card_of(page, asked)).to_contain_text("An answer is final")
    await (await aim_at(option(page, asked, "yes"))).tap()
    await ana.mutate("deleteMessage", "id", id=message)
    await expect(card_of(page, deleted)).to_have_count(0)
    # Turning the phone clears what has ended, but not these.
    await page.set_viewport_size({"width": 800, "height": 390})
    for view in ("/#/", f"/#/channel/{ops}"):
        await page.goto(view)
        for words in (
            "bo answered “no”",
            "Not today",
            "“yes”, was not sent",
            "not sent: ONLY on staging",
            "not sent: After the backup",
        ):
            await expect(page.get_by_text(words)).to_be_visible()
    await expect(page.get_by_text("Answer sent")).to_have_count(0)
    await page.unroute_all(behavior="ignoreErrors")


async def test_an_answer_has_lines_and_two_tabs_fill_in_the_same_one(ana, scout, visit):
    home = await scout.home()
    asked = await ask(scout, home, question("Where?", "eu", "us"), question("Why?"))
    page = await visit(ana, viewport=PHONE["viewport"])
    other = await page.context.new_page()
    await other.goto(f"/#/ask/{asked}")
    await expect(own_answer(other)).to_have_count(2)

    await own_answer(page).last.press_sequentially("one")
    await page.keyboard.press("Shift+Enter")
    await page.keyboard.insert_text("two\n  three")
    assert await own_answer(page).last.evaluate("box => box.scrollHeight <= box.clientHeight")
    await expect(own_answer(other).last).to_have_value("one\ntwo\n  three")
    await press(other, "eu")
    await expect(option(page, asked, "eu")).to_have_attribute("aria-pressed", "true")
    await own_answer(page).last.press("Enter")
    assert await answers_to(scout, asked) == [
        {"optionKeys": ["eu"], "text": None},
        {"optionKeys": [], "text": "one\ntwo\n  three"},
    ]
    await expect(card_of(other, asked)).to_contain_text("You answered")
    await expect(other.get_by_text("not sent")).to_have_count(0)


async def test_all_that_came_with_an_ask_stands_above_its_options(ana, scout, visit):
    home = await scout.home()
    run = {
        "text": "Run `rm -rf logs/*/old/*`?",
        "options": [{"key": "yes", "label": "yes", "description": "Cannot be undone"}],
    }
    diff = "--- a\n+++ b\n" + "-    verify = True\n" * 30 + "+    verify = False\n"
    message, asked = await post_asks(
        scout,
        home,
        ask_block(run),
        {"text": "WARNING: this drops the users table"},
        {"file": {"name": "change.diff", "content": diff}},
    )
    page = await visit(ana, path=None, **PHONE)
    may_load = asyncio.Event()

    async def delay_files(route):
        if "content(" in route.request.post_data:
            await may_load.wait()
        await route.continue_()

    await page.route("**/graphql", delay_files)
    await page.goto("/")
    yes = await aim_at(page.get_by_role("button", name="yes Cannot be undone"))
    await expect(page.locator(".question-text code")).to_have_text("rm -rf logs/*/old/*")
    may_load.set()
    cut = page.get_by_role("button", name="Cut short. Show all")
    for shown in (page.get_by_text("WARNING"), page.get_by_text("verify = True").first, cut):
        await expect(shown).to_be_in_viewport()
        assert (await shown.bounding_box())["y"] < yes.box["y"]
    assert await yes.is_still_on_target()
    await (await aim_at(cut)).tap()
    await expect(page.locator(".cut")).to_have_count(0)

    await ana.post(home, "Which logs?", replyTo=message)
    await expect(card_of(page, asked)).to_contain_text("Which logs?")
    # A phone's keyboard has no Shift+Enter.
    await own_answer(page).press_sequentially("one\ntwo")
    await press(page, "Send")
    assert await answers_to(scout, asked) == [{"optionKeys": [], "text": "one\ntwo"}]
    await page.unroute_all(behavior="ignoreErrors")


async def test_fleet_says_whom_an_ask_waits_on(ana, bo, scout, visit):
    ops = await ana.channel("ops", bo, scout)
    await ask(scout, await scout.home(), question("Alone?"))
    await ask(scout, ops, question("Anyone?"))
    his = await ask(scout, ops, question("His?"), to=["bo"])
    page = await visit(ana, "/#/fleet", **PHONE)
    rows = page.locator(".blocker")
    await expect(rows.locator(".name").locator("nth=1")).to_have_text("you")
    await expect(rows.nth(1)).to_contain_text("you or anyone in #ops")
    await expect(rows.nth(2).locator(".name")).to_have_text(["scout", "bo"])
    await expect(rows.get_by_role("link")).to_have_text(["Answer", "Answer", "Open"])

    await ana.change_members(ops, remove=[bo])
    await expect(page.get_by_text("scout no longer waits on this.")).to_be_visible()
    await page.goto(f"/#/ask/{his}")
    await expect(card_of(page, his)).to_contain_text("Nobody who may answer it is left")
