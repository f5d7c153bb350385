"""Sends one inbox item, or a test, to a webhook, signed as Standard Webhooks describes."""

import base64
import hmac
import time

from yarl import URL

from crewline.core.kinds import DeliveryKind
from crewline.jobs.integrations.attempt import Attempt
from crewline.jobs.integrations.webhook_bodies import render
from crewline.store.integrations import webhook_items
from crewline.store.integrations.webhooks import SECRET_PREFIX

_RECHECK_PAUSED_SECONDS = 30


async def deliver(attempt: Attempt) -> float | None:
    job, database = attempt.job, attempt.database
    if (recipient := await database.run(webhook_items.recipient, job.destination_id)) is None:
        return None
    account, format = recipient
    notice = None
    if job.kind == DeliveryKind.ITEM:
        if (notice := await database.run(webhook_items.read, account, job.subject_id)) is None:
            return None
        if account.paused:
            return _RECHECK_PAUSED_SECONDS

    headers, body = render(format, account, notice, attempt.page)
    secrets = attempt.secrets()
    headers |= _signature(secrets["secret"], f"msg_{job.id}", body)
    url = URL(secrets["url"], encoded=True)
    if url.user or url.password:  # left in the URL, they would be sent in Latin-1 or not at all
        login = f"{url.user or ''}:{url.password or ''}".encode()
        headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
    reply = await attempt.remote.call("POST", str(url.with_user(None)), headers, body)
    if not reply.ok:
        raise reply.failure(lasting=reply.status == 410 or job.kind == DeliveryKind.TEST)
    return None


def _signature(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    sent_at = str(int(time.time()))  # the receiver compares it with its own wall clock
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{sent_at}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
    }
