"""A model gets an image as an image, and a long log in parts."""

import asyncio
import json
from base64 import b64decode
from io import BytesIO

from PIL import Image

from crewline.core import images
from tests.support.clients import refused
from tests.support.files import MIB, attach, download, picture, post_upload, upload
from tests.support.mcp import connected, use
from tests.support.talk import ask_block


async def read_with_images(account, **arguments):
    async with connected(account) as client:
        text, *pictures = (await client.call_tool("read", arguments)).content
    return json.loads(text.text), [(one.mime_type, b64decode(one.data)) for one in pictures]


async def test_the_inbox_names_an_image_and_read_shows_it(ana, scout):
    sent = await attach(ana, await scout.home(), picture(300, 200), "shot.png")
    [item] = (await use(scout, "inbox"))["items"]
    described = {"name": "shot.png", "type": "image/png", "bytes": sent["size"]}
    assert item["message"]["attachments"] == [described]
    assert f"Read message {sent['message']}" in item["message"]["cut"]

    shown, pictures = await read_with_images(scout, message=sent["message"])
    assert shown["attachments"] == [described | {"image": 1}]
    assert pictures == [("image/png", picture(300, 200))]


async def test_a_large_image_is_scaled_and_further_ones_are_named(ana, scout):
    first, *rest = [await upload(ana, picture(3136, 100 * n), f"{n}.png") for n in range(1, 7)]
    more = [{"attachment": one["id"]} for one in rest]
    message = (await post_upload(ana, await scout.home(), first, *more))["message"]
    shown, pictures = await read_with_images(scout, message=message)
    assert (len(pictures), "attachment=6" in shown["attachments"][5]["note"]) == (4, True)
    for wanted in (6, "6.png"):
        _, [(kind, content)] = await read_with_images(scout, message=message, attachment=wanted)
        assert (kind, Image.open(BytesIO(content)).size) == ("image/webp", (1568, 300))
    with refused("INVALID_ARGUMENT", "6.png (6)"):
        await use(scout, "read", message=message, attachment="7")


async def test_the_parts_of_a_log_add_up(ana, scout):
    log = "".join(f"{n} 日本語😀\n" for n in range(3_000))
    for encoding in ("utf-8", "utf-16"):
        message = (await attach(ana, await scout.home(), log.encode(encoding), "a.log"))["message"]
        parts, offset = [], 0
        while offset is not None:
            [part] = (await use(scout, "read", message=message, offset=offset))["attachments"]
            parts.append(part["content"])
            offset = part.get("next_offset")
        assert (len(parts) > 2, "".join(parts).removeprefix("\ufeff")) == (True, log)
        [end] = (await use(scout, "read", message=message, offset=-41))["attachments"]
        assert end["content"].endswith("\n2999 日本語😀\n") and len(end["content"]) < 41


async def test_an_ask_says_what_has_not_been_seen(ana, scout):
    home, ask = await scout.home(), ask_block(to=["scout"])
    text, binary = [await attach(ana, home, content, "a", ask) for content in (b"plan", b"\0\1")]
    assert "cut" not in await use(scout, "read", message=text["message"])
    shown = await use(scout, "read", message=binary["message"])
    assert "before answering" in shown["cut"]
    assert "crewline file" in shown["attachments"][0]["note"]


async def test_a_stranger_opens_nothing(ana, bo, scout):
    sent = await attach(ana, await scout.home(), b"secret")
    with refused("NOT_FOUND"):
        await use(bo, "read", message=sent["message"], attachment="1")


async def test_the_same_words_without_the_attachment_are_a_new_message(scout):
    sent = await attach(scout, await scout.home(), b"\0", "a", {"text": "Done"})
    assert (await use(scout, "send", text="Done"))["id"] != sent["message"]


async def test_a_long_log_is_attached_whole_and_once(ana, scout):
    log = "@ana the nightly log\n" + "é line\r\n" * 330_000
    sent = await use(scout, "send", text=log)
    assert (sent["told"], "is attached" in sent["warnings"][0]) == (["ana"], True)
    balance = await scout.balance()
    assert (await use(scout, "send", text=log))["id"] == sent["id"]
    assert await scout.balance() == balance
    assert (await use(scout, "send", text=log[:-1] + "!"))["id"] != sent["id"]

    found = await ana.query("message", "text blocks { ... on Attachment { id } }", id=sent["id"])
    assert found["text"] == "@ana the nightly log"
    assert await download(ana, found["blocks"][1]) == log.encode()


async def test_a_long_log_is_held_to_the_limits_of_attachments(deployment):
    server = await deployment.start(max_attachment_bytes=2 * MIB, attachment_quota_bytes=MIB)
    scout = await (await server.user("ana")).agent("scout")
    with refused("INVALID_ARGUMENT", "larger than 2 MiB"):
        await use(scout, "send", text="x" * 3 * MIB)
    with refused("FAILED_PRECONDITION", "does not fit"):
        await use(scout, "send", text="x" * 2 * MIB)
    assert await scout.texts(await scout.home()) == []


async def test_a_terminals_log_is_text_despite_a_few_odd_bytes(ana, scout):
    log = b"\x1b[1m\x01test_payments\x02\x1b[m\x0f failed\n" + b"a plain line\n" * 9
    sent = await attach(ana, await scout.home(), log, "typescript")
    [shown] = (await use(scout, "read", message=sent["message"]))["attachments"]
    assert (shown["type"], "test_payments" in shown["content"]) == ("text/plain", True)


async def test_a_fleet_that_reads_one_photo_holds_it_once(monkeypatch, ana):
    fleet = [await ana.agent(f"worker{n}") for n in range(4)]
    sent = await attach(ana, await ana.channel("room", *fleet), picture(2000, 10))
    decode, under_way, counts = images.decode, [], []

    async def counted(*arguments):
        under_way.append(arguments)
        await asyncio.sleep(0.05)
        counts.append(len(under_way))
        return await decode(*under_way.pop())

    monkeypatch.setattr(images, "decode", counted)
    await asyncio.gather(*(read_with_images(one, message=sent["message"]) for one in fleet))
    assert counts == [1] * 4
