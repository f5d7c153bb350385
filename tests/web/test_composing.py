"""Files and asks in the composer."""

import asyncio
from datetime import UTC, datetime, timedelta

from playwright.async_api import expect

from tests.web.steps import composer, press, say, texts

FILES = "text blocks { ... on Attachment { name url } }"
HAND_OVER = """(target, [type, name, text]) => {
    const data = new DataTransfer();
    data.items.add(new File([name], name));
    for (const kind of text ? ["text/plain", "text/html"] : []) data.setData(kind, text);
    const options = { clipboardData: data, dataTransfer: data, bubbles: true, cancelable: true };
    return target.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


def tray(page):
    return page.get_by_role("list", name="Files to send").get_by_role("listitem")


async def pick(page, name, content=b"content"):
    async with page.expect_file_chooser() as opened:
        await press(page, "Attach files")
    await (await opened.value).set_files({"name": name, "mimeType": "a/b", "buffer": content})


async def uploaded(page, count):
    await expect(tray(page).locator(".icon-check")).to_have_count(count)


async def sent_files(client, channel):
    """Of the newest message, by name."""
    message, files = (await client.nodes("messages", FILES, channelId=channel))[0], {}
    for block in filter(None, message["blocks"]):
        path = block["url"][block["url"].index("files/") :]
        async with client.http.get(f"{client.url}/{path}", headers=client.headers) as reply:
            files[block["name"]] = await reply.read()
    return files


async def test_picked_pasted_and_dropped_files_outlive_a_reload_and_arrive_whole(ana, visit):
    channel, content = await ana.channel("ops"), bytes(range(256)) * 1000
    page = await visit(ana, f"/#/channel/{channel}")
    await pick(page, "a+b & ü#.bin", content)
    await composer(page).evaluate(HAND_OVER, ["paste", "pasted.png", None])
    await page.get_by_role("log").evaluate(HAND_OVER, ["drop", "dropped.log", None])
    assert await composer(page).evaluate(HAND_OVER, ["paste", "cells.png", "1\t2"])
    await uploaded(page, 3)
    await page.reload()
    await uploaded(page, 3)
    await press(page, "Send")
    await expect(page.locator(".message:not(.unsent)")).to_contain_text("dropped.log")
    await expect(tray(page)).to_have_count(0)
    assert await sent_files(ana, channel) == {
        "a+b & ü#.bin": content,
        "pasted.png": b"pasted.png",
        "dropped.log": b"dropped.log",
    }


async def test_nothing_goes_without_a_file_that_is_still_uploading_or_failed(ana, visit):
    channel, released = await ana.channel("ops"), asyncio.Event()
    page = await visit(ana, f"/#/channel/{channel}")

    async def fail_later(route):
        await released.wait()
        await route.fulfill(status=409, json={"errors": [{"message": "The quota is used up."}]})

    await page.route("**/files?*", fail_later)
    for name in ("wanted.log", "mistake.log", "queued.log"):
        await pick(page, name)
    await expect(page.get_by_role("progressbar")).to_have_count(3)
    await say(page, "see the log")
    await expect(page.get_by_text("Wait until the files are uploaded.")).to_be_visible()
    await press(page, "Cancel queued.log")
    await press(page, "Cancel mistake.log")
    await page.get_by_role("link", name="Needs me").click()
    released.set()
    await page.go_back()
    await expect(tray(page)).to_contain_text(["The quota is used up."])
    await expect(page.get_by_role("button", name="Send", exact=True)).to_be_disabled()

    await page.unroute_all(behavior="ignoreErrors")
    await press(page, "Retry")
    await uploaded(page, 1)
    await composer(page).press("Enter")
    await expect(texts(page)).to_have_text(["see the log"])
    assert await sent_files(ana, channel) == {"wanted.log": b"content"}


async def test_a_file_that_is_too_large_or_was_interrupted_says_so(ana, visit, tmp_path):
    page = await visit(ana, f"/#/channel/{await ana.channel('ops')}")
    with (huge := tmp_path / "huge.iso").open("wb") as file:
        file.truncate(101 * 2**20)
    await page.locator("[type=file]").set_input_files(huge)
    await page.route("**/files?*", lambda _: None)
    await pick(page, "slow.log")
    await expect(page.get_by_role("progressbar")).to_be_visible()
    asked = []
    page.on("dialog", lambda dialog: asked.append(dialog.type) or dialog.accept())
    await page.reload()
    await expect(tray(page)).to_contain_text(["up to 100 MiB", "did not finish"])
    assert asked == ["beforeunload"]


async def test_a_folder_and_files_past_the_limit_are_refused_by_name(ana, visit, tmp_path):
    page = await visit(ana, f"/#/channel/{await ana.channel('ops')}")
    await expect(composer(page)).to_be_visible()
    (folder := tmp_path / "logs").mkdir()
    files = [tmp_path / f"{number}.log" for number in range(18)]
    for file in files:
        file.write_text("text")
    devtools = await page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(one) for one in (folder, *files)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        drag = {"type": kind, "x": 600, "y": 300, "data": data}
        await devtools.send("Input.dispatchDragEvent", drag)
    await expect(page.get_by_text("takes 18 files. Not attached: 17.log.")).to_be_visible()
    await expect(tray(page).first).to_contain_text("A folder cannot be sent.")
    await uploaded(page, 17)


async def test_she_asks_and_an_agent_answers(ana, visit):
    scout, other = await ana.agent("scout"), await ana.agent("other")
    channel = await ana.channel("ops", scout, other)
    page = await visit(ana, f"/#/channel/{channel}")
    await composer(page).fill("Some context")
    await press(page, "Ask a question")
    await page.get_by_label("Question", exact=True).fill("Which region?")
    await page.get_by_label("Options").fill(" eu \n\nus\n")
    await page.get_by_label("Expires").select_option(label="In an hour")
    await press(page.get_by_role("dialog"), "Send")
    await expect(page.get_by_text("Choose who may answer")).to_be_visible()

    await page.keyboard.press("Escape")
    await page.reload()
    await press(page, "Which region?")
    await page.get_by_role("checkbox", name="scout").check()
    await press(page.get_by_role("dialog"), "Send")
    await expect(page.locator(".ask")).to_contain_text("Which region?")
    await expect(composer(page)).to_have_value("")
    selection = "id expiresAt to { handle } message { text } questions { options { label } }"
    [ask] = await scout.nodes("asks", selection, forMe=True)
    assert (ask["to"], ask["message"]) == ([{"handle": "scout"}], {"text": "Some context"})
    assert ask["questions"] == [{"options": [{"label": "eu"}, {"label": "us"}]}]
    left = datetime.fromisoformat(ask["expiresAt"]) - datetime.now(UTC)
    assert timedelta(minutes=55) < left <= timedelta(hours=1)
    answers = [{"questionKey": "q1", "optionKeys": ["o2"]}]
    await scout.mutate("respondToAsk", "id", askId=ask["id"], answers=answers)
    await expect(page.locator(".ask")).to_contain_text("Answered")


async def test_a_refused_message_comes_back_with_its_file_and_its_ask(ana, bo, visit):
    channel = await ana.channel("ops", bo)
    page = await visit(ana, f"/#/channel/{channel}")
    await composer(page).fill("Context")
    await pick(page, "plan.txt")
    await uploaded(page, 1)
    await press(page, "Ask a question")
    await page.get_by_label("Question", exact=True).fill("Agreed?")
    await page.keyboard.press("Escape")

    async def remove_him_first(route):
        if "postMessage" in route.request.post_data:
            await ana.change_members(channel, remove=[bo])
        await route.continue_()

    await page.route("**/graphql", remove_him_first)
    await press(page, "Send")
    await expect(page.locator(".unsent")).to_contain_text("Not sent")
    await page.unroute_all(behavior="ignoreErrors")
    await ana.change_members(channel, add=[bo])
    await press(page.locator(".unsent"), "Edit")
    await expect(composer(page)).to_have_value("Context")
    await press(page, "Send")
    await expect(page.locator(".ask")).to_contain_text("Agreed?")
    assert await sent_files(ana, channel) == {"plan.txt": b"content"}


async def test_progress_advances_on_a_slow_network(ana, visit):
    page = await visit(ana, f"/#/channel/{await ana.channel('ops')}")
    await expect(composer(page)).to_be_visible()
    devtools = await page.context.new_cdp_session(page)
    await devtools.send("Network.enable")

    def limit_uploads(rate):
        network = {"offline": False, "latency": 0, "downloadThroughput": -1}
        return devtools.send(
            "Network.emulateNetworkConditions", network | {"uploadThroughput": rate}
        )

    await limit_uploads(100_000)
    await pick(page, "big.log", bytes(4_000_000))
    bar, shown = await page.get_by_role("progressbar").element_handle(), 0
    for _ in range(2):
        further = "([bar, last]) => bar.position > last && bar.position < 1 && bar.position"
        shown = await (await page.wait_for_function(further, arg=[bar, shown])).json_value()
    await limit_uploads(-1)
    await uploaded(page, 1)


async def test_a_draft_sent_from_one_tab_leaves_the_other(ana, visit):
    channel = await ana.channel("ops")
    first = await visit(ana, f"/#/channel/{channel}")
    await composer(first).fill("see")
    second = await first.context.new_page()
    await second.goto(first.url)
    await expect(composer(second)).to_have_value("see")
    await pick(second, "a.log")
    await uploaded(first, 1)
    await say(second, "see the log")
    await expect(texts(first)).to_have_text(["see the log"])
    await expect(composer(first)).to_have_value("")
    await expect(tray(first)).to_have_count(0)

    await composer(first).fill("only here")
    await say(second, "something else")
    await expect(texts(first)).to_have_count(2)
    await expect(composer(first)).to_have_value("only here")
