"""From an agent's ask to a notification in Chromium, and from its buttons back.

The browser never meets a real push service. Its subscription is the tests' own, and what that
decrypts is handed to the service worker through the DevTools protocol.
"""

import json

import pytest
from playwright.async_api import expect

from tests.integrations.helpers import OUTSIDE, settled
from tests.integrations.push_service import PushService
from tests.support.signing_in import sign_in_by_code
from tests.support.talk import answer, ask, ask_block, post_asks
from tests.support.waiting import eventually
from tests.web.conftest import PHONE
from tests.web.steps import press

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Safari/604.1"
SUBSCRIBE_AT = """(given) => {
  const subscription = { toJSON: () => given, unsubscribe: async () => delete localStorage.vapid };
  PushManager.prototype.getSubscription = async () => (localStorage.vapid ? subscription : null);
  PushManager.prototype.subscribe = async (options) => {
    localStorage.vapid = options.applicationServerKey;
    return subscription;
  };
}"""
# Listing notifications while one is being shown can lose it, so the worker's work is awaited.
NOTE_WORK = """() => {
  self.work = [];
  ExtendableEvent.prototype.waitUntil = (promise) => work.push(promise);
}"""
SHOWN = """async () => {
  await Promise.allSettled(work.splice(0));
  const shown = await registration.getNotifications();
  return shown.map(({ title, body, actions }) => [title, body, actions.map(({ title }) => title)]);
}"""
IN_BACKGROUND = """() => {
  document.hasFocus = () => false;
  window.shownByPage = [];
  ServiceWorkerRegistration.prototype.showNotification = (_, { tag }) => shownByPage.push(tag);
}"""
TAP = """async ([tag, action]) => {
  const [notification] = await registration.getNotifications({ tag });
  dispatchEvent(new NotificationEvent("notificationclick", { notification, action }));
}"""


@pytest.fixture
async def server(deployment):
    return await deployment.start(**OUTSIDE)


class Device:
    def __init__(self, page, service):
        self.page, self.service, self.delivered = page, service, 0

    async def turn_on(self, user):
        given = json.dumps({"endpoint": self.service.endpoint, "keys": self.service.keys})
        await self.page.add_init_script(f"({SUBSCRIBE_AT})({given})")
        await self.page.goto("/")
        self._devtools = await self.page.context.new_cdp_session(self.page)
        self._registrations = []
        self._devtools.on(
            "ServiceWorker.workerRegistrationUpdated",
            lambda event: self._registrations.extend(event["registrations"]),
        )
        await self._devtools.send("ServiceWorker.enable")
        await press(self.page, "Notify me")
        await eventually(lambda: user.query("pushSubscription", "id"))
        self.service.server_key = await self.page.evaluate("localStorage.vapid")
        [self.worker] = [one for one in self.page.context.service_workers if "notifier" in one.url]
        await self.worker.evaluate(NOTE_WORK)

    async def next_push(self):
        """Delivers it, and gives all that is shown then."""
        push = (await self.service.pushes(self.delivered + 1))[self.delivered]
        self.delivered += 1
        registration = next(one for one in self._registrations if "static" in one["scopeURL"])
        message = {"origin": registration["scopeURL"], "data": json.dumps(push)}
        message["registrationId"] = registration["registrationId"]
        await self._devtools.send("ServiceWorker.deliverPushMessage", message)
        return await self._shown()

    async def tap(self, tag, action=""):
        await self.worker.evaluate(TAP, [tag, action])
        return await self._shown()

    async def _shown(self):
        await eventually(lambda: self.worker.evaluate("work.length"))
        return await self.worker.evaluate(SHOWN)


async def test_with_no_tab_open_an_ask_is_shown_and_answered(server, database, ana, scout, visit):
    phone, home = await sign_in_by_code(server, ana), await scout.home()
    page = await visit(phone, path=None, permissions=["notifications"], **PHONE)
    async with PushService() as service:
        device = Device(page, service)
        await device.turn_on(phone)
        await ask(scout, home)
        assert await device.next_push() == []  # the page is in front
        await page.goto("/static/icon.svg")

        asked = await ask(scout, home)
        assert await device.next_push() == [["scout asks", "Ship it?", ["Yes", "No"]]]
        assert await device.tap(f"ask-{asked}", "1") == [["You answered: No", "Ship it?", []]]
        assert await scout.query("ask", "questions { answer { optionKeys } }", id=asked) == {
            "questions": [{"answer": {"optionKeys": ["o2"]}}]
        }
        assert await device.next_push() == [["Answered by ana", "Ship it?\nNo", []]]

        lost = await ask(scout, home)
        await device.next_push()
        await answer(ana, lost)
        await device.tap(f"ask-{lost}", "1")
        shown = await device.next_push()
        assert any(t == "“No” was not taken" and "answered" in body.lower() for t, body, _ in shown)
        assert not any(actions for _, _, actions in shown)

        message, amended = await post_asks(scout, home, ask_block())
        await device.next_push()
        await scout.post(home, "It is prod", replyTo=message)
        shown = await device.tap(f"ask-{amended}", "0")
        assert ["“Yes” was not taken", "The ask has a new reply. Read it first.", []] in shown
        await device.next_push()

        unsent = await ask(scout, home)
        await device.next_push()
        await settled(database)
        await device.worker.evaluate("() => { fetch = () => Promise.reject(new TypeError()); }")
        assert "“Yes” may not have arrived" in [
            t for t, *_ in await device.tap(f"ask-{unsent}", "0")
        ]

        await page.goto("/#/settings")
        await page.get_by_role("switch", name="Mentions and replies").click()
        await expect(page.get_by_text("On until this sign-in ends")).to_be_visible()

        async def mentions_are_off():
            return "MENTION" not in (await phone.query("pushSubscription", "reasons"))["reasons"]

        await eventually(mentions_are_off)
        await device.tap(f"failed-ask-{unsent}")
        await expect(page).to_have_url(f"{server.url}/#/ask/{unsent}")

    await page.goto("/#/settings")
    await press(page, "Sign out")
    await expect(page.get_by_text("Sign in to Crewline")).to_be_visible()
    nothing_left = "async () => !localStorage.vapid && !(await caches.keys()).length"
    await eventually(lambda: page.evaluate(nothing_left))


async def test_an_open_tab_shows_only_what_no_push_has_brought(server, ana, scout, visit):
    phone, home = await sign_in_by_code(server, ana), await scout.home()
    page = await visit(phone, path=None, permissions=["notifications"])
    await page.clock.install()
    async with PushService() as service:
        device = Device(page, service)
        await device.turn_on(phone)
        await page.evaluate(IN_BACKGROUND)
        message, _ = await post_asks(scout, home, ask_block())
        await device.next_push()
        await scout.post(home, "It is prod", replyTo=message)
        await device.next_push()
        await expect(page).to_have_title("(2) Needs me · Crewline")
        lost = await ask(scout, home)
        await expect(page).to_have_title("(3) Needs me · Crewline")
        await page.clock.fast_forward(16_000)
        assert await eventually(lambda: page.evaluate("shownByPage")) == [f"ask-{lost}"]


async def test_an_iphone_is_told_to_install_the_app_which_has_real_icons(ana, visit):
    page = await visit(ana, path=None, user_agent=IPHONE, **PHONE)
    await page.add_init_script("delete window.Notification")
    await page.goto("/#/settings")
    await expect(page.get_by_text("Add to Home Screen")).to_be_visible()
    await expect(page.get_by_text("HTTPS")).to_have_count(0)

    manifest = await (await page.request.get("static/manifest.webmanifest")).json()
    icons = {f"static/{icon['src']}": icon["sizes"] for icon in manifest["icons"]}
    icons[await page.locator("[rel=apple-touch-icon]").get_attribute("href")] = "180x180"
    for path, size in icons.items():
        png = await (await page.request.get(path)).body()
        assert f"{int.from_bytes(png[16:20])}x{int.from_bytes(png[20:24])}" == size
