"""A schema that the page does not match fails its check, and a newer server does not break it."""

import json
import subprocess

from playwright.async_api import expect

from tests.support.clients import PRINTED_SCHEMA
from tests.support.manual import ROOT
from tests.web.steps import texts


def test_renaming_a_field_fails_the_check_and_names_the_document(node_modules, tmp_path):
    renamed = PRINTED_SCHEMA.read_text().replace("  lastUsedAt:", "  usedAt:")
    (tmp_path / "schema").mkdir()
    (tmp_path / "schema" / "schema.graphql").write_text(renamed)
    (tmp_path / "crewline" / "web").mkdir(parents=True)
    (tmp_path / "crewline/web/static").symlink_to(ROOT / "crewline/web/static")
    command = ["node", ROOT / "scripts" / "graphql-types.js"]
    check = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert check.returncode == 1
    assert "settings/devices.js:" in check.stderr
    assert 'Cannot query field "lastUsedAt" on type "Device"' in check.stderr


async def test_an_unknown_block_is_not_shown_as_markdown_and_an_unknown_event_is_skipped(
    ana, bo, visit
):
    channel = await ana.channel("ops", bo)
    page = await visit(ana, path=None)

    def as_a_newer_server(socket):
        def relay(frame):
            reply = json.loads(frame)
            event = reply.get("payload", {}).get("data", {}).get("comms", {})
            if event.get("__typename") == "MessagePosted":
                unknown = {"__typename": "PollClosed", "cursor": event["cursor"]}
                socket.send(json.dumps({**reply, "payload": {"data": {"comms": unknown}}}))
                event["message"]["blocks"].append({"__typename": "Poll", "html": "<p>vote</p>"})
            socket.send(json.dumps(reply))

        socket.connect_to_server().on_message(relay)

    await page.route_web_socket("**/graphql", as_a_newer_server)
    await page.goto(f"/#/channel/{channel}")
    await expect(page.get_by_text("The start of the channel")).to_be_visible()
    await bo.post(channel, "hello")
    await expect(page.locator(".message")).to_contain_text("cannot be shown here")
    await expect(texts(page)).to_have_text(["hello"])
