import re

from playwright.async_api import expect

from tests.web.conftest import PLAIN_HTTP_HOST
from tests.web.steps import fill_in, press, texts


async def test_the_first_link_leads_to_an_own_user_an_agent_and_a_phone(server, visit):
    code = await server.running.services.first_sign_in_code()
    page = await visit(path=f"/#code={code}", host=PLAIN_HTTP_HOST)
    assert not await page.evaluate("isSecureContext")
    await fill_in(page, handle="ana", password="correct horse")
    await press(page, "Create my account")

    await press(page, "Create an agent")
    assert code not in page.url
    await fill_in(page, handle="scout")
    await press(page, "Create agent")
    key = await page.locator(".copyable pre").first.inner_text()
    await expect(page.locator(".copyable pre").nth(1)).to_contain_text(key)
    await press(page, "Copy the key")
    await press(page, "Done")
    scout = server.client(key)
    await scout.post(await scout.home(), "Reporting in")
    await page.get_by_role("link", name="scout").click()
    await expect(texts(page)).to_have_text(["Reporting in"])
    await page.get_by_label("Message", exact=True).press("Control+v")
    await expect(page.get_by_label("Message", exact=True)).to_have_value(key)

    await page.get_by_role("link", name="Settings").click()
    await press(page, "Set password")
    await fill_in(page, currentPassword="correct horse", password="another horse")
    await press(page, "Save")
    await expect(page.get_by_role("dialog")).to_have_count(0)
    await press(page, "Show QR code")
    await expect(page.get_by_role("img", name="QR code")).not_to_have_js_property("naturalWidth", 0)
    link = await page.locator(".copyable pre").inner_text()
    assert link.startswith(f"http://{PLAIN_HTTP_HOST}:{server.port}/#code=")

    await page.goto(link)
    await press(page, "Use the link")
    await page.get_by_role("link", name="Settings").click()
    await page.get_by_role("link", name="People").click()
    await expect(page.locator(".row", has_text="ana").locator(".pill")).to_have_text("Admin")
    await page.goto(link)
    await press(page, "Use the link")
    await expect(page.get_by_role("alert").first).to_contain_text("wrong, used or expired")


async def test_a_link_opens_after_signing_in_and_an_ended_sign_in_is_noticed(server, visit):
    ana = await server.user("ana", password="correct horse")
    message = await ana.post(await ana.channel("ops"), "Look here")
    page = await visit(path=f"/#/message/{message}")
    await fill_in(page, handle=" @Ana ", password="wrong horse")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_have_text(re.compile("password is wrong"))
    await fill_in(page, password="correct horse")
    await page.keyboard.press("Enter")
    await expect(page.locator(".target")).to_contain_text("Look here")

    await ana.mutate("setPassword", password="another horse", currentPassword="correct horse")
    await expect(page.locator("h1")).to_have_text("Sign in to Crewline")
