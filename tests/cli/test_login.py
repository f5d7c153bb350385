import stat
from socket import gethostname

import pytest

from crewline.client.endpoints import clean_url
from crewline.core.errors import Refusal


async def test_the_printed_link_signs_in_and_the_credential_is_private(server, terminal):
    link = (await terminal.beside(server).json("user", "add", "ana"))["link"]
    assert "as @ana" in await terminal.text("login", f" {link}\n")
    saved = terminal.home / ".config/crewline/login.json"
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert "used or expired" in await terminal.error("login", link)
    # With no server of her own, administration goes by her sign-in.
    assert (await terminal.json("agent", "add", "scout"))["owner"] == "ana"

    copy = saved.read_text()
    await terminal.text("logout")
    assert "No credential" in await terminal.error("whoami")
    saved.write_text(copy)
    assert "does not accept this credential" in await terminal.error("whoami")


async def test_a_password_or_a_key_is_read_from_standard_input(server, terminal):
    ana = await server.user("ana", password=" two words ")
    assert "wrong" in await terminal.error("login", server.url, "--user", "ana", stdin="no\n")
    await terminal.text("login", server.url, "--user", "ana", stdin=" two words \r\n")
    await terminal.text("login", f"{server.url.upper()}/mcp/", stdin=f"\ufeff{ana.token} \r\n")
    assert await terminal.json("whoami") == {"handle": "ana", "kind": "user", "url": server.url}


async def test_a_key_wins_and_a_sign_in_goes_to_no_other_server(deployment, ana, scout, terminal):
    await terminal.text("login", ana.url, stdin=ana.token)
    assert (await terminal.having(CREWLINE_KEY=scout.token).json("whoami"))["handle"] == "scout"
    other = await deployment.start()
    assert "No credential for" in await terminal.having(CREWLINE_URL=other.url).error("whoami")


async def test_the_local_socket_is_no_credential(server, terminal):
    assert "No credential" in await terminal.beside(server).error("send", "--to", "ops", "hello")


async def test_wrong_addresses_are_named(server, ana, terminal):
    shell = terminal.of(ana)
    assert "must be an address" in await shell.having(CREWLINE_URL="crew").error("inbox")
    assert "not as Crewline" in await shell.having(CREWLINE_URL=f"{ana.url}/x").error("inbox")
    await server.stop()
    assert f"Cannot reach {ana.url}" in await shell.error("inbox")


async def test_keys_are_made_listed_and_revoked(server, scout, terminal):
    admin = terminal.beside(server)
    made = await admin.json("key", "add", "scout", "--label", "laptop")
    keys = (await admin.json("key", "list", "@scout"))["keys"]
    assert [(key["id"], key["label"]) for key in keys] == [
        (scout.key_id, None),
        (made["id"], "laptop"),
    ]
    await admin.text("key", "revoke", scout.key_id)
    assert "revoked" in await terminal.of(scout).error("inbox")
    assert "@scout, an agent of @ana" in await terminal.of(server.client(made["key"])).text(
        "whoami"
    )
    assert "was not found" in await admin.error("key", "list", "nobody")


@pytest.mark.parametrize(
    "url", ["http://a..b", "http://[:::]", "http://a:99999", "ftp://a", "http://a b"]
)
def test_an_impossible_address_is_refused_before_it_is_used(url):
    with pytest.raises(Refusal, match="must be an address"):
        clean_url(url, "It")


async def test_a_sign_in_names_its_device(server, terminal):
    ana = await server.user("ana", password="two words")
    await terminal.text("login", server.url, "--user", "ana", stdin="two words")
    await terminal.text(
        "login", (await terminal.beside(server).json("user", "link", "ana"))["link"]
    )
    assert await ana.query("devices", "name") == [{"name": f"Command line on {gethostname()}"}] * 2
