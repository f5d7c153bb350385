"""Taps at fixed coordinates: a finger aims first, and lands on whatever is there by then."""

from playwright.async_api import expect

REFUSED = "your tap did nothing"
WHAT_IS_AT = """([x, y]) => {
  const control = document.elementFromPoint(x, y).closest("button, a");
  const card = control?.closest("[data-key]");
  return control && [card?.dataset.key, control.ariaLabel ?? control.textContent];
}"""
TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Finger:
    def __init__(self, control, box):
        self.control, self.page, self.box = control, control.page, box
        self.point = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    async def is_over(self):
        """The key of the card and the label of the control beneath it, or None."""
        await self.page.evaluate(TWO_FRAMES)
        return await self.page.evaluate(WHAT_IS_AT, self.point)

    async def is_still_on_target(self):
        await self.page.evaluate(TWO_FRAMES)
        box = await self.control.bounding_box()
        return all(abs(box[edge] - self.box[edge]) <= 1 for edge in box)

    async def tap(self):
        await self.page.touchscreen.tap(*self.point)


async def aim_at(control):
    await expect(control).to_be_in_viewport(ratio=1)
    await expect(control).to_be_enabled()
    await control.page.evaluate(TWO_FRAMES)
    return Finger(control, await control.bounding_box())


def card_of(page, ask_id):
    return page.locator(f".ask[data-key='ask-{ask_id}']")


def option(page, ask_id, label):
    return card_of(page, ask_id).get_by_role("button", name=label, exact=True)
