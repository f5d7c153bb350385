import pytest
from playwright.async_api import expect

from tests.fleet.test_work_items import add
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
    first = await add(agent, home, "w" * 200)
    await add(agent, home, "Next", after=[first], assignee=agent.handle)
    await agent.mutate("acquireLease", "id", scope="shop", paths=["p" * 200])
    page = await visit(ana, path=None, reduced_motion="reduce", **device)
    await page.add_init_script(path=node_modules / "axe-core" / "axe.min.js")

    views = {
        "/": ".ask",
        f"/#/channel/{home}": ".message",
        "/#/fleet": ".task",
        "/#/work": ".lease",
        "/#/digest": ".blocker",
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


async def test_a_forges_state_and_an_offline_agent_are_pills_like_any_other(ana, scout, visit):
    async def with_a_forges_state(route):
        reply = await (await route.fetch()).json()
        if "agentBoards" in route.request.post_data:
            for view in reply["data"]["agentBoards"]["nodes"]:
                for ref in view["derivedRefs"]:
                    ref.update(state="MERGED", checks="FAILED")
        await route.fulfill(json=reply)

    await ana.agent("absent")
    task = {"key": "a", "title": "Ship", "primaryRef": "acme/shop#1"}
    await scout.mutate("updateBoard", "focusTaskKey", patch={"upsertTasks": [task]})
    page = await visit(ana, path=None, **PHONE)
    await page.route("**/graphql", with_a_forges_state)
    await page.goto("/#/fleet")
    await expect(page.locator(".ref .pill")).to_have_text(["Merged", "Checks failed"])
    await expect(page.get_by_role("article", name="absent")).to_contain_text("Offline")
    pills = page.locator(".pill")
    assert len(set(await pills.evaluate_all("all => all.map(pill => pill.offsetHeight)"))) == 1
    await page.unroute_all(behavior="ignoreErrors")
