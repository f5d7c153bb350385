from playwright.async_api import expect

from tests.web.steps import press, texts

LENGTH = 20_000
MOST_IN_THE_PAGE = 240

# Scrolls to an edge, waits for the page beyond it, and says how far the message at that edge moved.
TURN_A_PAGE = """async (towardsOlder) => {
  const log = document.querySelector(".timeline");
  const edge = () => [...log.querySelectorAll("[data-id]")].at(towardsOlder ? 0 : -1).dataset.id;
  const id = edge();
  const top = () => log.querySelector(`[data-id="${id}"] .markdown`).getBoundingClientRect().top;
  log.scrollTop = towardsOlder ? 0 : log.scrollHeight;
  const before = top();
  while (edge() === id) await new Promise(requestAnimationFrame);
  return Math.abs(top() - before);
}"""


async def lengthen(database, first):
    """Copies the channel's only message, since posting so many would take a minute."""
    async with database.connect() as connection:
        await connection.execute(
            f"""
            INSERT INTO messages
                (id, channel_id, position, topic_id, author_id, created_at, state, text)
            SELECT nextval('ids'), channel_id, n, topic_id, author_id, created_at, state, n::text
            FROM messages, generate_series(2, {LENGTH}) n WHERE id = {first};
            UPDATE channels SET last_position = {LENGTH};
            UPDATE topics SET last_position = {LENGTH}, message_count = {LENGTH};
            ANALYZE messages
            """
        )
        return await connection.fetchval("SELECT id FROM messages WHERE position = 10000")


async def numbers_shown(page):
    numbers = [int(text) for text in await texts(page).all_inner_texts()]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert len(numbers) <= MOST_IN_THE_PAGE
    return numbers


async def test_a_long_channel_scrolls_without_jumps_in_a_bounded_page(database, ana, visit):
    channel = await ana.channel("ops")
    middle = await lengthen(database, await ana.post(channel, "1"))
    page = await visit(ana, f"/#/channel/{channel}")
    await expect(texts(page).last).to_be_in_viewport()
    for _ in range(5):
        assert await page.evaluate(TURN_A_PAGE, True) < 1
    assert (await numbers_shown(page))[0] <= LENGTH - 300

    await page.goto(f"/#/message/{middle}")
    await expect(page.locator(".target .markdown")).to_have_text("10000")
    await expect(page.locator(".target")).to_be_in_viewport()
    await ana.post(channel, str(LENGTH + 1))
    for _ in range(4):
        assert await page.evaluate(TURN_A_PAGE, False) < 1
    assert 10_200 < (await numbers_shown(page))[-1] < LENGTH

    await press(page, "Jump to latest")
    await expect(page.get_by_text(str(LENGTH + 1))).to_be_in_viewport()
    await ana.post(channel, str(LENGTH + 2))
    await expect(page.get_by_text(str(LENGTH + 2))).to_be_in_viewport()
    await numbers_shown(page)
