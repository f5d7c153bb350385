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

    # A deleted message has no card to keep them, so Needs me does, until she discards them.
    await page.goto("/#/")
    await page.reload()
    await expect(page.get_by_text("not sent: After the backup")).to_be_visible()
    await press(page, "Discard")
    await expect(page.get_by_text("After the backup")).to_have_count(0)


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

    await scout.post(home, "Only old logs", replyTo=message)
    await press(card_of(page, asked), "Read @scout's reply first")
    await expect(card_of(page, asked)).to_contain_text("Only old logs")
    # A phone's keyboard has no Shift+Enter.
    await own_answer(page).press_sequentially("one\ntwo")
    await press(card_of(page, asked), "Send")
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


async def test_a_correction_is_read_before_she_can_answer(ana, scout, visit):
    home = await scout.home()
    plan = await scout.post(home, "Drop the users table")
    message, asked = await post_asks(scout, home, ask_block(DEPLOY), replyTo=plan)
    doubt = await ana.post(home, "Where?", replyTo=message)
    page = await visit(ana, **PHONE)
    card = card_of(page, asked)
    yes = await aim_at(option(page, asked, "yes"))
    for words in ("Drop the users table", "Where?"):
        assert (await page.get_by_text(words).bounding_box())["y"] < yes.box["y"]

    await scout.post(home, "It is prod, not staging", replyTo=doubt)
    read = await aim_at(card.get_by_role("button", name="Read @scout's reply first"))
    await yes.tap()
    await expect(page.get_by_text("Not sent. A reply has come")).to_be_visible()
    assert await yes.is_still_on_target()
    await read.tap()
    no = await aim_at(option(page, asked, "no"))
    assert (await card.get_by_text("It is prod").bounding_box())["y"] < no.box["y"]
    await no.tap()
    assert await answers_to(scout, asked) == [{"optionKeys": ["no"], "text": None}]
    await page.goto(f"/#/channel/{home}")
    await expect(page.locator(".quote").nth(1)).to_contain_text("Deploy?")


TEXT_BOXES = """(element) => {
  const range = document.createRange();
  range.selectNodeContents(element);
  return [...range.getClientRects()].map((box) => box.toJSON());
}"""


async def test_nothing_above_the_options_is_covered_hidden_or_reordered(ana, scout, visit):
    context = (
        "| step | command | what | risk |\n|--|--|--|--|\n"
        "| 1 | `systemctl stop api-server` | stop_the_running_service | DROPS ALL DATA |\n\n"
        + ("|column" * 9 + "\n" + "|-" * 9 + "\n" + "|cell" * 9)
        + "\n\nRun `mv report\u202etxt.dorp x`"
    )
    script = "rm -rf /srv/app/releases/2026-12-30 / tmp\necho \u2066done"
    await post_asks(
        scout,
        await scout.home(),
        {"text": context},
        {"file": {"name": "run.sh", "content": script}},
        ask_block({"text": "Keep \u202eatad?", "options": [{"label": "yes"}]}),
    )
    page = await visit(ana, **PHONE)
    for words in ("report<U+202E>txt.dorp", "echo <U+2066>done", "Keep <U+202E>atad"):
        await expect(page.get_by_text(words)).to_be_visible()
    await expect(page.get_by_role("cell", name="DROPS ALL DATA")).to_be_in_viewport(ratio=0.98)
    await expect(page.get_by_text("9 columns. Scroll sideways")).to_be_visible()
    copier = await page.get_by_role("button", name="Copy run.sh").bounding_box()
    lines = await page.locator(".file-lines code").evaluate(TEXT_BOXES)
    assert copier["y"] + copier["height"] <= min(line["top"] for line in lines)
