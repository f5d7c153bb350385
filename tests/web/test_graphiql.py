import re

from playwright.async_api import expect


async def test_an_example_subscription_shows_a_live_post(ana, visit, node_modules):
    async def from_npm(route):
        """The page's integrity hashes hold these files equal to the CDN's."""
        path = re.sub(r"https://unpkg\.com/([\w-]+)@[\d.]+", r"\1", route.request.url)
        await route.fulfill(path=node_modules / path, headers={"Access-Control-Allow-Origin": "*"})

    async def run(operation):
        await page.get_by_role("button", name="Execute query").click()
        await page.get_by_role("menuitem", name=operation, exact=True).click()

    channel = await ana.channel("ops")
    page = await visit(path=None)
    await page.route("https://unpkg.com/**", from_npm)
    await page.goto("/graphql")
    await page.get_by_label("Credential").fill(ana.token)
    result = page.locator(".result-window")
    await run("Me")
    await expect(result).to_contain_text('"ops"')
    await run("Live")
    await expect(result).to_contain_text("CaughtUp")
    await ana.post(channel, "Heard live")
    await expect(result).to_contain_text("Heard live")
