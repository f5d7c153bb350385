from playwright.async_api import expect

from tests.web.steps import composer, press, say, texts


async def test_two_browsers_talk_reply_edit_and_delete(ana, bo, visit):
    channel = await ana.channel("ops", bo)
    hers, his = await visit(ana, f"/#/channel/{channel}"), await visit(bo)
    await composer(hers).press_sequentially("hi @b")
    await hers.keyboard.press("Enter")
    await expect(composer(hers)).to_have_value("hi @bo ")
    await hers.get_by_label("Topic", exact=True).fill("deploy")
    await composer(hers).press("Enter")

    await expect(his).to_have_title("(1) Needs me · Crewline")
    await his.get_by_role("link", name="#ops › deploy").click()
    await expect(his).to_have_title("ops · Crewline")
    await his.locator(".message").hover()
    await press(his, "Reply")
    await say(his, "**hello**")
    await expect(texts(hers)).to_have_text(["hi @bo", "hello"])

    await composer(hers).press("ArrowUp")
    await hers.get_by_label("Text", exact=True).fill("good morning")
    await hers.keyboard.press("Enter")
    await expect(texts(his)).to_have_text(["good morning", "hello"])
    await expect(his.locator(".timeline .quote")).to_contain_text("good morning")

    await hers.get_by_role("log").press("ArrowUp")
    await hers.keyboard.press("ArrowUp")
    await press(hers.locator(".message").first, "Delete")
    await press(hers.get_by_role("dialog"), "Delete")
    await expect(his.get_by_role("log")).not_to_contain_text("good morning")

    await composer(hers).fill("😀" * 4001)
    await expect(hers.get_by_text("goes as a document")).to_be_visible()
    await say(hers, "😀" * 4000)
    await expect(texts(his)).to_have_text(["hello", "😀" * 4000])
    await expect(his.locator(".document")).to_have_count(0)

    await press(his, "2 members")
    await expect(his.get_by_role("dialog")).to_be_visible()
    await ana.mutate("updateChannelMembers", "id", channelId=channel, remove=["bo"])
    await expect(his.get_by_text("Nothing here for you")).to_be_visible()
    await expect(his.get_by_role("dialog")).to_have_count(0)


async def test_a_restart_leaves_no_gap_and_no_double(deployment, server, ana, bo, visit):
    channel = await ana.channel("ops", bo)
    page = await visit(ana, f"/#/channel/{channel}")
    await bo.post(channel, "before")
    await expect(texts(page)).to_have_text(["before"])

    other = await deployment.start()
    await server.stop()
    await expect(page.get_by_text("Offline.")).to_be_visible()
    missed = [f"missed {number}" for number in range(5)]
    for text in missed:
        await bo.on(other).post(channel, text)
    await say(page, "typed offline")
    await expect(page.locator(".unsent")).to_contain_text("Not sent")
    await server.start()
    await expect(texts(page)).to_have_text(["before", *missed, "typed offline"])
    await expect(page.get_by_text("Offline.")).to_be_hidden()

    assert await ana.texts(channel) == ["before", *missed, "typed offline"]


async def test_hostile_text_stays_text_and_streams_grow_in_place(server, ana, visit):
    markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
    agent = await ana.agent("scout", displayName=markup)
    channel = await ana.channel(markup[:60], agent)
    picture = f"{server.url}/tracker.png"
    question = {"text": markup, "options": [{"label": markup, "description": markup}]}
    blocks = [
        {"text": f"{markup}\n\n[x](javascript:window.ran=1) ![y]({picture})\n\n|a|\n|-:|\n|b|"},
        {"file": {"name": "<b>a.diff", "content": f"-old\n+{markup}\n"}},
        {"ask": {"questions": [question]}},
    ]
    await agent.post(channel, blocks=blocks, topic=markup[:60])
    page = await visit(ana, f"/#/channel/{channel}")
    await page.get_by_text("<b>a.diff").click()
    await expect(page.locator(".file .gi")).to_have_text(f"+{markup}")
    for shown in (texts(page), page.locator(".byline"), page.locator(".option")):
        await expect(shown).to_contain_text(markup)
    await expect(page.locator("main :is(img, script, b)")).to_have_count(0)
    await expect(texts(page).locator("a")).to_have_attribute("href", picture)
    assert await page.evaluate("window.ran") is None

    stream = await agent.post(channel, "One", streaming=True)
    await expect(page.locator(".streaming .markdown")).to_have_text("One")
    await agent.mutate("streamMessage", "id", input={"id": stream, "append": " two", "done": True})
    await expect(texts(page).nth(1)).to_have_text("One two")
    await expect(page.locator(".streaming")).to_have_count(0)

    await page.keyboard.press("Control+k")
    await page.keyboard.type("TWO")
    await page.keyboard.press("Enter")
    await expect(page.locator("mark")).to_have_text("two")
    await page.locator("mark").click()
    await expect(page.locator(".target")).to_contain_text("One two")


async def test_the_policy_forbids_inline_script_and_remote_images(server):
    async with server.http.get(server.url) as reply:
        policy = reply.headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "img-src 'self' data: blob:"} <= set(policy)
