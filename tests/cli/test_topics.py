async def test_topics_are_listed_renamed_merged_and_archived(terminal, ana, scout):
    room, shell = await ana.channel("ops", scout), terminal.of(scout)
    for name in ("deploy", "deplyo", "lunch"):
        await ana.post(room, f"about {name}", topic=name)

    assert "Near it: 'lunch'" in await shell.error("topic", "rename", "ops", "lunhc", "x")
    assert "merge" in await shell.error("topic", "rename", "ops", "deplyo", "Deploy")
    assert "itself" in await shell.error("topic", "merge", "ops", "deploy", "DEPLOY")
    assert "no topic 'nil'" in await shell.error("topic", "merge", "ops", "deploy", "nil")
    assert await shell.text("topic", "merge", "#ops", "Deplyo", "deploy") == (
        "Merged 'deplyo' into 'deploy'.\n"
    )
    await shell.text("topic", "rename", "ops", "deploy", "release")
    assert await shell.text("topic", "archive", "ops", "lunch") == "Archived 'lunch'.\n"
    assert "Nothing changed" in await shell.text("topic", "archive", "ops", "lunch")
    assert await shell.json("topic", "list", "ops") == {
        "topics": [{"topic": "release", "archived": False, "unread": 2}]
    }
    assert "lunch    archived" in await shell.text("topic", "list", "ops", "--archived")
    await shell.text("topic", "archive", "ops", "lunch", "--undo")
    assert "lunch" in await shell.text("topic", "list", "ops")


async def test_messages_are_moved(terminal, ana, scout):
    room, shell = await ana.channel("ops", scout), terminal.of(scout)
    _, second, _ = [await ana.post(room, text) for text in "abc"]
    moved = await shell.text("topic", "move", second, "aside", "--and-later")
    assert moved == "Moved 2 messages to 'aside'.\n"
    assert "Nothing changed" in await shell.text("topic", "move", second, "Aside")
    assert await ana.texts(room, topic="aside") == ["b", "c"]
