"""Chromium, shared by the run. A test fails if a page of its own throws or breaks its policy."""

import json
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.programs import require_program
from tests.support.waiting import PATIENCE

# Chromium sends this name to the loopback address, but treats it as any host on a LAN.
PLAIN_HTTP_HOST = "crewline.test"
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}
UNWANTED_FEATURES = (
    # Each window would start processes for these, which cost as much as the page does.
    *("InitialWebUI", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIReloadButton"),
    # This list replaces Playwright's, so it repeats those that matter here.
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "PaintHolding", "Translate"),
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "LensOverlay"),
    *("MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch"),
    *("AimEnabled", "ThirdPartyStoragePartitioning"),
    *("NativeNotifications", "SystemNotifications"),  # none on the desktop of whoever runs these
)

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="session")
async def launch():
    """Gives the browser of a program, which is started on first use."""
    flags = [
        "--disable-gpu",
        f"--disable-features={','.join(UNWANTED_FEATURES)}",
        "--no-proxy-server",
        # No other name resolves, so that it cannot reach its maker's push service.
        f"--host-resolver-rules=MAP {PLAIN_HTTP_HOST} 127.0.0.1, MAP * ~NOTFOUND,"
        " EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ]
    browsers = {}
    async with async_playwright() as playwright:

        async def browser_of(path):
            if path not in browsers:
                browsers[path] = await playwright.chromium.launch(executable_path=path, args=flags)
            return browsers[path]

        yield browser_of


def whole_chromium():
    return require_program("chromium", "apt-get install chromium")


@pytest.fixture(scope="session")
async def browser(launch):
    # The same engine without a browser's windows, where a page costs about a third less.
    return await launch(shutil.which("chromium-headless-shell") or whole_chromium())


@pytest.fixture
async def visit(launch, browser, server):
    """Opens an address in a browser of its own, signed in as `user` if one is given."""
    contexts, faults = [], []

    def note_violation(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    async def open_page(user=None, path="/", host="127.0.0.1", **options):
        origin = f"http://{host}:{server.port}"
        if user:
            token = [{"name": "crewline:token", "value": json.dumps(user.token)}]
            options["storage_state"] = {"origins": [{"origin": origin, "localStorage": token}]}
        # The headless shell has no notifications.
        notifies = "notifications" in options.get("permissions", ())
        chosen = await launch(whole_chromium()) if notifies else browser
        contexts.append(await chosen.new_context(base_url=origin, **options))
        page = await contexts[-1].new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", note_violation)
        if path:
            await page.goto(path)
        return page

    yield open_page
    for context in contexts:
        await context.close()
    assert faults == []
