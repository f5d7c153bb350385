"""Ends again, in the restored tables, the access that had ended in the replaced ones."""

from datetime import datetime

import asyncpg

from crewline.core.kinds import Role
from crewline.server.backups import access, hidden_groups, history
from crewline.server.backups.access import CREDENTIAL_KINDS, Access, AccessReport
from crewline.store.accounts import callers, organization_setup
from crewline.store.channels import members
from crewline.store.database import Db
from crewline.store.integrations import repositories

# With the time, since another server may have used the same id.
_SAME_ACCOUNTS = "accounts a JOIN crewline_replaced.accounts replaced USING (id, created_at)"


async def keep(db: Db, taken_at: datetime, last_position: int) -> AccessReport:
    """`taken_at` and `last_position` are the backup's time and its newest event."""
    # A backup from before the record began has just been migrated, and knows nothing later.
    await db.rows("UPDATE revocations_start SET started_at = least(started_at, $at)", at=taken_at)
    in_backup = await access.listed(db, "crewline")
    await db.rows("SAVEPOINT reading_replaced")
    try:
        before = await access.listed(db, "crewline_replaced")
        past = await history.compare(db, taken_at, last_position)
        await _copy_revocations(db)
        await _infer_unrecorded(db, past.shared_until, taken_at)
    except (asyncpg.UndefinedTableError, asyncpg.DataCorruptedError, asyncpg.IndexCorruptedError):
        # The database was empty, or is damaged, which must not stop the restore that mends it.
        await db.rows("ROLLBACK TO reading_replaced")
        return AccessReport([], [one for one in in_backup.values() if one.kind in CREDENTIAL_KINDS])
    await _end_credentials(db)
    await _keep_passwords(db)
    await _keep_pauses(db, past.changed)
    closed = await hidden_groups.keep(db, past.changed)
    await _keep_removals(db, past.changed)
    before_leaving = await access.listed(db, "crewline")
    await _keep_channel_removals(db, past)

    now = await access.listed(db, "crewline")
    # Channels that were lost with an organization need no mention of their own.
    ended = [
        one
        for key, one in in_backup.items()
        if key not in now and (one.kind != "CHANNEL" or key in before_leaving)
    ]
    gained = [one for key, one in in_backup.items() if key in now and key not in before]
    return AccessReport(ended + closed, await _worth_telling(db, gained))


async def _copy_revocations(db: Db) -> None:
    """All of them, since the next restore may be of a backup that has more than this one."""
    if await _has_record(db):
        await db.rows(
            "INSERT INTO revocations TABLE crewline_replaced.revocations ON CONFLICT DO NOTHING"
        )


async def _has_record(db: Db) -> bool:
    return bool(await db.value("SELECT to_regclass('crewline_replaced.revocations') IS NOT NULL"))


async def _infer_unrecorded(db: Db, shared_until: datetime | None, taken_at: datetime) -> None:
    """From the time before its record began: what the database once had, and has no longer."""
    until = shared_until
    if until and await _has_record(db):
        started_at = await db.value("SELECT started_at FROM crewline_replaced.revocations_start")
        until = started_at and min(until, started_at)
    await db.rows(
        f"""
        INSERT INTO revocations
        (SELECT secret_hash FROM valid_credentials WHERE created_at <= $until
            EXCEPT SELECT secret_hash FROM crewline_replaced.credentials)
        UNION ALL
        SELECT destination_fingerprint(id, created_at) FROM destinations
        WHERE created_at <= $until AND id NOT IN (SELECT id FROM crewline_replaced.destinations)
        UNION ALL
        SELECT password_fingerprint(a.password_hash) FROM {_SAME_ACCOUNTS}
        WHERE $until = $taken_at AND a.password_hash <> replaced.password_hash
        ON CONFLICT DO NOTHING
        """,
        until=until,
        taken_at=taken_at,
    )


async def _end_credentials(db: Db) -> None:
    revoked = "destination_fingerprint(id, created_at) IN (TABLE revocations)"
    admin = await callers.bootstrap_admin(db)
    for link_id in await db.column(
        f"SELECT id FROM linked_repositories JOIN destinations USING (id) WHERE {revoked}"
    ):
        await repositories.unlink(db, admin, link_id)
    await db.rows(
        """
        SELECT end_credentials(
            ARRAY(SELECT id FROM credentials WHERE secret_hash IN (TABLE revocations)), NULL)
        """
    )
    await db.rows(f"DELETE FROM destinations WHERE {revoked}")


async def _keep_passwords(db: Db) -> None:
    """A user whom an earlier restore undid has no newer password left, and so gets none."""
    await db.rows(
        """
        WITH kept AS (
            UPDATE accounts a SET password_hash = (
                SELECT password_hash FROM crewline_replaced.accounts replaced
                WHERE (replaced.id, replaced.created_at) = (a.id, a.created_at))
            WHERE kind = 'USER' AND (password_hash IS NULL
                OR password_fingerprint(password_hash) IN (TABLE revocations))
            RETURNING id, password_hash)
        UPDATE credentials c SET may_reset_password = EXISTS (
            SELECT FROM crewline_replaced.credentials
            WHERE secret_hash = c.secret_hash AND may_reset_password)
        FROM kept WHERE c.account_id = kept.id AND kept.password_hash IS NOT NULL
            AND c.may_reset_password
        """
    )


async def _keep_pauses(db: Db, changed: list[int]) -> None:
    paused = await db.column(
        f"""
        UPDATE accounts SET approved = false WHERE id IN (
            SELECT id FROM {_SAME_ACCOUNTS}
            WHERE id = ANY ($changed) AND a.approved AND NOT replaced.approved
                AND a.retired_at IS NULL)
        RETURNING id
        """,
        changed=changed,
    )
    # One at a time, since one may be below another.
    await db.rows(
        "SELECT sync_subtrees(ARRAY[id], NULL) FROM unnest($ids::bigint[]) id", ids=paused
    )


async def _keep_removals(db: Db, changed: list[int]) -> None:
    """From organizations, and from the role of admin."""
    admin = await callers.bootstrap_admin(db)
    for member in await db.rows(
        f"""
        SELECT m.organization_id, a.handle, place.role
        FROM {_SAME_ACCOUNTS}
        JOIN organization_members m ON m.account_id = a.id
        LEFT JOIN crewline_replaced.organization_members place
            ON (place.account_id, place.organization_id) = (m.account_id, m.organization_id)
        WHERE a.id = ANY ($changed) AND a.kind = 'USER' AND a.id <> $admin
            AND m.organization_id IN (SELECT id FROM crewline_replaced.organizations)
            AND (place.role IS NULL OR (m.role, place.role) = ('ADMIN', 'MEMBER'))
        """,
        changed=changed,
        admin=admin.id,
    ):
        organization_id, handle = member["organization_id"], member["handle"]
        if member["role"] is None:
            await organization_setup.remove_user(db, admin, organization_id, handle)
        else:
            await organization_setup.add_user(db, admin, organization_id, handle, Role.MEMBER)


async def _keep_channel_removals(db: Db, past: history.History) -> None:
    """A retired agent comes back with its channels, unless its owner has left them too."""
    admin = await callers.bootstrap_admin(db)
    for channel in await db.rows(
        f"""
        SELECT p.channel_id, array_agg(a.id) AS leavers
        FROM {_SAME_ACCOUNTS}
        JOIN participants p ON p.account_id = a.id
        JOIN channels c ON c.id = p.channel_id
        WHERE replaced.retired_at IS NULL AND c.kind <> 'DIRECT' AND c.membership <> 'TREE'
            AND NOT (c.kind = 'HOME' AND c.created_by_id = a.id)
            AND (c.id, c.created_at) IN (SELECT id, created_at FROM crewline_replaced.channels)
            AND (a.id, c.id) NOT IN (
                SELECT account_id, channel_id FROM crewline_replaced.participants)
            AND ($is_pruned OR (a.id, c.id) IN (
                SELECT scope_id, subject_id FROM crewline_replaced.events
                WHERE position > $position AND kind = 'ChannelLeft'
                UNION ALL SELECT scope_id, subject_id FROM crewline_replaced.pending_events
                WHERE kind = 'ChannelLeft'))
        GROUP BY p.channel_id
        """,
        position=past.shared_position,
        is_pruned=past.is_pruned,
    ):
        await members.apply(db, admin, channel["channel_id"], remove=channel["leavers"])
        await _keep_right_to_take_back(db, channel["channel_id"])


async def _keep_right_to_take_back(db: Db, channel_id: int) -> None:
    """A channel that the removals emptied goes to a user who had it, and not to one removed.

    The row is read as JSON, since an older database lacks the column.
    """
    await db.rows(
        f"""
        UPDATE channels SET last_user_id = (
            SELECT min(a.id) FROM {_SAME_ACCOUNTS} WHERE a.kind = 'USER' AND a.id IN (
                SELECT account_id FROM crewline_replaced.participants WHERE channel_id = $channel
                UNION ALL
                SELECT (to_jsonb(c) ->> 'last_user_id')::bigint FROM crewline_replaced.channels c
                WHERE c.id = $channel))
        WHERE id = $channel AND last_user_id IS NOT NULL
        """,
        channel=channel_id,
    )


async def _worth_telling(db: Db, gained: list[Access]) -> list[Access]:
    """For an account that the database did not have, its credentials say enough."""
    known = set(await db.column(f"SELECT '@' || a.handle FROM {_SAME_ACCOUNTS}"))
    return [one for one in gained if one.kind in CREDENTIAL_KINDS or one.holder in known]
