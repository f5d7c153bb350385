"""The sidebar, summaries and composer of a user with many agents."""

from playwright.async_api import expect

from tests.fleet.test_work_items import add
from tests.support.talk import answer, ask
from tests.web.steps import question


async def test_people_stand_above_agents_which_are_in_counting_order(ana, bo, visit):
    for number in (10, 2, 1):
        await ana.agent(f"worker-{number}")
    await bo.post(await bo.direct(ana), "Lunch?")
    page = await visit(ana)
    names = page.locator(".sidebar a[href^='#/channel'] .clip")
    await expect(names).to_have_text(["bo", "worker-1", "worker-2", "worker-10"])


async def test_summaries_show_a_questions_code_as_code(ana, scout, visit):
    home = await scout.home()
    await answer(ana, await ask(scout, home, question("Run `make`?", "o1")))
    await ask(scout, home, question("Run `make clean`?", "o1"))
    page = await visit(ana, "/#/digest")
    await expect(page.locator(".decision code")).to_have_text("make")
    await expect(page.locator(".blocker code")).to_have_text("make clean")


async def test_the_lines_of_work_items_do_not_draw_the_composer_along(ana, scout, visit):
    room = await ana.channel("room", scout)
    await scout.post(room, "Starting", topic="release")
    await add(scout, room)
    page = await visit(ana, f"/#/channel/{room}")
    await expect(page.get_by_label("Topic", exact=True)).to_have_value("release")
