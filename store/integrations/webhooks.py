"""The URLs that an account's inbox items are sent to."""

import base64
import secrets
from dataclasses import dataclass
from datetime import datetime

from pydantic import HttpUrl

from crewline.core.addresses import origin_of
from crewline.core.errors import denied, invalid, not_found, wrong_state
from crewline.core.kinds import AccountKind, WebhookFormat
from crewline.core.names import handle_key
from crewline.store.accounts import accounts, wallets
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.integrations import destinations
from crewline.store.integrations.destinations import MANAGED_BY_CALLER
from crewline.store.records import reader
from crewline.store.rows import Account, read_account

MAX_WEBHOOKS = 10
SECRET_PREFIX = "whsec_"


@dataclass(slots=True)
class Webhook:
    account: Account
    id: int
    format: str
    mentions: bool
    origin: str
    label: str | None
    created_at: datetime


@dataclass(slots=True)
class NewWebhook:
    id: int
    secret: str


async def list_all(db: Db, caller: Caller, handle: str | None) -> list[Webhook]:
    records = await db.rows(
        f"""
        SELECT profile(a.id) AS account, w.id, w.format, w.mentions, w.origin, w.label, d.created_at
        FROM webhooks w JOIN destinations d USING (id) JOIN accounts a ON a.id = w.account_id
        WHERE w.id {MANAGED_BY_CALLER} AND a.handle_key = coalesce($handle, a.handle_key)
        ORDER BY a.handle_key, w.id
        """,
        caller=caller.id,
        handle=None if handle is None else handle_key(handle),
    )
    return list(map(reader(Webhook, account=read_account), records))


async def create(
    db: Db,
    caller: Caller,
    handle: str,
    address: HttpUrl,
    format: WebhookFormat,
    mentions: bool,
    label: str | None,
) -> NewWebhook:
    account = await accounts.require(db, caller, handle)
    if caller.id not in (account.id, account.owner_id):
        raise denied("Only an account itself, or an agent's owner, may give it a webhook.")
    if format != WebhookFormat.STANDARD and account.kind == AccountKind.AGENT:
        raise invalid(f"format {format} is for people. Use STANDARD, or your user's handle.")

    live = "SELECT retired_at IS NULL FROM accounts WHERE id = $id FOR NO KEY UPDATE"
    if not await db.value(live, id=account.id):
        raise not_found(f"The account @{handle_key(handle)}")
    if len(await list_all(db, caller, handle)) >= MAX_WEBHOOKS:
        raise wrong_state(f"An account may have {MAX_WEBHOOKS} webhooks. Delete one first.")

    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    webhook_id = await destinations.store_secrets(db, None, url=str(address), secret=secret)
    await db.rows(
        """
        INSERT INTO webhooks (id, account_id, format, mentions, origin, label, made_by)
        VALUES ($id, $account, $format, $mentions, $origin, $label, maker($credential))
        """,
        credential=caller.credential_id,
        id=webhook_id,
        account=account.id,
        format=format,
        mentions=mentions or format == WebhookFormat.STANDARD,
        origin=origin_of(address),
        label=label,
    )
    await wallets.charge(db, caller)
    return NewWebhook(webhook_id, secret)


async def set_mentions(db: Db, caller: Caller, webhook_id: int, mentions: bool) -> bool:
    caller.require_user("choose what ntfy or Slack gets")
    await _require_managed(db, caller, webhook_id)
    if not await db.value(
        "UPDATE webhooks SET mentions = $on WHERE id = $id AND format <> 'STANDARD' RETURNING true",
        id=webhook_id,
        on=mentions,
    ):
        raise wrong_state("A STANDARD webhook gets every item. Only NTFY and SLACK have a choice.")
    return mentions


async def set_label(db: Db, caller: Caller, webhook_id: int, label: str | None) -> str | None:
    caller.require_user("rename a webhook")
    await _require_managed(db, caller, webhook_id)
    await db.rows("UPDATE webhooks SET label = $label WHERE id = $id", id=webhook_id, label=label)
    return label


async def delete(db: Db, caller: Caller, webhook_id: int) -> bool:
    await _require_managed(db, caller, webhook_id)
    await db.rows("DELETE FROM destinations WHERE id = $id", id=webhook_id)
    await wallets.charge(db, caller)
    return True


async def delete_all(db: Db, account_ids: list[int]) -> None:
    await db.rows(
        """
        DELETE FROM destinations
        WHERE id IN (SELECT id FROM webhooks WHERE account_id = ANY ($accounts))
        """,
        accounts=account_ids,
    )


async def send_test(db: Db, caller: Caller, webhook_id: int) -> bool:
    await _require_managed(db, caller, webhook_id)
    await db.rows("SELECT enqueue($id, 'TEST', 0)", id=webhook_id)
    await wallets.charge(db, caller)
    return True


async def _require_managed(db: Db, caller: Caller, webhook_id: int) -> None:
    kept = f"SELECT true FROM webhooks WHERE id = $id AND id {MANAGED_BY_CALLER}"
    if not await db.value(kept, id=webhook_id, caller=caller.id):
        raise not_found("The webhook")
