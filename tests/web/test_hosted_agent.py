from playwright.async_api import expect

from tests.support.listeners import running
from tests.web.conftest import PHONE

STOP = "Stop the turn of scout"


def press_by_key(scope, name):
    """A tap would be refused while the agent's progress is still moving the button."""
    return scope.get_by_role("button", name=name).press("Enter")


async def test_she_stops_a_turn_and_has_an_item_tried_again(ana, scout, visit, tmp_path):
    home = await scout.home()
    async with running(scout, tmp_path, "--tries", "1") as host:
        page = await visit(ana, f"/#/channel/{home}", **PHONE)
        await ana.post(home, "say Starting the build.\nawait go")
        await expect(page.get_by_role("button", name=STOP)).to_be_visible()
        await press_by_key(page, STOP)
        await expect(page.get_by_text("Stopped by ana.")).to_be_visible()
        await expect(page.get_by_role("button", name=STOP)).to_have_count(0)

        await host.reports("stopped")
        await page.goto("/#/fleet")
        # The first turn may be shown for a moment longer.
        await expect(page.get_by_role("switch")).to_be_visible()
        await expect(page.get_by_role("button", name=STOP)).to_have_count(0)
        await ana.post(home, "await go")
        await expect(page.get_by_text("Waiting for go")).to_be_visible()
        await press_by_key(page, STOP)
        await expect(page.get_by_role("button", name=STOP)).to_have_count(0)

        await page.goto("/#/")
        await ana.post(home, "crash\nsay It worked this time.")
        await host.reports("set_aside")
        card = page.get_by_role("article", name="scout has stalled")
        await expect(card).to_contain_text("exited with 3")
        await expect(card).to_contain_text("say It worked this time.")
        await press_by_key(card, "Try again")
        await host.reports("handled")
        await expect(card).to_have_count(0)
