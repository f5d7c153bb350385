"""`crewline run` with a scripted agent. Related cases share one host, which is slow to start."""

import json
import subprocess

import psutil

from tests.host.steps import answer, last_said, next_ask, said, shows
from tests.support.files import attach
from tests.support.listeners import SCRIPTED_AGENT, running
from tests.support.processes import ended
from tests.support.scripted_agent import noted
from tests.support.waiting import eventually


async def test_replies_go_where_the_agent_was_addressed(ana, scout, tmp_path):
    home, ops = await scout.home(), await ana.channel("ops", scout)
    first = await ana.post(ops, "@scout\ncount 1200", topic="build")
    await attach(ana, home, b"\0", "core", {"text": "whoami"})
    async with running(scout, tmp_path) as host:
        await host.reports("handled")
        await host.reports("handled")
        parts = await said(scout, ops)
        assert [(one["topic"]["name"], one["replyTo"]["id"], one["state"]) for one in parts] == [
            ("build", first, "PUBLISHED")
        ] * 2
        assert "".join(one["text"] for one in parts).split() == [str(n) for n in range(1, 1201)]
        assert await last_said(scout, home) == "I am scout."
        [item] = json.loads(noted(tmp_path, "prompt")[0].rpartition("\n")[2])["items"]
        assert (item["from"], item["kind"]) == ("ana", "user")
        [item] = json.loads(noted(tmp_path, "prompt")[1].rpartition("\n")[2])["items"]
        assert [one["name"] for one in item["message"]["attachments"]] == ["core"]

        await ana.post(home, "nothing to do")
        await host.reports("handled")
        assert "ended with no reply" in await last_said(scout, home)

        # Silence towards an agent leaves its trace at home, and wakes nobody.
        lead = await ana.agent("lead")
        direct = await lead.direct(scout)
        await lead.post(direct, "say NO_\nsay REPLY")
        await host.reports("handled")
        assert await lead.nodes("inbox", "id") == await said(scout, direct) == []
        assert "About message" in await last_said(scout, home)

        await ana.post(ops, "@scout\nawait go\nsay Too late.")
        await eventually(lambda: is_prompted(tmp_path, 5))
        await ana.mutate("updateChannel", "id", id=ops, archived=True)
        (tmp_path / "go").touch()
        await host.reports("handled")
        assert (await last_said(scout, home)).endswith("\n\nToo late.")
    assert await scout.nodes("inbox", "id") == []


async def is_prompted(folder, times):
    return len(noted(folder, "prompt")) >= times


async def test_only_her_choice_of_an_allowing_option_permits(server, ana, scout, tmp_path):
    home, made = await scout.home(), tmp_path / "made"

    async def asked():
        await ana.post(home, "run touch made # ``` *x*")
        return await next_ask(ana)

    async def is_refused():
        await host.reports("handled")
        return not made.exists() and noted(tmp_path, "permission")[-1] == "no"

    async with running(scout, tmp_path) as host:
        ask = await asked()
        assert ask["message"]["text"].startswith("````sh\ntouch made # ``` *x*\n````")
        labels = [one["label"] for one in ask["questions"][0]["options"]]
        assert labels == ["Always allow", "Allow", "Never", "Reject"]
        await shows(ana, presence="WAITING")
        await answer(ana, ask, "Reject")
        assert await is_refused()

        await answer(ana, await asked(), text="Allow")
        assert await is_refused()
        assert await last_said(scout, home) == "You said: Allow"

        await ana.post(home, "yes, why not", replyTo=(await asked())["messageId"])
        assert await is_refused()
        assert await last_said(scout, home) == "You said: yes, why not"
        assert await ana.nodes("asks", "id", forMe=True) == []

        await ana.mutate("cancelAsk", "id", askId=(await asked())["id"])
        assert await is_refused()
        assert "was cancelled" in await last_said(scout, home)

        ask = await asked()
        await server.restart()
        await answer(ana, ask, "Allow", "Just this once.")
        await host.reports("handled")
        assert made.exists()
        assert await last_said(scout, home) == "You said: Just this once."

        (tmp_path / "long").write_text("".join(f"line {n}\n" for n in range(2000)) + "\u202e")
        await ana.post(home, "rewrite long")
        ask = await next_ask(ana)
        files = {one["name"]: one["content"] for one in ask["message"]["blocks"] if one}
        assert "-line 1999\n" in files["changes.diff"]
        assert "+LINE 1999\n ⟨U+202E⟩" in files["changes.diff"]
        await answer(ana, ask, "Never")
        await host.reports("handled")
        assert noted(tmp_path, "permission")[-1] == "never"

        # What cannot be shown whole is not put to her in part.
        (tmp_path / "huge").write_text("x" * 300_000)
        await ana.post(home, "rewrite huge")
        await host.reports("handled")
        assert noted(tmp_path, "permission")[-1] == "no"
        assert "could not be put to the owner" in await last_said(scout, home)
    assert await scout.nodes("inbox", "id") == []


async def test_silence_refuses_and_tools_also_come_without_http(ana, scout, tmp_path):
    home = await scout.home()
    await ana.post(home, "run touch made\nwhoami")
    agent = (*SCRIPTED_AGENT, "--no-http")
    async with running(scout, tmp_path, "--expires-in", "1", "--once", agent=agent) as host:
        assert await host.status() == 0
    assert not (tmp_path / "made").exists()
    reply, remark = await said(scout, home)
    assert reply["text"] == "I am scout." and "expired" in remark["text"]


async def test_its_progress_shows_and_she_can_stop_or_pause_it(ana, scout, tmp_path):
    home = await scout.home()
    async with running(scout, tmp_path) as host:
        await ana.post(home, "plan a b c d\nplan Read Fix Test\nawait go\nsay Done.")
        await shows(ana, presence="WORKING", activity="Waiting for go", inTurn=True)
        [view] = await ana.nodes("agentBoards", "board { tasks { title state } }")
        tasks = [tuple(task.values()) for task in view["board"]["tasks"]]
        assert tasks == [("Read", "DONE"), ("Fix", "ACTIVE"), ("Test", "PARKED")]
        await ana.mutate("stopTurn", "inTurn", agent="scout")
        await host.reports("stopped")
        await shows(ana, presence="IDLE", activity=None, inTurn=False)
        assert "Stopped by ana" in await last_said(scout, home)
        assert await scout.nodes("inbox", "id") == []

        await ana.post(home, "run touch made")
        await next_ask(ana)
        await ana.mutate("stopTurn", "inTurn", agent="scout")
        await host.reports("stopped")
        assert await ana.nodes("asks", "id", forMe=True) == []
        assert noted(tmp_path, "permission") == ["cancelled"]

        # Whoever sees the agent sees its activity, so that holds no command.
        await ana.post(home, "run TOKEN=secret; until test -e end; do sleep 0.05; done")
        await answer(ana, await next_ask(ana), "Allow")
        await shows(ana, presence="WORKING", activity="Running a tool")
        (tmp_path / "end").touch()
        await host.reports("handled")

        await ana.post(home, "await go\nsay Done.")
        await shows(ana, activity="Waiting for go")
        agent = psutil.Process(noted(tmp_path, "pid")[-1])
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=False)
        await ended([agent])
        (tmp_path / "go").touch()
        await ana.mutate("setAgentApproval", "id", handle="scout", approved=True)
        await host.reports("handled")
        paused, done = (await said(scout, home))[-2:]
        assert "paused" in paused["text"] and done["text"] == "Done."


async def test_it_goes_on_after_either_process_is_killed(ana, scout, tmp_path):
    home = await scout.home()
    await ana.post(home, "crash\ndetach\nrun touch made\nsay Done.")
    async with running(scout, tmp_path) as host:
        assert "exited with 3" in (await host.reports("failed"))["problem"]
        dead = await next_ask(ana)
        left = [psutil.Process(noted(tmp_path, name)[-1]) for name in ("pid", "child")]
        host.process.kill()
        await ended(left)
    async with running(scout, tmp_path, "--tries", "1") as host:
        await host.reports("listening")
        assert (await ana.query("ask", "state", id=dead["id"]))["state"] == "CANCELLED"
        await answer(ana, await next_ask(ana), "Allow")
        await host.reports("handled")
        crashed, died, done = [one["text"] for one in await said(scout, home)]
        assert "exited with 3" in crashed and "cut short" in died and done == "Done."
        assert len(set(noted(tmp_path, "session"))) == 1
        assert "cut short" in noted(tmp_path, "prompt")[-1]

        await ana.post(home, "fail Credit balance is too low")
        await host.reports("set_aside")
        [stall] = await ana.nodes("inbox", "notice", reasons=["STALLED"])
        assert "Credit balance is too low" in stall["notice"]


async def test_what_it_cannot_host_is_refused_at_once(ana, scout, tmp_path):
    for account, agent, words in [
        (ana, SCRIPTED_AGENT, "needs an agent's CREWLINE_KEY"),
        (scout, ["no-such-program"], "Cannot start no-such-program"),
        (scout, ["true"], "exited with 0"),
    ]:
        async with running(account, tmp_path, agent=agent) as host:
            await host.says(words)
            assert await host.status() == 1


async def test_work_wakes_it_and_a_lease_stops_its_edit(ana, scout, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (held := tmp_path / "held.txt").write_text("small")
    lead = await ana.agent("lead")
    await lead.mutate("acquireLease", "id", scope=tmp_path.name, paths=["*.txt"])
    fields = {"channelId": await ana.channel("ops", lead, scout), "title": "Shout"}
    item = await lead.mutate("createWorkItem", "id", input=fields)
    note = "say On it.\nrewrite held.txt"
    await lead.mutate("updateWorkItem", "id", **item, assignee="scout", note=note)
    async with running(scout, tmp_path) as host:
        await host.reports("handled")
    first, second = (json.loads(one.rpartition("\n")[2]) for one in noted(tmp_path, "prompt"))
    assert [one["holder"] for one in first["leases"]] == ["lead"]
    assert [one["path"] for one in second["conflicts"]] == ["held.txt"]
    assert (held.read_text(), await ana.nodes("asks", "id")) == ("small", [])
    assert await last_said(scout, await scout.home()) == "On it."
    assert await lead.nodes("inbox", "id") == []


async def test_a_running_agent_is_told_its_new_handle_and_its_owners(ana, scout, tmp_path):
    home = await scout.home()
    async with running(scout, tmp_path) as host:
        for renames in ({}, {"scout": "rover", "ana": "zoe"}, {}):
            for handle, new in renames.items():
                await ana.mutate("updateAccount", "id", handle=handle, newHandle=new)
            await ana.post(home, "say Here.")
            await host.reports("handled")
    first, second, third = noted(tmp_path, "prompt")
    assert "You are @scout" in first and "You are" not in third
    assert "You are @rover" in second and "Your owner is @zoe" in second
