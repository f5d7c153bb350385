"""Needs me and Fleet with many agents and a long queue."""

from playwright.async_api import expect

from tests.support.talk import ask, ask_block, ask_state, from_now, patch_board, post_asks, reasons
from tests.web.conftest import PHONE
from tests.web.fingers import REFUSED, aim_at, card_of, option
from tests.web.steps import fill_in, press, question

GO = question("Go?", "yes", "no")


def waiting(on, **wait):
    task = {"key": "a", "title": "Ship", "state": "WAITING", "waiting": [{"on": on, **wait}]}
    return {"upsertTasks": [task]}


async def test_the_most_pressing_comes_first_and_the_queue_is_quick_to_clear(database, ana, visit):
    handles = ("chatty", "lead", "second", "third", "stuck", "also-stuck", "patient")
    chatty, lead, second, third, stuck, also_stuck, patient = [
        await ana.agent(handle) for handle in handles
    ]
    home = await chatty.home()
    plain = [await ask(chatty, home, GO) for _ in range(8)]
    tomorrow = await ask(chatty, home, GO, expiresAt=from_now(database, days=1))
    blocking = await ask(lead, await lead.home(), GO)
    expiring = await ask(chatty, home, GO, expiresAt=from_now(database, minutes=3))
    await patch_board(second, **waiting("AGENT", agent="lead"))
    await patch_board(third, **waiting("AGENT", agent="second"))
    for agent in (stuck, also_stuck):
        await patch_board(agent, halt={"kind": "BLOCKED", "reason": "No access"})
    await patch_board(patient, **waiting("OPERATOR", what="The staging password"))

    page = await visit(ana, **PHONE)
    await expect(page).to_have_title("(14) Needs me · Crewline")
    await expect(page.locator(".section-head h2")).to_have_text(
        ["Urgent", "Stopped or held", "Asks"]
    )
    keys = await page.locator(".ask").evaluate_all("all => all.map(one => one.dataset.key)")
    assert keys == [f"ask-{one}" for one in (expiring, blocking, *plain, tomorrow)]
    await expect(card_of(page, blocking)).to_contain_text("blocks 2 others")
    bar = page.get_by_role("navigation", name="Queue")
    await expect(bar.get_by_role("button")).to_have_text(
        ["2 urgent", "3 stopped", "9 to answer", "Next"]
    )

    await press(bar, "3 stopped")
    wait = page.locator(".card", has_text="Waits on you")
    await expect(wait.get_by_text("The staging password")).to_be_in_viewport()
    await press(page, "Clear all")
    await expect(page).to_have_title("(12) Needs me · Crewline")
    assert "HALT" not in await reasons(ana)
    await patch_board(patient, removeTaskKeys=["a"])
    await expect(page.get_by_text("patient no longer waits on you.")).to_be_visible()

    # Next brings each ask to the same place, and its options take a tap at once.
    await press(bar, "9 to answer")
    await press(bar, "Next")
    finger = await aim_at(option(page, plain[0], "yes"))
    for asked in plain[:2]:
        assert await finger.is_over() == [f"ask-{asked}", "yes"]
        await finger.tap()
        await expect(card_of(page, asked)).to_contain_text("You answered “yes”")
        await bar.get_by_role("button", name="Next").tap()
    await expect(page.get_by_text(REFUSED)).to_have_count(0)

    await page.keyboard.type("j2")
    await expect(card_of(page, plain[3])).to_contain_text("You answered “no”")
    await page.keyboard.press("k")
    await card_of(page, plain[2]).get_by_role("textbox").press_sequentially("j1")
    assert await ask_state(chatty, plain[2]) == "PENDING"


async def test_an_ask_cannot_be_answered_while_its_context_is_folded(ana, scout, visit):
    home = await scout.home()
    plan = "\n".join(f"Step {number}" for number in range(16)) + "\nThen drop the users table"
    log = {"file": {"name": "run.log", "content": "A line of the log\n" * 40}}
    _, with_plan = await post_asks(scout, home, {"text": plan}, ask_block(GO))
    _, with_log = await post_asks(scout, home, log, ask_block(GO))
    page = await visit(ana, **PHONE)
    await expect(
        page.get_by_role("button", name=f"Show all {len(plan)} characters")
    ).to_be_visible()

    for asked in (with_plan, with_log):
        read = card_of(page, asked).get_by_role("button", name="Read the rest first")
        await card_of(page, asked).scroll_into_view_if_needed()
        await expect(read).to_be_visible()
        await read.scroll_into_view_if_needed()
        yes = await aim_at(option(page, asked, "yes"))
        await yes.tap()
        await expect(page.get_by_text("Not sent. Part of what came").last).to_be_visible()
        assert await yes.is_still_on_target()
        # Unfolding may bring an option under her finger.
        await page.mouse.dblclick(*(await aim_at(read)).point)
        await expect(page.locator(f".slot[data-key='ask-{asked}'].cut")).to_have_count(0)
        await expect(read).to_be_hidden()
        assert await ask_state(scout, asked) == "PENDING"
        await option(page, asked, "no").press("Enter")
        await expect(card_of(page, asked)).to_contain_text("You answered “no”")


async def test_fleet_filters_by_agent_and_shows_what_is_stuck(ana, visit):
    asker, halted, blocked = [await ana.agent(one) for one in ("asker", "stopper", "builder")]
    for _ in range(5):
        await ask(asker, await asker.home(), GO)
    await patch_board(halted, halt={"kind": "BLOCKED", "reason": "No access"})
    task = {"key": "a", "title": "Rotate keys", "state": "BLOCKED", "note": "The vault is down"}
    await patch_board(blocked, upsertTasks=[task])

    page = await visit(ana, "/#/fleet", **PHONE)
    rows, status = page.locator(".blocker"), page.locator(".agent-card .byline .pill")
    await expect(rows).to_contain_text(
        ["No access", "Rotate keys: The vault is down", "Go?", "Go?"]
    )
    await expect(rows).to_have_count(4)
    await expect(page.locator(".tally .card", has_text="Halted")).to_have_text("1Halted")
    await press(page, "Show all 7")
    await expect(rows).to_have_count(7)

    await fill_in(page, agent=" @STOP")
    await expect(status).to_have_text(["Halted"])
    await expect(rows).to_have_count(1)
    await page.reload()
    await expect(status).to_have_text(["Halted"])
    await patch_board(halted, clearHalt=True)
    await expect(status).not_to_have_text(["Halted"])
