import pytest

from tests.support.talk import ask
from tests.web.conftest import PHONE
from tests.web.steps import question

CHECK = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  const boxes = [document.documentElement, ...document.querySelectorAll(".scroller, .timeline")];
  return boxes.some((box) => box.scrollWidth > box.clientWidth) ? ["too wide", ...faults] : faults;
}"""


@pytest.mark.parametrize(
    "device", [{"color_scheme": "light"}, {"color_scheme": "dark", **PHONE}], ids=["desk", "phone"]
)
async def test_axe_finds_nothing_and_nothing_is_too_wide(ana, visit, node_modules, device):
    agent = await ana.agent("a-rather-long-handle-for-an-agent-to-have", displayName="W" * 60)
    home = await agent.home()
    wide = f"@ana see {'x' * 200}\n```python\nprint('see', 1)  # {'y' * 200}\n```"
    await agent.post(home, "A reply", replyTo=await agent.post(home, wide, topic="t" * 60))
    await ask(agent, home, question("Deploy?", "yes", "no", recommended="yes"), ref="ENG-42")
    patch = {"upsertTasks": [{"key": "a", "title": "z" * 120}], "halt": {"kind": "BLOCKED"}}
    await agent.mutate("updateBoard", "focusTaskKey", patch=patch)
    page = await visit(ana, path=None, reduced_motion="reduce", **device)
    await page.add_init_script(path=node_modules / "axe-core" / "axe.min.js")

    views = {
        "/": ".ask",
        f"/#/channel/{home}": ".message",
        "/#/fleet": ".task",
        "/#/search?q=see": "mark",
        "/#/settings": ".tabs",
    }
    found = {}
    for path, drawn in views.items():
        await page.goto(path)
        await page.wait_for_selector(drawn)
        found[path] = await page.evaluate(CHECK)
    await page.get_by_role("button", name="Set password").click()
    found["dialog"] = await page.evaluate(CHECK)
    assert {place: faults for place, faults in found.items() if faults} == {}
