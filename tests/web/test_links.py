"""What the page shows of a linked repository."""

import pytest
from playwright.async_api import expect

from tests.integrations.github import PULL, GitHub
from tests.integrations.helpers import OUTSIDE, derived, link, name_refs
from tests.web.conftest import PHONE


@pytest.fixture
async def server(deployment):
    return await deployment.start(**OUTSIDE)


async def test_a_weak_token_and_a_new_name_are_explained(server, visit):
    ana = await server.user("ana", role="ADMIN")
    bot = await ana.agent("bot")
    async with GitHub() as github:
        github.add_pull(2, "Cache the basket")
        github.name = "corp/store"
        github.refuse("check-runs")
        await link(ana, github)
        await name_refs(bot, PULL)
        await derived(bot, PULL, checks="UNKNOWN")
        page = await visit(ana, "/#/settings/integrations", **PHONE)
        await expect(page.get_by_text("acme/shop is now corp/store")).to_be_visible()
        await expect(page.get_by_text("classic token that has the repo scope")).to_be_visible()
