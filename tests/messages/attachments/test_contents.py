"""Thumbnails, and bytes that a browser must not run."""

from io import BytesIO

import pytest
from PIL import Image

from tests.support.files import attach, fetch, picture

SCRIPT = b"<script>alert(1)</script>"
SVG = b'<svg xmlns="http://www.w3.org/2000/svg">%s</svg>' % SCRIPT


async def thumbnail_of(client, sent):
    reply = await fetch(client, sent["thumbnailUrl"])
    assert reply.content_type == "image/webp"
    return Image.open(BytesIO(reply.body))


@pytest.mark.parametrize(
    ("format", "mode"),
    [("PNG", "RGBA"), ("PNG", "L"), ("JPEG", "RGB"), ("JPEG", "L"), ("GIF", "P"), ("WEBP", "RGB")],
)
async def test_an_image_is_known_by_its_bytes(ana, room, format, mode):
    content = picture(2000, 500, format, mode)
    sent = await attach(ana, room, content, "misnamed.html")
    kind = f"image/{format.lower()}"
    assert (sent["mediaType"], sent["width"], sent["height"]) == (kind, 2000, 500)
    assert (await thumbnail_of(ana, sent)).size == (800, 200)
    whole = await fetch(ana, sent["url"])
    assert (whole.content_type, whole.body) == (kind, content)


async def test_a_photos_thumbnail_is_upright_and_tells_nothing_else(ana, room):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Her phone"})  # orientation and make
    sent = await attach(ana, room, picture(4000, 3000, "JPEG", exif=exif), "photo.jpg")
    small = await thumbnail_of(ana, sent)
    assert (sent["width"], sent["height"], small.size) == (3000, 4000, (600, 800))
    assert not small.getexif()


async def test_sixteen_bit_grey_stays_grey(ana, room):
    sent = await attach(ana, room, picture(8, 8, mode="I;16", colour=0x8000))
    assert 120 < (await thumbnail_of(ana, sent)).convert("L").getpixel((4, 4)) < 136


@pytest.mark.filterwarnings("error")
async def test_huge_and_damaged_images_are_kept_without_a_thumbnail(ana, room):
    huge = [picture(side, side, mode="1", colour=0) for side in (7_000, 10_000, 14_000)]
    for content in [*huge, picture(500, 500)[:200]]:
        sent = await attach(ana, room, content, "shot.png")
        assert (sent["thumbnailUrl"], sent["width"]) == (None, None)
        assert (await fetch(ana, sent["url"])).body == content


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.html", SCRIPT), ("a.svg", SVG), ("a.png", SVG), ("a.js", b"alert(1)"), ("a.pdf", b"%PDF")],
)
async def test_nothing_uploaded_is_served_as_something_that_runs(ana, room, name, content):
    sent = await attach(ana, room, content, name)
    reply = await fetch(ana, sent["url"])
    assert sent["thumbnailUrl"] is None
    assert reply.content_type == "application/octet-stream"
    assert reply.content_disposition.type == "attachment"
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in reply.headers["Content-Security-Policy"]
    assert reply.headers["Cache-Control"] == "no-store"


async def test_a_name_stays_a_name_in_the_header(ana, room):
    name = '日本 "; filename=x.html; %0d%0a\\.txt'
    reply = await fetch(ana, (await attach(ana, room, b"x", name))["url"])
    assert reply.content_disposition.filename == name
    assert reply.headers["Content-Disposition"].count('"') == 2
