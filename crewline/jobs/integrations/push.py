"""Sends one notification to a browser, through its push service (RFC 8030)."""

import hashlib

from crewline.core import web_push
from crewline.core.kinds import DeliveryKind
from crewline.jobs.integrations import notifications
from crewline.jobs.integrations.attempt import Attempt
from crewline.jobs.integrations.notifications import Notification
from crewline.store.integrations import push_subscriptions, webhook_items
from crewline.store.integrations.push_subscriptions import Browser
from crewline.store.messages import asks

_KEPT_SECONDS = 3 * 24 * 3600  # by the push service, for a device that is off
_GONE = (404, 410)
# Apple refuses a token whose contact is neither a public https address nor an e-mail address.
_NO_CONTACT = "mailto:crewline@example.com"


async def deliver(attempt: Attempt) -> float | None:
    job, database = attempt.job, attempt.database
    browser = await database.run(push_subscriptions.browser, job.destination_id)
    if browser is None or (notification := await _notification(attempt, browser)) is None:
        return None
    secrets, public_url = attempt.secrets(), attempt.settings.public_url or ""
    contact = public_url if public_url.startswith("https://") else _NO_CONTACT
    headers = {
        "Authorization": web_push.authorization(browser.server_secret, secrets["origin"], contact),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(_KEPT_SECONDS),
        "Urgency": "high",
        # The service drops an undelivered push with the same topic, such as an ask that has ended.
        "Topic": hashlib.sha256(f"{secrets['auth']}{notification.tag}".encode()).hexdigest()[:32],
    }
    body = web_push.encrypt(notification.payload(), secrets["p256dh"], secrets["auth"])
    reply = await attempt.remote.call("POST", secrets["url"], headers, body)
    if reply.status in _GONE:
        await database.transact(push_subscriptions.end_as_gone, job.destination_id, job.sealed)
    elif not reply.ok:
        raise reply.failure(lasting=job.kind == DeliveryKind.TEST)
    else:
        await database.transact(push_subscriptions.clear_failures, job.destination_id)
    return None


async def _notification(attempt: Attempt, browser: Browser) -> Notification | None:
    run, subscription, subject = (
        attempt.database.run,
        attempt.job.destination_id,
        attempt.job.subject_id,
    )
    match attempt.job.kind:
        case DeliveryKind.TEST:
            return notifications.TEST
        case DeliveryKind.SIGN_IN_EXPIRY:
            return notifications.SIGN_IN_EXPIRY
        case DeliveryKind.ASK_ENDING:
            await run(push_subscriptions.forget_buttons, subscription, subject)
            return notifications.of_ending(subject, await run(asks.find, browser.account, subject))
    if (notice := await run(webhook_items.read, browser.account, subject)) is None:
        return None
    if notice.ask and (offer := notifications.with_buttons(notice, browser.max_actions)):
        pending = await run(push_subscriptions.note_buttons, subscription, notice.ask.id)
        return offer if pending else None
    return notifications.of_item(notice)
