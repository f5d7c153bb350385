"""A user sees who and what has access, and can end it."""

from playwright.async_api import expect

from tests.support.clients import refused
from tests.web.conftest import PHONE
from tests.web.steps import composer, fill_in, press

ANDROID = "Mozilla/5.0 (Linux; Android 14; K) AppleWebKit/537.36 Chrome/126.0 Mobile Safari/537.36"


async def test_devices_are_named_listed_and_ended_and_a_used_link_ends_none(server, visit):
    await server.user("ana", password="correct horse")
    laptop = await visit(path="/#/settings")
    await expect(laptop.get_by_text("Forgot your password?")).to_contain_text("crewline user link")
    await fill_in(laptop, handle="ana", password="correct horse")
    await press(laptop, "Sign in")
    await press(laptop, "Show QR code")
    link = await laptop.locator(".copyable pre").inner_text()
    phone = await visit(path=link, user_agent=ANDROID, **PHONE)
    await expect(phone.locator("h1")).to_have_text("Needs me")
    await press(laptop, "Close")
    devices = laptop.locator(".row", has_text="Last used").locator(".name")
    await expect(devices).to_have_text(["Chrome on Android", "Chrome on Linux This device"])

    await phone.goto(link)
    await press(phone, "Use the link")
    await expect(phone.get_by_role("alert")).to_contain_text("still signed in as ana")
    await press(phone, "Stay signed in")
    await expect(phone.locator("h1")).to_have_text("Needs me")

    await press(laptop, "End the sign-in of Chrome on Android")
    await press(laptop, "End sign-in")
    await expect(phone.locator("h1")).to_have_text("Sign in to Crewline")
    await expect(devices).to_have_text(["Chrome on Linux This device"])

    # A link that works replaces the sign-in, and leaves no forgotten one behind.
    earlier = server.client(await laptop.evaluate("JSON.parse(localStorage['crewline:token'])"))
    code = (await earlier.mutate("createSignInCode", "code", handle="ana"))["code"]
    await laptop.goto(f"/#code={code}")
    await press(laptop, "Use the link")
    await laptop.get_by_role("link", name="Settings").click()
    with refused("UNAUTHENTICATED"):
        await earlier.query("viewer", "approved")
    await press(laptop, "End the sign-in of Chrome on Linux")
    await press(laptop, "End sign-in")
    await expect(laptop.locator("h1")).to_have_text("Sign in to Crewline")
    await expect(laptop.get_by_role("alert")).to_have_count(0)


async def test_roles_the_built_in_admin_and_a_removal_seen_from_all_sides(server, bo, visit):
    ana = await server.user("ana", role="ADMIN")
    cy = await server.user("cy")
    first = await ana.organization()
    name = (await ana.query("viewer", "organizations { name }"))["organizations"][0]["name"]
    second = (await server.admin.mutate("createOrganization", "id", name="Lab"))["id"]
    await server.admin.mutate("addOrganizationMember", "id", organizationId=second, handle="bo")
    hers, his = await visit(ana, "/#/settings/people"), await visit(bo)
    colleagues = await visit(cy, "/#/settings/people")

    built_in = hers.locator(".row", has_text="Built in, and not a person")
    await expect(built_in.locator(".handle")).to_have_text("@admin")
    await expect(built_in.locator("button, select")).to_have_count(0)
    await hers.get_by_label("Role of cy").select_option("ADMIN")
    await expect(colleagues.locator(".row", has_text="cy").locator(".pill")).to_have_text("Admin")
    await press(hers, "Add existing")
    await fill_in(hers, handle=" @Cy")
    await press(hers, "Add")
    await expect(hers.get_by_role("alert")).to_have_text(f"cy is already in {name}.")
    await press(hers, "Cancel")

    await expect(his.locator("h1")).to_have_text("Needs me")
    await server.admin.mutate("removeOrganizationMember", "id", organizationId=second, handle="bo")
    await expect(his.get_by_role("dialog")).to_contain_text("You were removed from Lab")
    await his.reload()
    await press(his.get_by_role("dialog", name="You were removed from Lab"), "Close")

    below = colleagues.locator(".row").last
    before = await below.bounding_box()
    await press(hers, "Remove bo")
    await press(hers, "Remove")
    await expect(his.locator("h1")).to_have_text(f"You were removed from {name}")
    await his.reload()
    await expect(his.locator("h1")).to_have_text(f"You were removed from {name}")
    await expect(colleagues.locator(".row", has_text="Removed").locator(".name")).to_have_text("bo")
    assert await below.bounding_box() == before
    await expect(hers.locator(".row .name")).to_have_text(["Admin", "ana", "cy"])
    await press(colleagues, "New direct message")
    await expect(colleagues.locator(".picker .name")).to_have_text(["ana"])

    await press(hers, "Add existing")
    await fill_in(hers, handle="bo")
    async with hers.expect_request(lambda sent: "addOrg" in (sent.post_data or "")) as adding:
        await press(hers, "Add")
    assert (await adding.value).post_data_json["variables"] == {"id": first, "handle": "bo"}
    await expect(his.locator("h1")).to_have_text("Needs me")


async def test_every_picker_names_the_owner_who_comes_along_and_overseers_can_be_removed(
    server, ana, bo, scout, visit
):
    helper = await bo.agent("helper")
    common = await bo.channel("common", helper, ana, server.admin)
    private = await ana.channel("private")
    page = await visit(ana, f"/#/channel/{common}")
    dialog = page.get_by_role("dialog").last
    await composer(page).fill("@")
    offered = page.get_by_role("option").locator(".name")
    await expect(offered).to_have_text(["bo", "helper", "everyone"])

    async def tick_helper():
        await expect(dialog.locator(".picker .name")).to_have_text(["bo", "helper", "scout"])
        box = dialog.get_by_role("checkbox", name="helper")
        await box.hover()
        before = await box.bounding_box()
        await box.check()
        await expect(dialog.get_by_role("status")).to_have_text(
            "bo owns helper, so comes along and can read everything here, including all history."
        )
        assert await box.bounding_box() == before

    for opener in ("New channel", "New direct message"):
        await press(page, opener)
        await tick_helper()
        await press(dialog, "Cancel")

    await page.goto(f"/#/channel/{private}")
    await press(page, "1 member")
    await press(dialog, "Add members")
    await press(dialog, "Add")
    await expect(dialog.get_by_role("alert")).to_contain_text("Choose at least one")
    await tick_helper()
    await press(dialog, "Add")
    overseer = dialog.locator(".row", has_text="Overseer, as the owner of helper")
    await expect(dialog).to_contain_text("An overseer is here because")
    await press(overseer, "Remove")
    await expect(dialog).to_contain_text("bo and helper will lose access")
    await press(dialog, "Remove")
    await expect(page.get_by_role("dialog")).to_have_count(1)
    assert await ana.members(private) == ["ana"]
