"""Work items, leases, stalls and the digest in the page."""

from playwright.async_api import expect

from tests.fleet.test_blockers import wait_for
from tests.fleet.test_work_items import add, claim, status, update
from tests.support.talk import answer, ask, reasons
from tests.support.waiting import eventually
from tests.web.conftest import PHONE
from tests.web.fingers import aim_at
from tests.web.steps import fill_in, press

LEFT_AT = """([key, at]) => localStorage.setItem(key, JSON.stringify({ usedAt: at }))"""


def work_card(page, title):
    return page.locator(".work-card", has=page.get_by_text(title, exact=True))


async def test_she_adds_reassigns_and_cancels_work(ana, scout, visit):
    tester = await ana.agent("tester")
    ops = await ana.channel("ops", scout, tester)
    port = await add(scout, ops, "Port it", description="All of <src>")
    await claim(scout, id=port)
    for number in range(7):
        await add(scout, ops, f"Follow-up {number}", after=[port])
    await add(scout, await scout.home(), "Elsewhere")
    await scout.mutate("acquireLease", "id", scope="shop", paths=["src/**"], note="Porting")
    await tester.mutate("acquireLease", "id", scope="shop", paths=["src/a.py"], queue=True)

    page = await visit(ana, "/#/work", reduced_motion="reduce", **PHONE)
    headings, dialog = page.locator(".section-head h2"), page.get_by_role("dialog")
    await expect(headings).to_have_text(
        ["In progress · 1", "Ready · 1", "Waiting · 7", "Leases · 2"]
    )
    await expect(work_card(page, "Port it")).to_contain_text("Held by scout · #ops")
    await expect(work_card(page, "Follow-up 0")).to_contain_text("After Port it")
    await expect(work_card(page, "Follow-up 6")).to_have_count(0)
    await press(page, "Show all 7")
    await expect(work_card(page, "Follow-up 6")).to_have_count(1)

    await page.get_by_label("Channel", exact=True).select_option(ops)
    await expect(work_card(page, "Elsewhere")).to_have_count(0)
    await press(page, "New item")
    await fill_in(dialog, title="Test it")
    await dialog.get_by_label("For", exact=True).select_option("tester")
    await dialog.get_by_label("Comes after").fill("port")
    await dialog.get_by_role("checkbox").check()
    await press(dialog, "Add")
    await expect(work_card(page, "Test it")).to_contain_text("For tester")
    await expect(work_card(page, "Test it")).to_contain_text("After Port it")

    # What others change moves nothing.
    await page.locator(".scroller").evaluate("list => list.scrollTo(0, 0)")
    finger = await aim_at(work_card(page, "Follow-up 0"))
    await update(scout, port, state="FAILED", note="It does not build\n" * 3)
    await expect(work_card(page, "Follow-up 0")).to_contain_text("After Port it (failed)")
    assert await finger.is_still_on_target()
    await finger.tap()
    await dialog.get_by_role("button", name="Port it").click()
    await expect(page.get_by_role("dialog", name="Port it")).to_contain_text("All of <src>")
    await expect(dialog).to_contain_text("scout marked it as failed")
    await press(dialog, "Reopen")
    await press(page.get_by_role("dialog", name="Reopen"), "Reopen")
    await expect(work_card(page, "Port it")).to_contain_text("Ready")

    await page.goto(f"/#/work/{port}")
    await press(dialog, "Reassign")
    await dialog.get_by_label("For", exact=True).select_option("tester")
    await fill_in(dialog, note="Try the new compiler")
    await press(page.get_by_role("dialog", name="Reassign"), "Reassign")
    await expect(work_card(page, "Port it")).to_contain_text("Try the new compiler")
    assert await status(ana, port) == "OPEN tester"

    await fill_in(page, text="follow-up 3")
    await page.locator(".work-card").click()
    await press(dialog, "Edit")
    await dialog.get_by_role("checkbox", name="Port it").uncheck()
    await press(dialog, "Save the item")
    await expect(page.locator(".work-card")).to_contain_text("Ready")
    await page.locator(".work-card").click()
    await press(dialog, "Cancel it")
    await press(dialog, "Cancel the item")
    await expect(page.locator(".work-card")).to_contain_text("Cancelled")

    await page.goto("/#/fleet")
    await expect(page.locator(".blocker", has_text="queues behind")).to_contain_text("src/a.py")
    await expect(page.get_by_role("article", name="scout")).to_contain_text("shop: src/**")
    await claim(tester, id=port)
    held = page.get_by_role("article", name="tester").locator(".work-line")
    await expect(held).to_have_text(["In progressPort it", "WaitingTest it"])

    await page.goto("/#/work?state=LEASES")
    await press(page.locator(".lease", has_text="Porting"), "Release")
    await press(dialog, "Release")
    await expect(page.locator(".lease .pill")).to_have_text(["Lease"])
    assert await ana.query("leases", "holder { handle }") == [{"holder": {"handle": "tester"}}]


async def test_stalls_and_work_reach_needs_me_and_the_digest(deployment, ana, scout, visit):
    patient = await ana.agent("patient")
    await ana.agent("gone")
    home = await scout.home()
    await answer(ana, await ask(scout, home, {"text": "Old?", "options": [{"label": "Yes"}]}))
    page = await visit(ana, **PHONE)
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    left = await page.evaluate("Date.now()")

    await deployment.start(stall_seconds=1, tick_seconds=0.01)
    await answer(ana, await ask(scout, home))
    for title, state in (("Port it", "DONE"), ("Test it", "FAILED")):
        item = await add(scout, home, title)
        await claim(scout, id=item)
        await update(scout, item, state=state, note=f"About {title}")
    mine = await add(scout, home, "Sign the contract", assignee="ana")
    await wait_for(patient, {"on": "OPERATOR", "what": "The password"})
    await wait_for(scout, *({"on": "AGENT", "agent": one} for one in ("gone", "reveiwer")))
    await ana.mutate("retireAgent", "id", handle="gone")

    async def she_is_told_of_both():
        told = await ana.nodes("inbox", "from { handle }", reasons=["STALLED"])
        return {one["from"]["handle"] for one in told} == {"scout", "patient"}

    await eventually(she_is_told_of_both)
    await expect(page.get_by_role("article", name="scout has stalled")).to_contain_text("@reveiwer")
    # A wait on her and its notice are one card.
    await expect(page.locator(".card", has_text="The password")).to_contain_text("Waits on you")
    await expect(page).to_have_title("(3) Needs me · Crewline")
    await page.get_by_role("button", name="Ready Sign the contract").click()
    await press(page.get_by_role("dialog"), "Claim")
    await expect(page.get_by_text("It is yours")).to_be_visible()
    await page.goto(f"/#/work/{mine}")
    await press(page.get_by_role("dialog"), "Done")
    await press(page, "Mark as done")
    await expect(work_card(page, "Sign the contract")).to_contain_text("By you")
    assert "WORK" not in await reasons(ana)

    await page.goto("/#/fleet")
    await expect(page.locator(".blocker", has_text="@gone")).to_contain_text("Retired")
    await expect(page.locator(".blocker", has_text="@reveiwer")).to_contain_text("No such agent")

    # She comes back an hour after she last touched the page.
    key = await page.evaluate("Object.keys(localStorage).find((key) => key.endsWith(':visits'))")
    await page.evaluate(LEFT_AT, [key, left])
    await page.clock.set_system_time(left / 1000 + 3600)
    await page.goto("/#/digest")
    headings = page.locator(".section-head h2")
    await expect(page.get_by_label("Period")).to_contain_text("Since your last visit")
    await expect(headings).to_contain_text(
        ["Stalled now", "Failed · 1", "Decisions · 1", "Finished · 2", "Blocked now · 3"]
    )
    await expect(page.locator(".decision")).to_contain_text("Ship it? Yes Answered by ana")
    await expect(work_card(page, "Test it")).to_contain_text("About Test it")
    await page.get_by_label("Period").select_option("24")
    await expect(page.locator(".decision .question-text")).to_have_text(["Ship it?", "Old?"])
