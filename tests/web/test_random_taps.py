"""Whatever others do between her aim and her tap, no other option than she saw is recorded."""

import random

import pytest
from playwright.async_api import expect

from tests.support.talk import ask_block, post_asks
from tests.web.conftest import PHONE
from tests.web.fingers import TWO_FRAMES
from tests.web.steps import question

ROUNDS = 6
OPTIONS_IN_SIGHT = """() => [...document.querySelectorAll("button.option")].flatMap((one) => {
  const { x, y, width, height } = one.getBoundingClientRect();
  const point = [x + width / 2, y + height / 2];
  const ask = one.closest(".ask").dataset.key.slice("ask-".length);
  return one.contains(document.elementFromPoint(...point))
    ? [{ ask, label: one.textContent, point }] : [];
})"""
OPTION_AT = """(point) => {
  const one = document.elementFromPoint(...point).closest("button.option");
  return one && [one.closest(".ask").dataset.key.slice("ask-".length), one.textContent];
}"""


class Others:
    """A colleague and an agent, busy in her channel."""

    def __init__(self, chance, ana, bo, scout, channel):
        self.chance, self.ana, self.bo, self.scout, self.channel = chance, ana, bo, scout, channel
        self.pending, self.written = {}, []

    def words(self):
        return "Some words\n" * self.chance.randint(1, 4)

    async def ask(self):
        quoted = self.chance.choice([None, *self.written[-1:]])
        block = ask_block(question("Go?", "yes", "no"))
        message, asked = await post_asks(self.scout, self.channel, block, replyTo=quoted)
        self.pending[asked] = message

    async def post(self, **fields):
        self.written.append(await self.bo.post(self.channel, self.words(), **fields))

    async def act(self):
        asked = self.chance.choice(list(self.pending)[:3])
        acts = ["reply", "correct", "edit", "post", "ask", "rename", "answer", "cancel", "delete"]
        act = self.chance.choice(acts if len(self.pending) > 2 else ["ask"])
        message = self.pending[asked]
        if act in ("answer", "cancel", "delete"):
            del self.pending[asked]
        no = [{"questionKey": "q1", "optionKeys": ["no"]}]
        edited, name = self.chance.choice(self.written), "ops-" * self.chance.randint(1, 15)
        await {
            "reply": lambda: self.post(replyTo=message),
            "correct": lambda: self.scout.post(self.channel, self.words(), replyTo=message),
            "edit": lambda: self.bo.mutate("editMessage", "id", id=edited, text=self.words()),
            "post": self.post,
            "ask": self.ask,
            "rename": lambda: self.bo.mutate("updateChannel", "id", id=self.channel, name=name),
            "answer": lambda: self.bo.mutate("respondToAsk", "id", askId=asked, answers=no),
            "cancel": lambda: self.scout.mutate("cancelAsk", "id", askId=asked),
            "delete": lambda: self.ana.mutate("deleteMessage", "id", id=message),
        }[act]()


@pytest.mark.parametrize(("view", "seed"), [("needs me", 1), ("channel", 2)])
async def test_a_tap_is_never_recorded_as_another_option(ana, bo, scout, visit, view, seed):
    chance = random.Random(seed)
    ops = await ana.channel("ops", bo, scout)
    others = Others(chance, ana, bo, scout, ops)
    for _ in range(5):
        await others.post()
        await others.ask()
    path = "/" if view == "needs me" else f"/#/channel/{ops}"
    page = await visit(ana, path, **{**PHONE, "viewport": {"width": 390, "height": 1300}})
    sent = []

    # Her answers are noted and not delivered, so that the asks last for further rounds.
    async def note_answer(route):
        if "respondToAsk" not in route.request.post_data:
            await route.continue_()
            return
        given = route.request.post_data_json["variables"]
        sent.append((given["id"], *given["answers"][0]["optionKeys"]))
        await route.abort()

    await page.route("**/graphql", note_answer)
    await expect(page.locator("button.option").first).to_be_attached()
    for _ in range(ROUNDS):
        await page.evaluate(TWO_FRAMES)
        seen = await page.evaluate(OPTIONS_IN_SIGHT)
        aims = chance.sample(seen, min(len(seen), 2))
        for _ in range(2):
            await others.act()
        if aims and chance.random() < 0.5:
            field = page.locator(f".ask[data-key='ask-{aims[0]['ask']}'] textarea")
            await field.evaluate_all("all => all[0]?.focus({ preventScroll: true })")
        # She types on while their changes arrive.
        await page.keyboard.type("okay", delay=60)
        for aim in aims:
            meant = {(aim["ask"], aim["label"])}
            await page.touchscreen.tap(*aim["point"])
            await page.evaluate(TWO_FRAMES)
            assert set(sent) <= meant
            sent.clear()
        # The guard only refuses for a moment, so no other option may even be there.
        for aim in seen:
            there = await page.evaluate(OPTION_AT, aim["point"])
            assert there in (None, [aim["ask"], aim["label"]])
        if chance.random() < 0.5:
            await page.locator(".scroller, .timeline").first.evaluate(
                "(list, by) => list.scrollBy(0, by)", chance.randint(-200, 400)
            )
    await page.unroute_all(behavior="ignoreErrors")
