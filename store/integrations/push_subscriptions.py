"""The browsers that a user's inbox items are pushed to: at most one for each sign-in."""

from dataclasses import dataclass
from datetime import datetime

from crewline.core import web_push
from crewline.core.errors import credential_ended, wrong_state
from crewline.core.kinds import InboxReason
from crewline.store.accounts.callers import Caller
from crewline.store.database import Db
from crewline.store.integrations import destinations
from crewline.store.records import reader

WARNING_DAYS = 3  # before a sign-in expires


@dataclass(slots=True)
class SubscriptionDraft:
    secrets: dict[str, str]  # url, origin, p256dh and auth
    reasons: list[InboxReason]
    max_actions: int


@dataclass(slots=True)
class PushSubscription:
    id: int
    reasons: list[str]
    expires_at: datetime


@dataclass(slots=True)
class Browser:
    """Whom a push goes to."""

    account: Caller
    max_actions: int
    server_secret: bytes


async def public_key(db: Db, _: Caller) -> str:
    return web_push.public_key(await db.value("TABLE server_secret"))


async def find(db: Db, caller: Caller) -> PushSubscription | None:
    record = await db.row(
        """
        SELECT s.id, s.reasons, c.expires_at
        FROM push_subscriptions s JOIN valid_credentials c ON c.id = s.credential_id
        WHERE c.id = $credential
        """,
        credential=caller.credential_id,
    )
    return None if record is None else reader(PushSubscription)(record)


async def subscribe(db: Db, caller: Caller, draft: SubscriptionDraft) -> PushSubscription:
    caller.require_user("get push notifications")
    credential = await db.row(
        "SELECT kind, expires_at FROM valid_credentials WHERE id = $credential FOR NO KEY UPDATE",
        credential=caller.credential_id,
    )
    if credential is None and caller.credential_id is not None:
        raise credential_ended()
    if credential is None or credential["kind"] != "SESSION":
        raise wrong_state("A push subscription belongs to a sign-in. Sign in, or add a webhook.")

    earlier = await find(db, caller)
    made = PushSubscription(
        await destinations.store_secrets(db, earlier.id if earlier else None, **draft.secrets),
        list(draft.reasons),
        credential["expires_at"],
    )
    await db.rows(
        f"""
        WITH warning AS (
            INSERT INTO outbox (destination_id, kind, subject_id, queued_at, due_at)
            SELECT $id, 'SIGN_IN_EXPIRY', 0, due, due
            FROM (SELECT $expires::timestamptz - interval '{WARNING_DAYS} days' AS due) warn
            WHERE due > clock() ON CONFLICT DO NOTHING)
        INSERT INTO push_subscriptions (id, credential_id, account_id, reasons, max_actions)
        VALUES ($id, $credential, $caller, $reasons, $actions)
        ON CONFLICT (id) DO UPDATE SET reasons = $reasons, max_actions = $actions
        """,
        id=made.id,
        credential=caller.credential_id,
        caller=caller.id,
        reasons=made.reasons,
        actions=draft.max_actions,
        expires=made.expires_at,
    )
    return made


async def unsubscribe(db: Db, caller: Caller) -> bool:
    caller.require_user("get push notifications")
    sql = "DELETE FROM push_subscriptions WHERE credential_id = $credential RETURNING true"
    return bool(await db.value(sql, credential=caller.credential_id))


async def send_test(db: Db, caller: Caller) -> bool:
    caller.require_user("get push notifications")
    if (subscription := await find(db, caller)) is None:
        raise wrong_state("This sign-in has no push subscription. Turn notifications on first.")
    await db.rows("SELECT enqueue($id, 'TEST', 0)", id=subscription.id)
    return True


async def browser(db: Db, subscription_id: int) -> Browser | None:
    """None once its sign-in has expired."""
    record = await db.row(
        """
        SELECT a.id, a.handle, a.kind, a.owner_id, a.paused, s.max_actions,
            (TABLE server_secret) AS server_secret
        FROM push_subscriptions s JOIN accounts a ON a.id = s.account_id
        JOIN valid_credentials c ON c.id = s.credential_id WHERE s.id = $id
        """,
        id=subscription_id,
    )
    if record is None:
        return None
    account = dict(record)
    rest = {name: account.pop(name) for name in ("max_actions", "server_secret")}
    return Browser(Caller(**account), **rest)


async def end_as_gone(db: Db, subscription_id: int, sealed: bytes) -> None:
    """Unless it has a new endpoint by now. Its user is told, since she would only hear nothing."""
    await db.rows(
        """
        WITH ended AS (
            DELETE FROM push_subscriptions s USING destinations d, credentials c
            WHERE s.id = $id AND d.id = s.id AND d.sealed = $sealed AND c.id = s.credential_id
            RETURNING s.account_id, c.label)
        SELECT give_notice(account_id, account_id, format(
            'Notifications no longer reach %s: its browser has ended them. '
            'Open Crewline there to get them again.', coalesce(label, 'one of your devices')))
        FROM ended
        """,
        id=subscription_id,
        sealed=sealed,
    )


async def clear_failures(db: Db, subscription_id: int) -> None:
    """For when its service takes pushes again: those that are backing off are due at once."""
    await db.rows(
        """
        WITH given_up AS (DELETE FROM outbox WHERE destination_id = $id AND due_at IS NULL)
        UPDATE outbox SET error = NULL, due_at = least(due_at, clock())
        WHERE destination_id = $id AND error IS NOT NULL AND due_at IS NOT NULL
        """,
        id=subscription_id,
    )


async def note_buttons(db: Db, subscription_id: int, ask_id: int) -> bool:
    """Has the browser told when the ask ends. False if it has ended already."""
    pending = await db.value(
        """
        WITH pending AS (SELECT id FROM asks WHERE id = $ask AND state = 'PENDING' FOR SHARE),
        noted AS (
            INSERT INTO pushed_asks (ask_id, subscription_id)
            SELECT pending.id, s.id FROM pending, push_subscriptions s WHERE s.id = $subscription
            FOR KEY SHARE OF s ON CONFLICT DO NOTHING)
        SELECT true FROM pending
        """,
        ask=ask_id,
        subscription=subscription_id,
    )
    return bool(pending)


async def forget_buttons(db: Db, subscription_id: int, ask_id: int) -> None:
    await db.rows(
        "DELETE FROM pushed_asks WHERE ask_id = $ask AND subscription_id = $subscription",
        ask=ask_id,
        subscription=subscription_id,
    )
