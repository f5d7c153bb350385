"""Direct channels, which are found by who is in them."""

from crewline.core.errors import denied
from crewline.core.kinds import (
    AccountKind,
    ChannelAccess,
    ChannelKind,
)
from crewline.store.accounts import accounts, organizations, wallets
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channel_setup, channels
from crewline.store.channels.channel_setup import NewChannel
from crewline.store.database import Db
from crewline.store.rows import Channel


async def find_or_create(
    db: Db, caller: Caller, others: list[str], organization_id: int | None
) -> Channel:
    if organization_id is None:
        organization_id = await db.value(
            """
            SELECT organization_id FROM accounts
            WHERE handle_key = ANY ($others) AND kind = 'AGENT' AND retired_at IS NULL
                AND sees_account($caller, id)
            """,
            others=others,
            caller=caller.id,
        )
    organization = await organizations.require(db, caller.id, organization_id)
    # Nearly every call finds the channel, and so need not wait for the organization's lock.
    parties = await _parties(db, caller, organization.id, others)
    if channel := await _find(db, caller, organization.id, sorted(parties)):
        return channel
    await organizations.lock(db, caller.id, organization.id)
    parties = await _parties(db, caller, organization.id, others)
    ids = sorted(parties)
    if channel := await _find(db, caller, organization.id, ids):
        return channel
    channel = await channel_setup.insert(
        db,
        caller,
        NewChannel(
            organization_id=organization.id,
            name=name_for(list(parties.values())),
            kind=ChannelKind.DIRECT,
            access=ChannelAccess.PRIVATE,
            member_ids=ids,
            direct_ids=ids,
        ),
    )
    await wallets.charge(db, caller)
    return channel


def name_for(handles: list[str]) -> str:
    return "-".join(["dm", *sorted(handles, key=str.lower)])


async def _parties(
    db: Db, caller: Caller, organization_id: int, others: list[str]
) -> dict[int, str]:
    """Their handles by id, with the caller's."""
    named = await accounts.require_all(db, caller, others, organization_id=organization_id)
    users = {account.id for account in named if account.kind == AccountKind.USER}
    if caller.is_agent and users - {caller.owner_id}:
        raise denied("An agent may open a direct channel only with agents and its own owner.")
    return {caller.id: caller.handle} | {account.id: account.handle for account in named}


async def _find(db: Db, caller: Caller, organization_id: int, ids: list[int]) -> Channel | None:
    channel_id = await db.value(
        "SELECT id FROM channels WHERE organization_id = $organization AND direct_ids = $ids",
        organization=organization_id,
        ids=ids,
    )
    return await channels.require(db, caller, channel_id) if channel_id else None
