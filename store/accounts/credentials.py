"""API keys, sign-ins and sign-in codes. Only a hash of each is stored."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

import jwt

from crewline.core.errors import denied, not_found
from crewline.core.kinds import AccountKind
from crewline.core.names import handle_key
from crewline.store.accounts import accounts
from crewline.store.accounts.callers import Caller, hash_secret
from crewline.store.database import Db
from crewline.store.rows import Account, read_account

SIGN_IN_LIFE = timedelta(days=30)
CODE_LIFE = timedelta(hours=24)


@dataclass(slots=True)
class ApiKey:
    id: int
    label: str | None
    created_at: datetime


@dataclass(slots=True)
class NewApiKey:
    id: int
    secret: str


@dataclass(slots=True)
class SignIn:
    token: str
    expires_at: datetime
    account: Account


@dataclass(slots=True)
class Device:
    id: int
    name: str | None
    current: bool
    created_at: datetime
    last_used_at: datetime
    expires_at: datetime


@dataclass(slots=True)
class SignInCode:
    code: str
    expires_at: datetime


# Whose credentials the caller manages: its own, its agents', or as the bootstrap admin anyone's.
_MANAGED = """
    NOT $is_agent AND ($is_admin OR (a.owner_id = $caller AND sees_account($caller, a.id)))
"""


def _manager(caller: Caller) -> dict[str, object]:
    return {"caller": caller.id, "is_agent": caller.is_agent, "is_admin": caller.is_bootstrap_admin}


async def server_secret(db: Db) -> bytes:
    return bytes(await db.value("SELECT secret FROM server_secret"))


async def list_keys(db: Db, caller: Caller, handle: str) -> list[ApiKey]:
    records = await db.rows(
        f"""
        SELECT c.id, c.label, c.created_at FROM credentials c JOIN accounts a ON a.id = c.account_id
        WHERE a.handle_key = $handle AND c.kind = 'KEY' AND {_MANAGED} ORDER BY c.id
        """,
        handle=handle_key(handle),
        **_manager(caller),
    )
    return [ApiKey(**record) for record in records]


async def create_key(db: Db, caller: Caller, handle: str, label: str | None) -> NewApiKey:
    caller.require_user("make API keys")
    holder = await _lock_holder(db, caller, handle)
    return await issue_key(db, holder.id, label)


async def issue_key(db: Db, account_id: int, label: str | None = None) -> NewApiKey:
    secret = f"clk_{secrets.token_urlsafe(32)}"
    key_id, _ = await _store(db, account_id, "KEY", secret, label=label)
    return NewApiKey(key_id, secret)


async def revoke_key(db: Db, caller: Caller, key_id: int) -> bool:
    caller.require_user("revoke API keys")
    managed = await db.column(
        f"""
        SELECT c.id FROM credentials c JOIN accounts a ON a.id = c.account_id
        WHERE c.id = $key AND c.kind = 'KEY' AND {_MANAGED}
        """,
        key=key_id,
        **_manager(caller),
    )
    if not await _end(db, caller, managed):
        raise not_found("The API key")
    return True


async def create_code(db: Db, caller: Caller, handle: str) -> SignInCode:
    caller.require_user("make sign-in codes")
    holder = await _lock_holder(db, caller, handle)
    if holder.kind == AccountKind.AGENT:
        raise denied("Only users sign in. Give an agent an API key.")
    code = secrets.token_urlsafe(24).replace("-", "_")  # a leading dash would read as a flag
    _, expires_at = await _store(
        db,
        holder.id,
        "CODE",
        code,
        life=CODE_LIFE,
        may_reset_password=caller.is_bootstrap_admin,
        made_by=caller.credential_id,
    )
    return SignInCode(code, expires_at)


async def redeem_code(db: Db, code: str, device: str | None) -> SignIn | None:
    secret_hash = hash_secret(code)
    await db.rows(
        """
        SELECT FROM accounts
        WHERE id = (SELECT account_id FROM credentials WHERE secret_hash = $hash) FOR SHARE
        """,
        hash=secret_hash,
    )
    redeemed = await db.row(
        """
        DELETE FROM valid_credentials WHERE secret_hash = $hash AND kind = 'CODE'
        RETURNING account_id, may_reset_password
        """,
        hash=secret_hash,
    )
    if redeemed is None:
        return None
    return await open_session(db, redeemed["account_id"], device, redeemed["may_reset_password"])


async def open_session(
    db: Db, user_id: int, device: str | None, may_reset_password: bool = False
) -> SignIn:
    """The token is checked by its stored hash, so that it can be ended before it expires."""
    user = await db.one("SELECT clock() AS now, profile($user)", user=user_id)
    claims = {
        "sub": str(user_id),
        "exp": user["now"] + SIGN_IN_LIFE,
        "jti": secrets.token_urlsafe(24),
    }
    token = jwt.encode(claims, jwt.Key.from_secret(await server_secret(db)))
    _, expires_at = await _store(
        db,
        user_id,
        "SESSION",
        token,
        label=device,
        life=SIGN_IN_LIFE,
        may_reset_password=may_reset_password,
    )
    return SignIn(token, expires_at, read_account(user["profile"]))


async def list_devices(db: Db, caller: Caller) -> list[Device]:
    records = await db.rows(
        """
        SELECT id, label AS name, id IS NOT DISTINCT FROM $credential AS current, created_at,
            coalesce(last_used_at, created_at) AS last_used_at, expires_at
        FROM valid_credentials WHERE account_id = $caller AND kind = 'SESSION' ORDER BY id DESC
        """,
        caller=caller.id,
        credential=caller.credential_id,
    )
    return [Device(**record) for record in records]


async def sign_out(db: Db, caller: Caller, device_id: int | None) -> bool:
    """False unless that is one of the caller's sign-ins; a key is ended by revoking it."""
    caller.require_user("sign out")
    own = await db.column(
        """
        SELECT id FROM credentials WHERE id = $device AND account_id = $caller AND kind = 'SESSION'
        """,
        device=device_id,
        caller=caller.id,
    )
    return bool(await _end(db, caller, own))


async def end_all(db: Db, caller: Caller, account_ids: list[int]) -> None:
    """All their keys, codes and sign-ins, but for a sign-in that makes this call."""
    ids = await db.column(
        """
        SELECT id FROM credentials
        WHERE account_id = ANY ($accounts)
            AND NOT (kind = 'SESSION' AND id IS NOT DISTINCT FROM $credential)
        """,
        accounts=account_ids,
        credential=caller.credential_id,
    )
    await _end(db, caller, ids)


async def _end(db: Db, caller: Caller, ids: list[int]) -> int:
    ended = await db.value("SELECT end_credentials($ids, $own)", ids=ids, own=caller.credential_id)
    return int(ended)


async def forget_expired(db: Db) -> None:
    await db.rows("DELETE FROM credentials WHERE expires_at <= clock()")


async def _lock_holder(db: Db, caller: Caller, handle: str) -> Account:
    holder = await accounts.require(db, caller, handle, unseen_too=caller.is_bootstrap_admin)
    managed = await db.value(
        f"SELECT {_MANAGED} FROM accounts a WHERE id = $holder AND retired_at IS NULL FOR SHARE",
        holder=holder.id,
        **_manager(caller),
    )
    if not managed:
        raise denied("Only the bootstrap admin may make credentials for another user's accounts.")
    return holder


async def _store(
    db: Db,
    account_id: int,
    kind: str,
    secret: str,
    *,
    label: str | None = None,
    life: timedelta | None = None,
    may_reset_password: bool = False,
    made_by: int | None = None,
) -> tuple[int, datetime]:
    stored = await db.one(
        """
        INSERT INTO credentials
            (account_id, kind, secret_hash, label, may_reset_password, made_by, created_at,
                expires_at)
        VALUES ($account, $kind, $hash, $label, $may_reset, maker($made_by), clock(),
            clock() + $life::interval)
        RETURNING id, expires_at
        """,
        account=account_id,
        kind=kind,
        hash=hash_secret(secret),
        label=label,
        may_reset=may_reset_password,
        life=life,
        made_by=made_by,
    )
    return stored["id"], stored["expires_at"]
