import asyncio

from playwright.async_api import expect

from tests.integrations.helpers import OUTSIDE, add_webhook
from tests.integrations.receiver import Receiver
from tests.support.talk import ask, reasons
from tests.support.waiting import eventually
from tests.web.conftest import PHONE
from tests.web.steps import fill_in, press, question

ANSWERS = "state questions { answer { optionKeys text } }"
NOTIFIED = """async () => {
  const worker = await navigator.serviceWorker.getRegistration("static/");
  return (await worker?.getNotifications())?.map((one) => [one.title, one.body, one.data.path]);
}"""
NOTE_WHEN_SHOWN = """() => {
  const show = ServiceWorkerRegistration.prototype.showNotification;
  ServiceWorkerRegistration.prototype.showNotification = async function (...given) {
    await show.apply(this, given);
    setTimeout(() => (window.shown = true), 200);
  };
}"""


async def test_one_tap_on_a_phone_wakes_the_waiting_agent(ana, visit):
    agent = await ana.agent("scout")
    home = await agent.home()
    first = await ask(agent, home, question("Deploy?", "yes", "no", recommended="yes"))
    second = await ask(
        agent, home, question("Where?", "eu", "us", allowMultiple=True), question("Why?")
    )
    waiting = asyncio.create_task(agent.query("ask", ANSWERS, id=first, waitSeconds=60))
    page = await visit(ana, **PHONE)
    await expect(page.locator(".question-text")).to_have_text(["Deploy?", "Where?", "Why?"])
    await expect(page).to_have_title("(2) Needs me · Crewline")
    await page.get_by_label("Your own answer").last.fill("Both are ready")
    assert not waiting.done()

    await page.get_by_role("button", name="yes Recommended").tap()
    assert (await waiting)["questions"] == [{"answer": {"optionKeys": ["yes"], "text": None}}]
    await expect(page).to_have_title("(1) Needs me · Crewline")

    await press(page, "Send answers")
    await expect(page.get_by_text("Answer every question first.")).to_be_visible()
    for name in ("eu", "us", "Send answers"):
        await press(page, name)
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert (await agent.query("ask", ANSWERS, id=second))["questions"] == [
        {"answer": {"optionKeys": ["eu", "us"], "text": None}},
        {"answer": {"optionKeys": [], "text": "Both are ready"}},
    ]
    await page.goto(f"/#/ask/{first}")
    await expect(page.locator(".target")).to_contain_text("Answered by ana")


async def test_halts_loops_notifications_and_the_fleet(server, ana, visit):
    lead = await ana.agent("lead")
    worker = await ana.agent("worker", parent="lead")
    channel = await ana.channel("ops", lead, worker)
    page = await visit(ana, permissions=["notifications"])
    # With no push service, an open page still notifies.
    await page.evaluate("() => { PushManager.prototype.subscribe = () => Promise.reject(Error()) }")
    await press(page, "Notify me")
    await expect(page.get_by_text("only while Crewline is open")).to_be_visible()
    await expect(page.get_by_role("button", name="Notify me")).to_be_hidden()
    # Playwright makes every page believe that it is in front.
    await page.evaluate("document.hasFocus = () => false")
    await page.evaluate(NOTE_WHEN_SHOWN)
    asked = await ask(lead, channel, question("Ship?"))
    # Listing notifications is kept apart from showing one, which it may disturb.
    await eventually(lambda: page.evaluate("window.shown"))
    assert await eventually(lambda: page.evaluate(NOTIFIED)) == [
        ["lead asks", "Ship?", f"ask/{asked}"]
    ]

    task = {"key": "a", "title": "Rotate keys", "primaryRef": "ENG-42"}
    halt = {"kind": "BLOCKED", "reason": "No access"}
    await worker.mutate("updateBoard", "focusTaskKey", patch={"upsertTasks": [task], "halt": halt})
    await expect(page.locator(".card", has_text="Halted")).to_contain_text("No access")
    for _ in range(server.settings.loop_guard_items + 2):
        await lead.post(channel, "@worker again")
    await expect(page.get_by_text("holding 2 messages")).to_be_visible()

    async def only_the_ask_and_the_halt_are_unread():
        return await reasons(ana) == ["ASK", "HALT"]

    await page.get_by_role("link", name="Read first").click()
    await page.get_by_role("log").press("End")
    await eventually(only_the_ask_and_the_halt_are_unread)
    # The guard still holds.
    await expect(page).to_have_title("(3) ops · Crewline")
    await page.get_by_role("link", name="Needs me").click()
    await press(page.get_by_role("article"), "Release")
    await expect(page.get_by_text("Loop guard")).to_be_hidden()
    assert await ana.query("channel", "heldCount", id=channel) == {"heldCount": 0}

    await page.get_by_role("link", name="Fleet").click()
    await expect(page.locator(".row", has_text="halted for")).to_contain_text("No access")
    await page.get_by_role("switch", name="Let lead run").click()
    await expect(page.get_by_role("article", name="worker")).to_contain_text("Paused from above")
    await fill_in(page, ref="ENG-42")
    await expect(page.locator(".agent-card")).to_have_count(1)
    await expect(page.locator(".task")).to_contain_text("Rotate keys")

    async def notification_is_withdrawn():
        return "Ship?" not in [body for _, body, _ in await page.evaluate(NOTIFIED)]

    await ana.mutate("cancelAsk", "id", askId=asked)
    await eventually(notification_is_withdrawn)


async def test_a_notice_from_the_server_is_shown_until_dismissed(deployment, ana, scout, visit):
    async with Receiver() as receiver:
        await add_webhook(scout.on(await deployment.start(**OUTSIDE)), receiver.url)
    page = await visit(ana, **PHONE)
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    await ana.mutate("revokeApiKey", id=scout.key_id)
    await expect(page.get_by_role("article")).to_contain_text("webhook of @scout")
    await expect(page).to_have_title("(1) Needs me · Crewline")
    await press(page, "Dismiss")
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
