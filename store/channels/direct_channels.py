"""Direct channels, which are found by who is in them."""

from crewline.core.errors import denied
from crewline.core.event_kinds import EventKind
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
from crewline.store.events.log import emit
from crewline.store.rows import Account, Channel, read_account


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
    ids = await _party_ids(db, caller, organization.id, others)
    if channel := await _find(db, caller, organization.id, ids):
        return channel
    await organizations.lock(db, caller.id, organization.id)
    ids = await _party_ids(db, caller, organization.id, others)
    if channel := await _find(db, caller, organization.id, ids):
        return channel
    channel = await channel_setup.insert(
        db,
        caller,
        NewChannel(
            organization_id=organization.id,
            name=await db.value("SELECT name FROM direct_name($ids)", ids=ids),
            kind=ChannelKind.DIRECT,
            access=ChannelAccess.PRIVATE,
            member_ids=ids,
            direct_ids=ids,
        ),
    )
    await wallets.charge(db, caller)
    return channel


async def follow_handle(db: Db, caller: Caller, account_id: int) -> None:
    """Names the account's direct channels after their parties again."""
    renamed = await db.column(
        """
        UPDATE channels SET (name, name_key) = (SELECT * FROM direct_name(direct_ids))
        WHERE direct_ids @> ARRAY[$account::bigint] RETURNING id
        """,
        account=account_id,
    )
    await emit(db, EventKind.CHANNEL_CHANGED, renamed, actor_id=caller.id)


async def parties(db: Db, caller: Caller, ids: list[int]) -> dict[int, list[Account]]:
    """Those who have left too. By handle."""
    records = await db.rows(
        """
        SELECT c.id, ARRAY(
            SELECT profile(a.id) FROM accounts a WHERE a.id = ANY (c.direct_ids)
            ORDER BY a.handle_key) AS parties
        FROM channels c WHERE c.id = ANY ($ids) AND sees_channel($caller, c.id)
        """,
        ids=ids,
        caller=caller.id,
    )
    found = {record["id"]: list(map(read_account, record["parties"])) for record in records}
    return {id: found.get(id, []) for id in ids}


async def _party_ids(db: Db, caller: Caller, organization_id: int, others: list[str]) -> list[int]:
    """Sorted, with the caller's."""
    named = await accounts.require_all(db, caller, others, organization_id=organization_id)
    users = {account.id for account in named if account.kind == AccountKind.USER}
    if caller.is_agent and users - {caller.owner_id}:
        raise denied("An agent may open a direct channel only with agents and its own owner.")
    return sorted({caller.id, *(account.id for account in named)})


async def _find(db: Db, caller: Caller, organization_id: int, ids: list[int]) -> Channel | None:
    channel_id = await db.value(
        "SELECT id FROM channels WHERE organization_id = $organization AND direct_ids = $ids",
        organization=organization_id,
        ids=ids,
    )
    return await channels.require(db, caller, channel_id) if channel_id else None
