"""States that an earlier release could store and today's rules forbid: a revision mends each."""

from tests.integrations.helpers import add_webhook
from tests.support.clients import refused
from tests.support.talk import answer, ask, ask_block, found, post_asks
from tests.support.waiting import PATIENCE, eventually
from tests.upgrade.cases import case, new_code, redeemed, signed_in


@case(until="0003")
async def owners_who_stayed_through_a_retired_agent(old):
    host, guest = await old.users("Overseers", "host", "guest")
    gone, live = await guest.agent("gone"), await guest.agent("live")
    for agent in (gone, live):
        await agent.mutate("openDefaultChannel", "id", agent=agent.handle)
    private, direct = await host.channel("private", gone), await host.direct(gone)
    watched = await host.channel("watched", gone, live)
    alone = await gone.channel("alone")
    for channel in (private, direct, alone):
        await gone.post(channel, "by the agent")
    await guest.mutate("retireAgent", "id", handle="gone")
    assert await guest.texts(private) == await guest.texts(direct) == ["by the agent"]

    async def check(server, _):
        for channel in (private, direct):
            assert not await guest.on(server).sees(channel)
            assert await host.on(server).members(channel) == ["host"]
            assert await host.on(server).texts(channel) == ["by the agent"]
        assert await host.on(server).members(watched) == ["(guest)", "host", "live"]
        assert await guest.on(server).members(alone) == ["guest"]
        assert await guest.on(server).texts(alone) == ["by the agent"]
        # Nothing is left that would let her back in, or keep her in.
        await host.on(server).change_members(private, add=[live])
        await host.on(server).change_members(private, remove=[live])
        assert await host.on(server).members(private) == ["host"]

    return check


@case(until="0003")
async def spare_sign_in_links(old):
    await old.users("Links", "newcomer")
    first, second, unused = [await new_code(old.server, "newcomer") for _ in range(3)]
    own, other = await redeemed(old.server, first), await redeemed(old.server, second)
    await own.mutate("setPassword", password="her own choice")

    async def check(server, _):
        with refused("UNAUTHENTICATED"):
            await redeemed(server, unused)
        with refused("PERMISSION_DENIED", "current"):
            await other.on(server).mutate("setPassword", password="taken over")
        assert await signed_in(server, "newcomer", "her own choice")
        assert await own.on(server).organization()

    return check


@case(until="0003")
async def webhooks_of_an_unknown_key(old):
    [owner] = await old.users("Hooks", "wanda")
    agent = await owner.agent("caller")
    await add_webhook(agent, old.receiver.url)
    later = await owner.mutate("createApiKey", "id", handle="caller")

    async def check(server, _):
        await owner.on(server).mutate("revokeApiKey", id=later["id"])
        assert len(await owner.on(server).query("webhooks", "id")) == 1
        await owner.on(server).mutate("revokeApiKey", id=agent.key_id)
        assert await owner.on(server).query("webhooks", "id") == []
        assert await owner.on(server).nodes("inbox", "reason") == [{"reason": "NOTICE"}]

    return check


@case(until="0003")
async def a_removed_or_demoted_admin(old):
    [remover] = await old.users("Removed", "remover", role="ADMIN")
    [demoter] = await old.users("Demoted", "demoter", role="ADMIN")
    removed, demoted = await remover.organization(), await demoter.organization()
    await remover.mutate("removeOrganizationMember", "id", organizationId=removed, handle="admin")
    await demoter.mutate(
        "addOrganizationMember", "id", organizationId=demoted, handle="admin", role="MEMBER"
    )

    async def check(server, _):
        assert await server.user("added-1", organizationId=removed)
        assert await server.user("added-2", organizationId=demoted)

    return check


@case(until="0003")
async def an_agents_channel_in_which_a_user_wrote(old):
    writer, stranger = await old.users("Guarded", "writer", "stranger")
    maker, outsider = await writer.agent("maker"), await stranger.agent("outsider")
    await outsider.mutate("openDefaultChannel", "id", agent="outsider")
    written, agents_only = await maker.channel("written"), await maker.channel("agents-only")
    await writer.post(written, "for my agent's eyes")
    await maker.post(agents_only, "nothing of hers")

    async def check(server, _):
        with refused("PERMISSION_DENIED"):
            await maker.on(server).change_members(written, add=[outsider])
        await maker.on(server).change_members(agents_only, add=[outsider])
        assert await stranger.on(server).texts(agents_only) == ["nothing of hers"]

    return check


@case(until="0004")
async def asks_that_nobody_can_answer_or_read(old):
    owner, leaver = await old.users("Asks", "owner", "leaver")
    asker = await owner.agent("asker")
    channel = await owner.channel("asks", asker, leaver)
    stranded = await ask(asker, channel, to=["leaver"])
    question, still_open = await post_asks(asker, channel, ask_block(to=["leaver", "owner"]))
    reply = await owner.post(channel, "Which version?", replyTo=question)
    await owner.change_members(channel, remove=[leaver])
    message, wordless = await post_asks(asker, channel, ask_block())
    await answer(owner, wordless)
    await owner.mutate("deleteMessage", "id", id=message)

    async def check(server, _):
        await asker.on(server).query("ask", "id", id=stranded, waitSeconds=PATIENCE)
        for id, state, reason in [
            (stranded, "CANCELLED", "NO_ANSWERER"),
            (wordless, "CANCELLED", "MESSAGE_DELETED"),
            (still_open, "PENDING", None),
        ]:
            read = await asker.on(server).query("ask", "state cancelReason", id=id)
            assert read == {"state": state, "cancelReason": reason}
        replied = await asker.on(server).query("ask", "replies { id }", id=still_open)
        assert replied == {"replies": [{"id": reply}]}
        told = await asker.on(server).nodes("inbox", "ask { id }", reasons=["ANSWER"])
        assert {"ask": {"id": stranded}} in told

    return check


@case(until="0004")
async def files_that_search_left_out(old):
    [filer] = await old.users("Files", "filer")
    file = {"file": {"name": "quarterly.log", "content": "ECONNRESET in retry_loop"}}
    message = await filer.post(await filer.channel("files"), blocks=[{"text": "Attached"}, file])

    async def check(server, _):
        await eventually(lambda: found(filer.on(server), "econnreset"))
        for query in ("econnreset", "quarterly", "attached retry"):
            assert await found(filer.on(server), query) == [message]

    return check


@case(until="0016")
async def channels_that_were_left(old):
    first, last = await old.users("Left", "first-out", "last-out")
    locked, direct = await first.channel("locked", last), await first.direct(last)
    await first.post(locked, "still wanted")
    for user in (first, last):
        await user.change_members(locked, remove=[user])
    await first.mutate("updateChannel", "id", id=direct, name="typed", displayName="Ours")
    anchor = await last.agent("anchor")
    below = await last.agent("underling", parent="anchor")
    lonely, tree = (
        await last.direct(anchor),
        await last.channel("t", anchor="anchor", membership="TREE"),
    )
    await last.mutate("retireAgent", "id", handle="anchor")

    async def check(server, _):
        her, other = last.on(server), first.on(server)
        assert not await other.sees(locked)
        assert await her.mutate("joinChannel", "archived", channelId=locked) == {"archived": False}
        assert await her.texts(locked) == ["still wanted"]
        with refused("FAILED_PRECONDITION", "Nobody is left"):
            await her.post(lonely, "hello?")
        await her.change_members(tree, add=[below])
        assert await her.members(tree) == ["last-out", "underling"]
        await her.mutate("updateChannel", "id", id=direct, displayName="Mine")
        assert await other.query("channel", "name displayName", id=direct) == {
            "name": "dm-first-out-last-out",
            "displayName": "Ours",
        }

    return check
