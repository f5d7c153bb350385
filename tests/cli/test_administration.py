import re
from pathlib import Path

from crewline.cli.credentials import data_folder
from crewline.core.settings import Settings
from tests.support.clients import refused


async def test_a_new_users_link_signs_them_in(server, terminal):
    added = await terminal.beside(server).json("user", "add", " @Ana ")
    base, code = added["link"].split("/#code=")
    signed_in = await server.client().mutate("redeemSignInCode", "account { handle }", code=code)
    assert (base, signed_in["account"]["handle"]) == (server.url, "Ana")


async def test_links_and_set_ups_use_the_public_url(deployment, terminal):
    admin = terminal.beside(await deployment.start(public_url="https://crew.example.com/"))
    assert "https://crew.example.com/#code=" in await admin.text("user", "add", "ana")
    printed = await admin.text("agent", "add", "scout")
    assert "claude mcp add --transport http crewline https://crew.example.com/mcp " in printed
    assert re.search(r"CREWLINE_KEY=\S+ claude$", printed, re.MULTILINE)
    assert "codex mcp add crewline --url https://crew.example.com/mcp " in printed


async def test_a_new_agent_belongs_to_the_only_user_and_can_post(server, ana, terminal):
    added = await terminal.beside(server).json("agent", "add", "scout")
    scout = server.client(added["key"])
    await scout.post(await scout.home(), "hello")
    assert added["owner"] == "ana"
    assert all(added["key"] in setup["text"] for setup in added["setup"])


async def test_an_agent_added_before_any_person_is_said_to_be_the_admins(server, terminal):
    printed = await terminal.beside(server).text("agent", "add", "scout")
    assert "owned by @admin. Other people will not see it." in printed
    assert "now own @scout." in await terminal.beside(server).text("user", "add", "ana")


async def test_with_several_users_the_owner_is_named_or_implied(server, ana, bo, terminal):
    admin = terminal.beside(server)
    assert "--owner, such as: ana, bo" in await admin.error("agent", "add", "lead")
    assert (await admin.json("agent", "add", "lead", "--owner", "@BO"))["owner"] == "bo"
    assert (await admin.json("agent", "add", "helper", "--parent", "lead"))["owner"] == "bo"


async def test_the_administrator_pauses_and_retires_anyones_agent(server, ana, terminal):
    admin, scout = terminal.beside(server), await ana.agent("scout")
    await admin.text("agent", "pause", "@scout")
    with refused("PERMISSION_DENIED", "paused"):
        await scout.home()
    await admin.text("agent", "resume", "scout")
    assert await scout.home()
    await admin.text("agent", "retire", "scout")
    with refused("UNAUTHENTICATED"):
        await scout.home()
    assert await ana.query("apiKeys", "id", handle="ana") == [{"id": ana.key_id}]
    assert "@scout was not found" in await admin.error("agent", "pause", "scout")


async def test_acting_as_an_owner_is_only_for_the_local_socket(server, ana):
    body = {"query": "{ viewer { account { handle } } }"}
    async with server.http.post(f"{server.url}/owner-of/ana/graphql", json=body) as reply:
        assert reply.status in (404, 405)


async def test_an_agents_shell_does_not_act_as_the_admin(server, ana, terminal):
    shell = terminal.beside(server).of(await ana.agent("scout"))
    assert "Only the bootstrap admin" in await shell.error("user", "add", "eve")
    assert "Only a user may" in await shell.error("agent", "resume", "scout")
    assert "challenge" in await shell.text("agent", "add", "helper")


async def test_a_blank_key_is_neither_the_admin_nor_the_signed_in_user(server, ana, terminal):
    await terminal.text("login", server.url, stdin=ana.token)
    for blank in ("", " "):
        shell = terminal.beside(server).having(CREWLINE_KEY=blank)
        for command in (["user", "add", "eve"], ["answer"]):
            assert "set but blank" in await shell.error(*command)


async def test_without_a_server_the_error_says_what_to_do(terminal):
    assert "Start `crewline serve`" in await terminal.error("user", "add", "ana")


def test_commands_look_in_the_folder_that_the_server_uses(monkeypatch):
    monkeypatch.delenv("CREWLINE_DATA_DIR", raising=False)
    assert data_folder(None) == Settings().data_dir
    assert data_folder(Path("~/crew")) == Path.home() / "crew"


async def test_a_new_user_gets_one_way_in_and_only_the_role_asked_for(server, terminal):
    admin = terminal.beside(server)
    for command in (["add", "ana"], ["add", "bo", "--admin"], ["link", "ana"]):
        assert (await admin.text("user", *command)).count("#code=") == 1
    selection = "organizations { members { nodes { account { handle } role } } }"
    [organization] = (await server.admin.query("viewer", selection))["organizations"]
    roles = {one["account"]["handle"]: one["role"] for one in organization["members"]["nodes"]}
    assert roles == {"admin": "ADMIN", "ana": "MEMBER", "bo": "ADMIN"}
