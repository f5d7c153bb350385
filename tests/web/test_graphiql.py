from playwright.async_api import expect

from tests.support.npm import pack_graphiql


async def test_the_page_says_what_to_run_and_then_shows_a_live_post(
    server, ana, visit, node_modules, terminal, tmp_path
):
    """The browser can reach no host but the server."""

    async def run(operation):
        await page.get_by_role("button", name="Execute query").click()
        await page.get_by_role("menuitem", name=operation, exact=True).click()

    channel = await ana.channel("ops")
    page = await visit(path="/graphql")
    await expect(page.get_by_text("crewline graphiql")).to_be_visible()

    packed = pack_graphiql(node_modules, tmp_path / "packed")
    await terminal.beside(server).text("graphiql", "--from", packed)
    await page.reload()
    await page.get_by_label("Credential").fill(ana.token)
    result = page.locator(".result-window")
    await run("Me")
    await expect(result).to_contain_text('"ops"')
    await run("Live")
    await expect(result).to_contain_text("CaughtUp")
    await ana.post(channel, "Heard live")
    await expect(result).to_contain_text("Heard live")
