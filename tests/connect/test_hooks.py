"""The installed hook commands, given the input that Claude Code documents."""

import asyncio
import json
import os
import socket
import subprocess
from asyncio.subprocess import PIPE
from pathlib import Path

import pytest

from crewline.connect import state
from tests.connect.steps import choose, home_of, next_ask, said, shown_as, withdrawn
from tests.support.files import post_upload, upload
from tests.support.talk import reasons
from tests.support.waiting import PATIENCE, eventually

BASH = {"tool_name": "Bash", "tool_input": {"command": "rm -r build"}}


class Hooks:
    """This process stands in for Claude Code."""

    def __init__(self, project, home, settings=None):
        self.project, self.home = project, home
        settings = settings or json.loads((project / ".claude/settings.local.json").read_text())
        self.commands = settings["hooks"]

    async def start(self, name, index=0, variables=None, **fields):
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        process = await asyncio.create_subprocess_shell(
            self.commands[name][index]["hooks"][0]["command"],
            env=environment | {"CLAUDE_PROJECT_DIR": str(self.project)} | (variables or {}),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
        )
        event = {"hook_event_name": name, "session_id": "one", "cwd": str(self.project)}
        process.stdin.write(json.dumps(event | fields).encode())
        process.stdin.close()
        return process

    async def run(self, name, **fields):
        return await output_of(await self.start(name, **fields))

    async def wake_text(self):
        process = await self.start("Stop", index=1)
        text = (await asyncio.wait_for(process.stderr.read(), PATIENCE)).decode()
        assert await process.wait() == 2
        return text

    async def be_woken(self):
        text = await self.wake_text()
        await self.run("UserPromptSubmit", prompt=text)
        return text


async def output_of(process):
    printed = await asyncio.wait_for(process.stdout.read(), PATIENCE)
    assert await process.wait() == 0, await process.stderr.read()
    return json.loads(printed)["hookSpecificOutput"] if printed else None


@pytest.fixture
async def hooks(shell, project):
    await shell.text("connect", "claude", "--agent", "coder")
    return Hooks(project, shell.home)


async def test_only_her_choice_allows(ana, hooks):
    channel = await home_of(ana)
    shot = await upload(ana, b"\0", "shot.png")
    responses = [
        (lambda ask: post_upload(ana, channel, shot, replyTo=ask["message"]["id"]), "shot.png"),
        (lambda ask: choose(ana, ask, text="Allow"), "@ana wrote: Allow"),
        (lambda ask: ana.post(channel, "yes", replyTo=ask["message"]["id"]), "@ana wrote: yes"),
        (lambda ask: ana.mutate("cancelAsk", "id", askId=ask["id"]), "was cancelled"),
    ]
    for respond, words in responses:
        hook = await hooks.start("PermissionRequest", **BASH)
        await respond(await next_ask(ana))
        decision = (await output_of(hook))["decision"]
        assert decision["behavior"] == "deny"
        assert words in decision["message"]

        async def none_pending():
            return not await ana.nodes("asks", "id", state="PENDING")

        await eventually(none_pending)

    # None of those endings is left to wake the agent.
    await hooks.run("Stop")
    await ana.post(channel, "Next")
    assert (await hooks.be_woken()).count('"reason"') == 1


async def test_an_edit_is_shown_as_a_diff_and_withdrawn_when_its_prompt_is_over(
    ana, hooks, project
):
    (project / "a.py").write_text("one\ntwo\nthree\n")
    given = {"file_path": str(project / "a.py"), "old_string": "two", "new_string": "2"}
    edit = {"tool_name": "Edit", "tool_input": given}
    hook = await hooks.start("PermissionRequest", **edit)
    ask = await next_ask(ana)
    assert " one\n-two\n+2\n three\n" in ask["message"]["text"]
    await hooks.run("PostToolUse", **BASH)
    assert hook.returncode is None
    await hooks.run("PostToolUse", **edit)
    assert await output_of(hook) is None
    await withdrawn(ana, ask)

    hook = await hooks.start("PermissionRequest", **BASH)
    ask = await next_ask(ana)
    await eventually(lambda: asyncio.to_thread(any, hooks.home.glob("state/**/asks/[!.]*")))
    hook.kill()
    await withdrawn(ana, ask)


async def test_what_cannot_be_shown_whole_is_left_to_the_terminal_and_she_is_told(ana, hooks):
    huge = {"tool_name": "Bash", "tool_input": {"command": "x" * 600_000}}
    assert await hooks.run("PermissionRequest", **huge) is None
    await said(ana, await home_of(ana), "waiting at a prompt in my terminal")
    assert await reasons(ana) == ["MENTION"]


async def test_a_server_that_is_down_or_silent_leaves_the_prompt_to_the_terminal(server, hooks):
    await server.stop()
    subagents = BASH | {"agent_id": "a1"}  # its dialog waits for the hook
    assert await hooks.run("PermissionRequest", **subagents) is None
    with socket.create_server(("127.0.0.1", server.port)):
        assert await hooks.run("PermissionRequest", **subagents) is None

    hook = await hooks.start("PermissionRequest", **BASH)
    await server.start()
    owner = await server.admin.mutate("createApiKey", "secret", handle="ana")
    ana = server.client(owner["secret"])
    await choose(ana, await next_ask(ana), "Allow")
    assert (await output_of(hook))["decision"] == {"behavior": "allow"}


async def test_each_topic_gets_its_own_turn_and_her_own_turns_stay_at_the_terminal(ana, hooks):
    channel = await home_of(ana)
    await hooks.run("UserPromptSubmit", prompt="Something private")
    await hooks.run("PreToolUse", **BASH)
    await shown_as(ana, "WORKING", "Bash")
    for text, topic in [("First", "a"), ("Other", "b"), ("Second", "a"), ("Last", "c")]:
        await ana.post(channel, text, topic=topic)
    await hooks.run("Stop", last_assistant_message="A private answer")

    text = await hooks.be_woken()
    assert ["First" in text, "Other" in text, "Second" in text] == [True, False, True]
    await hooks.run("Stop", last_assistant_message="Both done")
    assert "Other" in await hooks.be_woken()
    await hooks.run("Stop", last_assistant_message="NO_REPLY")
    assert "Last" in await hooks.be_woken()
    await hooks.run("StopFailure", error="rate_limit")

    [item] = await eventually(lambda: ana.nodes("setAsideItems", "problem"))
    assert "rate_limit" in item["problem"]
    messages = await ana.nodes("messages", "text topic { name }", channelId=channel)
    assert [(one["topic"]["name"], one["text"]) for one in messages[:-4]] == [
        ("b", "*This turn ended without a reply.*"),
        ("a", "Both done"),
    ]
    await shown_as(ana, "IDLE")


async def test_what_she_types_into_a_woken_turn_keeps_its_reply_at_the_terminal(ana, hooks):
    channel = await home_of(ana)
    await hooks.run("Stop")
    for prompt, reply, posted in [
        ("What is in .env?", "A private answer", "stays at the terminal"),
        ("<task-notification>The build has ended", "It is built", "It is built"),
    ]:
        await ana.post(channel, "Build it")
        await hooks.be_woken()
        await hooks.run("UserPromptSubmit", prompt=prompt)
        await hooks.run("Stop", last_assistant_message=reply)
        await said(ana, channel, posted)
    assert "A private answer" not in await ana.texts(channel)


async def test_a_wake_that_lands_in_her_own_turn_posts_none_of_it(ana, hooks):
    channel = await home_of(ana)
    await hooks.run("Stop")
    await ana.post(channel, "Build it")
    text = await hooks.wake_text()
    await hooks.run("UserPromptSubmit", prompt="What is in .env?")
    await hooks.run("UserPromptSubmit", prompt=text)
    await hooks.run("Stop", last_assistant_message="A private answer")
    await said(ana, channel, "stays at the terminal")

    # If hers ends first, the wake has a turn of its own.
    await ana.post(channel, "Test it")
    text = await hooks.wake_text()
    await hooks.run("UserPromptSubmit", prompt="What is in .env?")
    await hooks.run("Stop", last_assistant_message="A private answer")
    await hooks.run("UserPromptSubmit", prompt=text)
    await hooks.run("Stop", last_assistant_message="It is tested")
    await said(ana, channel, "It is tested")
    assert "A private answer" not in await ana.texts(channel)


async def test_an_answer_just_after_the_terminals_is_said_to_be_too_late(ana, hooks):
    await hooks.run("UserPromptSubmit", prompt="Clean up")
    [status_file] = hooks.home.glob("state/**/status")
    claude_file = Path(json.loads(status_file.read_text())["claude_file"])
    state.write(claude_file, {"status": "waiting"})
    hook = await hooks.start("PermissionRequest", **BASH)
    ask = await next_ask(ana)
    state.write(claude_file, {"status": "busy"})
    await choose(ana, ask, "Refuse")
    assert await output_of(hook) is None
    await said(ana, await home_of(ana), "your answer had no effect")


async def test_a_pause_stops_its_tools_until_she_resumes_it_or_types(ana, hooks):
    channel = await home_of(ana)
    await hooks.run("Stop")
    await ana.post(channel, "Build it")
    await hooks.be_woken()
    await ana.mutate("setAgentApproval", "id", handle="coder", approved=False)
    stopped = await eventually(lambda: hooks.run("PreToolUse", **BASH))
    assert stopped["permissionDecision"] == "deny"
    await hooks.run("Stop", last_assistant_message="I was paused")

    await hooks.run("UserPromptSubmit", prompt="Just list the files")
    assert await hooks.run("PreToolUse", **BASH) is None
    await hooks.run("Stop")
    await ana.mutate("setAgentApproval", "id", handle="coder", approved=True)
    assert "Build it" in await hooks.be_woken()
    assert await hooks.run("PreToolUse", **BASH) is None
    assert await ana.texts(channel) == ["Build it"]


async def test_another_agent_neither_refuses_for_her_nor_takes_her_reply(ana, hooks):
    channel, lead = await home_of(ana), await ana.agent("lead")
    await ana.mutate("updateChannelMembers", "id", channelId=channel, add=["lead"])
    hook = await hooks.start("PermissionRequest", **BASH)
    ask = await next_ask(ana)
    await lead.post(channel, "Looks fine", replyTo=ask["message"]["id"])
    await hooks.run("PostToolUse", tool_name="Read", tool_input={})  # time to act on the reply
    await choose(ana, ask, "Allow")
    assert (await output_of(hook))["decision"] == {"behavior": "allow"}

    # A note on a turn without a reply does not wake it.
    await hooks.run("Stop")
    assert "Looks fine" in await hooks.be_woken()
    hers = await ana.post(channel, "How far are you?")
    await lead.post(channel, "@coder and hurry")
    await hooks.run("Stop")
    assert "hurry" in await hooks.be_woken()
    await hooks.run("Stop", last_assistant_message="Halfway")
    await said(ana, channel, "Halfway")
    [last, *_] = await ana.nodes("messages", "replyTo { id }", channelId=channel)
    assert last["replyTo"]["id"] == hers
    assert await reasons(lead) == []


async def test_a_hook_loads_no_client_and_does_nothing_under_a_host(hooks):
    assert await hooks.run("PermissionRequest", variables={"CREWLINE_HOSTED": "1"}, **BASH) is None
    hook = await hooks.start("PreToolUse", variables={"PYTHONPROFILEIMPORTTIME": "1"}, **BASH)
    imported = (await hook.stderr.read()).decode()
    assert "crewline.connect.state" in imported
    assert "crewline.client" not in imported


async def test_an_edit_of_a_leased_file_is_stopped_once(ana, hooks, project):
    subprocess.run(["git", "init", "-q"], check=True)
    for glob in ("src", "docs"):
        await ana.mutate("acquireLease", "id", scope=project.name, paths=[glob])
    write = {"tool_name": "Write", "tool_input": {"file_path": str(project / "src/new/a.py")}}
    stopped = await hooks.run("PreToolUse", **write)
    assert stopped["permissionDecision"] == "deny"
    assert stopped["permissionDecisionReason"].startswith("src/new/a.py is leased to @ana until")
    assert await hooks.run("PreToolUse", **write) is None
    patch = {"command": "*** Begin Patch\n*** Add File: free.md\n+a\n*** Delete File: docs/b.md\n"}
    stopped = await hooks.run("PreToolUse", tool_name="apply_patch", tool_input=patch)
    assert stopped["permissionDecisionReason"].startswith("docs/b.md is leased")
