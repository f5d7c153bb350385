"""The page is few cached files and one API request, and gives way to a newer version."""

import json

import pytest
from playwright.async_api import expect

from crewline.web import routes
from crewline.web.bundle import bundle
from crewline.web.routes import STATIC, STYLE_SHEETS
from tests.support.talk import ask
from tests.web.steps import press, question

FETCHED = """performance.getEntries().filter((one) => one.transferSize > 0)
  .map((one) => one.name.split("/").at(-1)).filter((name) => !/icon|manifest/.test(name))"""


async def test_a_later_visit_waits_only_for_the_api(ana, scout, visit):
    await ask(scout, await scout.home(), question("Ship it?", "yes"))
    first = await visit(ana)
    await expect(first.locator(".ask")).to_contain_text("Ship it?")
    assert set(await first.evaluate(FETCHED)) == {"", "app.js", "app.css", "version", "graphql"}

    later = await first.context.new_page()
    # With a socket that stays silent, only the requests that come before drawing are made.
    await later.add_init_script("WebSocket = class {}")
    await later.goto("/")
    await expect(later.locator(".ask")).to_contain_text("Ship it?")
    assert sorted(await later.evaluate(FETCHED)) == ["graphql", "version"]


async def test_an_upgrade_reloads_the_page_once_no_dialog_is_open(server, ana, visit):
    page = await visit(ana, "/#/fleet")
    await press(page.locator("main"), "New agent")
    await page.evaluate("document.documentElement.dataset.version = 'earlier'")
    async with page.expect_response("**/assets/version"):
        await server.restart()
    await page.locator("dialog [name=handle]").fill("scout")
    await expect(page.locator("html")).to_have_attribute("data-version", "earlier")
    await page.keyboard.press("Escape")
    await expect(page.locator("html")).not_to_have_attribute("data-version", "earlier")


async def test_the_service_worker_keeps_no_page_from_an_upgrade(server, ana, visit, monkeypatch):
    page = await visit(ana, "/#/fleet")
    await page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    await page.reload()
    assert await page.evaluate("navigator.serviceWorker.controller !== null")
    await expect(page.locator("main").get_by_role("button", name="New agent")).to_be_visible()
    monkeypatch.setattr(routes, "STYLE_SHEETS", STYLE_SHEETS[:-1])
    upgraded = routes._build.__wrapped__()
    monkeypatch.setattr(routes, "_build", lambda: upgraded)
    await server.restart()
    await expect(page.locator("html")).to_have_attribute("data-version", upgraded.version)


@pytest.mark.parametrize("stale", ['data-version="', 'src="assets/'], ids=["all", "page only"])
async def test_a_page_kept_from_an_earlier_version_gives_way(ana, visit, stale):
    async def from_the_cache(route):
        reply = await route.fetch()
        await route.fulfill(response=reply, body=(await reply.text()).replace(stale, f"{stale}old"))

    page = await visit(ana, path=None)
    await page.route(lambda url: url.endswith("/"), from_the_cache, times=1)
    await page.goto("/", wait_until="commit")
    await expect(page.get_by_text("Connect your first agent")).to_be_visible()
    assert await page.evaluate("performance.getEntriesByType('navigation')[0].type") == "reload"


def test_every_style_sheet_is_served():
    assert sorted(STYLE_SHEETS) == sorted(path.stem for path in (STATIC / "css").iterdir())


def test_the_source_map_leads_to_each_line():
    built = bundle(STATIC / "js", "main.js")
    lines, sections = built.script.split("\n"), json.loads(built.source_map)["sections"]
    assert len(sections) == len(list((STATIC / "js").rglob("*.js")))
    for section in sections:
        source = (STATIC / "js" / section["map"]["sources"][0]).read_text().split("\n")
        assert lines[section["offset"]["line"] + len(source) - 2] in source[-2]


def test_comments_are_left_out_and_lines_stay(tmp_path):
    source = '// why\n/**\n * export default\n */\nconst url = "http://a/**/b"; // kept\n'
    (tmp_path / "main.js").write_text(source)
    assert '{\n\n\n\nconst url = "http://a/**/b"; // kept\n' in bundle(tmp_path, "main.js").script


@pytest.mark.parametrize(
    "line", ["export default 1;", "export let a;", 'import { a as b } from "./main.js";']
)
def test_a_form_that_cannot_be_bundled_is_refused(tmp_path, line):
    (tmp_path / "main.js").write_text(line)
    with pytest.raises(ValueError, match=r"main\.js: this form"):
        bundle(tmp_path, "main.js")
