"""What was typed is not lost, and what is no longer the viewer's does not stay."""

import json

from playwright.async_api import expect

from tests.support.talk import ask
from tests.support.waiting import eventually
from tests.web.steps import composer, fill_in, press, question, say, texts


def stored(page):
    return page.evaluate("JSON.stringify(localStorage)")


async def answer_posts_as_a_proxy(route):
    if "postMessage" in route.request.post_data:
        return await route.fulfill(status=502, json={"message": "Bad gateway"})
    return await route.continue_()


async def test_drafts_outlive_a_resync_and_an_ask_that_ends(ana, scout, visit):
    home = await scout.home()
    first = await scout.post(home, "first", topic="plan")
    asked = await ask(scout, home, question("Where?", "eu", "us"), question("Why?"))
    page = await visit(ana, path=None)
    sockets = []

    def relay(socket):
        socket.connect_to_server()
        sockets.append(socket)

    await page.route_web_socket("**/graphql", relay)
    await page.goto(f"/#/channel/{home}")
    await page.locator(f"[data-id='{first}'] .message").hover()
    await press(page, "Reply")
    await composer(page).fill("half a thought")
    await press(page, "eu")
    await page.get_by_label("Your own answer").last.fill("It is nearer")

    async def connected():
        return sockets

    await eventually(connected)
    event = {"__typename": "ResyncRequired", "cursor": await ana.query("eventCursor")}
    async with page.expect_event("load"):
        sockets[-1].send(json.dumps({"type": "next", "payload": {"data": {"comms": event}}}))
    await expect(page.get_by_role("button", name="eu")).to_have_attribute("aria-pressed", "true")
    await expect(page.get_by_label("Your own answer").last).to_have_value("It is nearer")
    await expect(page.get_by_label("Topic", exact=True)).to_have_value("plan")

    await scout.mutate("cancelAsk", "id", askId=asked)
    await expect(page.locator(".ask")).to_contain_text("not sent: It is nearer")
    await composer(page).press("Enter")
    await expect(texts(page)).to_have_text(["first", "half a thought"])
    await expect(page.locator(".timeline .quote")).to_contain_text("first")


async def test_keys_of_an_input_method_send_nothing(ana, visit):
    channel = await ana.channel("ops")
    page = await visit(ana, f"/#/channel/{channel}")
    await composer(page).fill("にほん")
    for mark in ({"isComposing": True}, {"keyCode": 229}):
        await composer(page).dispatch_event("keydown", {"key": "Enter", **mark})
        await expect(composer(page)).to_have_value("にほん")
    await say(page, "日本")
    await expect(texts(page)).to_have_text(["日本"])


async def test_leaving_a_channel_clears_it_but_shows_what_was_not_sent(ana, bo, visit):
    channel = await ana.channel("ops", bo)
    await ana.post(channel, "the secret plan")
    page = await visit(bo, f"/#/channel/{channel}")
    await page.route("**/graphql", answer_posts_as_a_proxy)
    await say(page, "too late")
    await expect(page.locator(".unsent")).to_contain_text("cannot be reached")
    await composer(page).fill("my draft")
    await page.goto("/#/search?q=secret")
    await expect(page.locator("mark")).to_have_text("secret")

    await ana.mutate("updateChannelMembers", "id", channelId=channel, remove=["bo"])
    await expect(page.get_by_text("No message matches")).to_be_visible()
    await expect(page.get_by_role("link", name="ops")).to_have_count(0)
    assert "my draft" not in await stored(page)

    await page.unroute_all(behavior="ignoreErrors")
    await page.goto("/#/")
    await page.reload()
    await expect(page.locator(".unsent")).to_contain_text("too late")
    await press(page, "Discard")
    assert "too late" not in await stored(page)


async def test_nothing_stays_for_the_next_user_or_after_signing_out_offline(server, visit):
    ana, bo = [await server.user(name, password="correct horse") for name in ("ana", "bo")]
    channel = await ana.channel("ops", bo)
    page = await visit(ana, f"/#/channel/{channel}")
    await composer(page).fill("her draft")
    await ana.mutate("setPassword", password="another horse", currentPassword="correct horse")
    await fill_in(page, handle="bo", password="correct horse")
    await page.keyboard.press("Enter")
    await expect(composer(page)).to_have_value("")
    assert "her draft" not in await stored(page)

    await composer(page).fill("his draft")
    await page.get_by_role("link", name="Settings").click()
    await page.get_by_role("button", name="Sign out").wait_for()
    await page.route("**/graphql", lambda route: route.abort())
    await press(page, "Sign out")
    await expect(page.locator("h1")).to_have_text("Sign in to Crewline")
    await expect(page.get_by_role("alert")).to_contain_text("the server could not be told")
    assert list(json.loads(await stored(page))) in ([], ["crewline:destination"])


async def test_what_one_tab_discards_no_other_sends(ana, visit):
    channel = await ana.channel("ops")
    page = await visit(ana, f"/#/channel/{channel}")
    await page.context.route("**/graphql", answer_posts_as_a_proxy)
    await say(page, "a mistake")
    other = await page.context.new_page()
    await other.goto(page.url)
    await expect(other.locator(".unsent")).to_contain_text("Not sent")
    await press(page, "Discard")
    await say(other, "what I meant")
    await expect(other.get_by_text("a mistake")).to_be_hidden()
    await page.context.unroute_all(behavior="ignoreErrors")
    await other.reload()
    await expect(texts(page)).to_have_text(["what I meant"])
