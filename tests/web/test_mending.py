"""Renaming, moving, deleting and taking back, and what the forms for those say and send."""

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.integrations.helpers import add_webhook, status
from tests.integrations.receiver import Receiver
from tests.support.signing_in import sign_in_by_code
from tests.web.steps import composer, fill_in, press, texts


@pytest.fixture
async def server(deployment):
    return await deployment.start(allowed_networks="127.0.0.1/32")


def dialog_of(page):
    return page.get_by_role("dialog").last


async def save(page, action="Save", **values):
    await fill_in(dialog_of(page), **values)
    await press(dialog_of(page), action)


async def test_a_new_name_shows_in_her_page_and_in_a_colleagues(ana, bo, visit):
    direct = await ana.direct(bo)
    await ana.post(direct, "hello")
    his = await visit(bo, f"/#/channel/{direct}")
    await expect(his.locator(".timeline .nameplate")).to_have_text("ana")
    page = await visit(ana, "/#/settings")
    await press(page, "Rename")
    await save(page, newHandle="two words", displayName="Zoe Z")
    await expect(dialog_of(page).get_by_role("alert")).to_contain_text("“Handle” must be")
    await save(page, newHandle="zoe")
    await expect(page.locator("main .nameplate")).to_have_text("Zoe Z@zoe")
    await expect(page.locator(".nav-me")).to_contain_text("Zoe Z")
    await expect(his.get_by_role("heading", level=1)).to_have_text("Zoe Z")
    await expect(his.locator(".timeline .nameplate")).to_have_text("Zoe Z@zoe")


async def test_an_open_dialog_keeps_to_its_agent_when_the_handle_changes_hands(ana, scout, visit):
    page = await visit(ana, "/#/fleet")
    await press(page, "Manage scout")
    await press(dialog_of(page), "Rename")
    await save(page, newHandle="rover")
    await press(page, "Manage rover")
    await press(dialog_of(page), "Retire")
    await ana.mutate("updateAccount", "id", handle="rover", newHandle="third")
    newcomer = await ana.agent("rover")
    await expect(page.locator(".sidebar")).to_contain_text("third")
    await press(dialog_of(page), "Retire")
    await expect(page.get_by_role("dialog")).to_have_count(0)
    assert await ana.nodes("accounts", "id", kind="AGENT") == [{"id": newcomer.id}]


async def test_a_group_is_renamed_moved_with_a_warning_and_deleted(ana, bo, visit):
    await ana.group("team", visibility="SHARED")
    await ana.channel("plans", groupId=await ana.group("egn"), access="PUBLIC")
    page, his = await visit(ana, "/#/settings/groups"), await visit(bo)
    await press(page, "Rename or move egn")
    await dialog_of(page).get_by_label("Place").select_option(label="In team")
    await expect(dialog_of(page).get_by_role("status")).to_contain_text("Anyone may join #plans")
    await save(page, name="eng")
    await expect(his.locator(".sidebar")).to_contain_text("plans")
    await press(page, "Delete team")
    await press(dialog_of(page), "Delete")
    await expect(page.locator("main .row .name")).to_have_text(["eng"])
    await press(page, "Rename or move eng")
    await dialog_of(page).get_by_label("Place").select_option("OWNER")
    await save(page)
    for gone in ("team", "eng", "plans"):
        await expect(his.locator(".sidebar").get_by_text(gone, exact=True)).to_have_count(0)


async def test_settings_send_only_what_changed(ana, bo, visit):
    channel = await ana.channel("plans", bo)
    page = await visit(ana, f"/#/channel/{channel}")
    await press(page, "Channel settings")
    await bo.mutate("updateChannel", "id", id=channel, name="roadmap", archived=True)
    await dialog_of(page).get_by_label("Put every message").check()
    await save(page, displayName="Our plans")
    await expect(page.get_by_role("dialog")).to_have_count(0)
    assert await ana.query("channel", "name displayName archived subscribed", id=channel) == {
        "name": "roadmap",
        "displayName": "Our plans",
        "archived": True,
        "subscribed": True,
    }


async def test_the_last_to_leave_takes_a_channel_back_under_a_free_name(ana, visit):
    channel = await ana.channel("plans")
    await ana.post(channel, "kept")
    page = await visit(ana, f"/#/channel/{channel}")
    await press(page, "1 member")
    await press(dialog_of(page), "Leave")
    await expect(dialog_of(page)).to_contain_text("You can take it back")
    await press(dialog_of(page), "Leave")
    await expect(page.get_by_text("Nobody is in this channel")).to_be_visible()
    await ana.channel("plans")
    await press(page, "Take it back")
    await save(page, "Take it back", name="old-plans")
    await expect(texts(page)).to_have_text(["kept"])
    await expect(composer(page)).to_be_visible()


async def test_a_direct_message_keeps_its_title_and_has_her_own(ana, bo, scout, visit):
    page = await visit(ana, f"/#/channel/{await ana.direct(scout)}")
    title = page.get_by_role("heading", level=1)
    await expect(composer(page)).to_be_visible()
    await ana.mutate("retireAgent", "id", handle="scout")
    await expect(page.get_by_text("Nobody is left to write to here.")).to_be_visible()
    await expect(composer(page)).to_have_count(0)
    await expect(title).to_have_text("scout")

    address = f"/#/channel/{await ana.direct(bo)}"
    await page.goto(address)
    await expect(title).to_have_text("bo")
    await press(page, "Channel settings")
    await save(page, displayName="Boss")
    await expect(title).to_have_text("Boss")
    await expect((await visit(bo, address)).get_by_role("heading", level=1)).to_have_text("ana")


async def test_enter_in_a_pickers_filter_ticks_and_does_not_submit(ana, bo, scout, visit):
    page = await visit(ana)
    await press(page, "New channel")
    await fill_in(dialog_of(page), name="ops")
    for typed in ("", "o", "@Sco"):
        await dialog_of(page).get_by_label("Members", exact=True).fill(typed)
        await page.keyboard.press("Enter")
    await expect(dialog_of(page).get_by_role("checkbox", name="scout")).to_be_checked()
    await press(dialog_of(page), "Create channel")
    await expect(page.get_by_role("button", name="2 members")).to_be_visible()


async def test_refusals_use_the_forms_own_words(server, visit):
    ana = await sign_in_by_code(server, await server.user("ana", role="ADMIN"))
    await ana.mutate("setPassword", password="the first one")
    await ana.channel("myPlans OPEN")
    page = await visit(ana, "/#/settings")

    async def refusal(action, said, **values):
        await save(page, action, **values)
        await expect(dialog_of(page).get_by_role("alert")).to_contain_text(said)
        await press(dialog_of(page), "Cancel")

    await press(page, "Set password")
    wrong = {"currentPassword": "wrong", "password": "the second one"}
    await refusal("Save", "“Current password” is missing or wrong.", **wrong)
    await press(page, "New channel")
    await refusal("Create channel", "named 'myPlans OPEN' is", name="myPlans OPEN")
    await page.goto("/#/settings/integrations")
    await press(page, "Link one")
    await dialog_of(page).get_by_label("Forge", exact=True).select_option("GITEA")
    said = "“The forge's address” is needed for Gitea or Forgejo"
    await refusal("Link", said, repository="a/b", token="t")


async def test_webhooks_are_told_apart_and_stop_failing(ana, visit):
    async with Receiver() as receiver:
        phone = (await add_webhook(ana, receiver.url, format="NTFY", label="Phone"))["id"]
        await add_webhook(ana, receiver.url, format="NTFY")
        receiver.scripted.append(web.Response(status=404))
        await ana.mutate("testWebhook", id=phone)
        await status(ana, phone, health="FAILING")
        page = await visit(ana, "/#/settings/integrations")
        names = page.locator("main .row .name")
        await press(page.locator("main .row").last, "Name the webhook")
        await save(page, label="Laptop")
        await expect(names).to_have_text(
            ["Phone: ntfy for ana Failing", "Laptop: ntfy for ana Untried"]
        )
        scout = await ana.agent("scout")
        await scout.mutate("updateBoard", "writtenAt", patch={"halt": {"kind": "BLOCKED"}})
        await expect(names.first).to_have_text("Phone: ntfy for ana Working")
        await expect(page.get_by_role("button", name="Retry")).to_have_count(0)
