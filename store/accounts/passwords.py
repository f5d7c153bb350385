"""Stored password hashes. Hashing is slow, so it happens outside, holding no connection."""

from dataclasses import dataclass

from crewline.core.errors import wrong_state
from crewline.core.names import handle_key
from crewline.store.accounts import credentials
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db


@dataclass(slots=True)
class StoredPassword:
    user_id: int
    hash: str | None
    may_reset: bool  # the caller came by a code of the bootstrap admin's, or the local socket

    @property
    def needs_proof(self) -> bool:
        return self.hash is not None and not self.may_reset


async def find(db: Db, handle: str) -> StoredPassword | None:
    return await _read(db, "handle_key = $user", handle_key(handle), None)


async def own(db: Db, caller: Caller) -> StoredPassword | None:
    return await _read(db, "id = $user", caller.id, caller)


async def _read(
    db: Db, condition: str, user: int | str, caller: Caller | None
) -> StoredPassword | None:
    record = await db.row(
        f"""
        SELECT id AS user_id, password_hash AS hash,
            $local OR EXISTS (SELECT FROM credentials WHERE id = $credential AND may_reset_password)
                AS may_reset
        FROM accounts WHERE {condition} AND kind = 'USER'
        """,
        user=user,
        local=caller is not None and caller.credential_id is None,
        credential=caller and caller.credential_id,
    )
    return None if record is None else StoredPassword(**record)


async def sign_in(db: Db, checked: StoredPassword, device: str | None) -> credentials.SignIn | None:
    """None if the password changed while it was being checked."""
    unchanged = await db.value(
        "SELECT password_hash = $hash FROM accounts WHERE id = $user FOR SHARE",
        user=checked.user_id,
        hash=checked.hash,
    )
    return await credentials.open_session(db, checked.user_id, device) if unchanged else None


async def replace(db: Db, caller: Caller, checked_hash: str | None, new_hash: str) -> None:
    had_one = await db.value(
        "SELECT password_hash FROM accounts WHERE id = $user FOR NO KEY UPDATE", user=caller.id
    )
    if had_one != checked_hash:
        raise wrong_state("The password has just been changed by another request.")
    # A link from before this password must not be a way to replace it, whether used yet or not.
    await db.rows(
        """
        WITH unused AS (DELETE FROM credentials WHERE account_id = $user AND kind = 'CODE'),
        used AS (
            UPDATE credentials SET may_reset_password = false
            WHERE account_id = $user AND kind = 'SESSION' AND may_reset_password)
        UPDATE accounts SET password_hash = $hash WHERE id = $user
        """,
        user=caller.id,
        hash=new_hash,
    )
    if had_one:
        await credentials.end_all(db, caller, [caller.id])
