import pytest
from playwright.async_api import expect

from tests.support.clients import refused
from tests.web.steps import fill_in, press


@pytest.fixture
async def server(deployment):
    """It may send a webhook to itself."""
    return await deployment.start(allowed_networks="127.0.0.1/32")


async def test_users_groups_channels_members_keys_and_webhooks(server, visit):
    ana = await server.user("ana", role="ADMIN")
    scout = await ana.agent("scout")
    page = await visit(ana, "/#/settings/people")
    dialog = page.get_by_role("dialog").last
    await press(page, "New user")
    await fill_in(dialog, handle="bo", password="correct horse")
    await press(dialog, "Create user")
    await expect(page.get_by_label("Role of bo")).to_have_value("MEMBER")

    await press(page, "New group")
    await fill_in(dialog, name="eng")
    await press(dialog, "Create group")
    await expect(page.get_by_role("button", name="eng")).to_be_visible()
    await press(page, "New channel")
    await fill_in(dialog, name="ops")
    await dialog.get_by_label("Place").select_option(label="In the group eng")
    await dialog.get_by_role("checkbox", name="scout").check()
    await press(dialog, "Create channel")
    await press(page, "2 members")
    await press(dialog, "Add members")
    await dialog.get_by_role("checkbox", name="bo").check()
    await press(dialog, "Add")
    await expect(dialog.locator(".row .name")).to_have_text(["ana", "bo", "scout"])
    await page.keyboard.press("Escape")
    assert await ana.nodes("channels", "group { name }", name="ops") == [{"group": {"name": "eng"}}]

    await page.goto("/#/fleet")
    await press(page, "Manage scout")
    await press(dialog, "Move")
    await press(dialog, "Move")
    await expect(dialog.get_by_role("alert")).to_have_text("scout already reports to you.")
    await press(dialog, "Cancel")
    await press(dialog, "Revoke")
    await press(dialog, "Revoke")
    await expect(page.get_by_text("No keys.")).to_be_visible()
    with refused("UNAUTHENTICATED"):
        await scout.home()
    await page.keyboard.press("Escape")

    await page.goto("/#/settings/integrations")
    await press(page, "New webhook")
    await fill_in(dialog, url=f"{server.url}/nowhere")
    await press(dialog, "Create webhook")
    await expect(page.get_by_text("ntfy for ana")).to_be_visible()
    await press(page, "Test")
    await expect(page.locator(".row .problem")).to_contain_text("404")
    await expect(page.get_by_role("button", name="Retry")).to_be_visible()
    await press(page, "Retry")
    await expect(page.get_by_text("Trying 1 failure again")).to_be_visible()
