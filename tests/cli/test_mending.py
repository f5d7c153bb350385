"""The commands that rename, move, delete and take back."""


async def test_people_and_agents_are_renamed(server, ana, scout, terminal):
    admin = terminal.beside(server)
    said = await admin.text("agent", "rename", "@Scout", "rover", "--name", "The Rover")
    assert said == "Now @rover, shown as The Rover.\n"
    assert await admin.json("user", "rename", "ana", "zoe") == {"handle": "zoe", "name": "zoe"}
    assert "Nothing changed" in await terminal.of(ana).text("user", "rename", "zoe", "zoe")
    assert "taken" in await admin.error("agent", "rename", "rover", "zoe")
    assert "--name" in await admin.error("agent", "rename", "rover")
    assert "@rover, an agent of @zoe" in await terminal.of(scout).text("whoami")
    await terminal.of(ana).text("send", "found by its new handle", "-c", "@rover")


async def test_a_group_is_renamed_moved_and_deleted(ana, bo, terminal):
    shell, group = terminal.of(ana), ("channel", "group")
    await shell.text(*group, "team", "--shared")
    await shell.text(*group, "egn")
    assert "add --move /" in await shell.error(*group, "team", "--private")
    await shell.text("channel", "create", "egn/ops")
    assert (await shell.json(*group, "egn", "--rename", "eng"))["group"] == "/~ana/eng"
    assert "#ops. To agree, give --shared." in await shell.error(*group, "eng", "--move", "team")
    moved = await shell.text(*group, "eng", "--move", "team", "--shared")
    assert moved == "It is now /~ana/team/eng, seen by the whole organization.\n"
    assert "Nothing changed" in await shell.text(*group, "team", "--move", "/")
    assert "--move-contents" in await shell.error(*group, "eng", "--delete")
    await shell.text(*group, "eng", "--delete", "--move-contents")
    assert "/~ana/team/#ops" in await terminal.of(bo).text("channel", "list")


async def test_a_channel_is_taken_back_and_a_direct_one_is_named(ana, bo, terminal):
    shell = terminal.of(ana)
    await ana.channel("ops")
    await shell.text("channel", "remove", "ops", "ana")
    assert "archived reclaimable" in await shell.text("channel", "list", "--archived")
    assert "Join it first" in await shell.error("read", "ops")
    assert await shell.text("channel", "join", "ops") == "You are in #ops.\n"

    await ana.direct(bo)
    assert "for you alone" in await shell.text("channel", "rename", "@bo", "Boss")
    assert "Boss" in await shell.text("channel", "list")
    assert "Boss" not in await terminal.of(bo).text("channel", "list")
    assert "usual name" in await shell.text("channel", "rename", "@bo", "")
