"""Sends one inbox item, or a test, to a webhook, signed as Standard Webhooks describes."""

import base64
import hmac
import re
import time

from yarl import URL

from crewline.core import ntfy
from crewline.core.kinds import DeliveryKind, WebhookFormat
from crewline.jobs.integrations.attempt import Attempt
from crewline.jobs.integrations.http import Reply
from crewline.jobs.integrations.webhook_bodies import render
from crewline.store.integrations import webhook_items
from crewline.store.integrations.webhooks import SECRET_PREFIX

_RECHECK_PAUSED_SECONDS = 30
# After 30 bad logins ntfy shuts out everyone at that IP address, and forgives one a minute.
_REST_AFTER_BAD_LOGIN = 120
_ADVICE: dict[str, dict[int, str]] = {
    WebhookFormat.NTFY: {
        400: f"ntfy does not take this topic or the URL's query. Its form is {ntfy.FORM}.",
        401: "The token or password is wrong or has expired. Add the webhook with a new one.",
        403: f"The topic is protected, and the URL has no login that may write to it: {ntfy.FORM}.",
        404: f"No ntfy topic is at this address. Its form is {ntfy.FORM}.",
    },
    WebhookFormat.SLACK: {
        400: "Is the URL that of an incoming webhook?",
        401: "The URL's login is wrong.",
        403: "The workspace has disabled this webhook, or bars it from its channel.",
        404: "The webhook or its channel is gone. Make a new one there, and add its URL.",
        410: "Its channel is archived.",
    },
}
# ntfy's JSON, or Slack's one word.
_SERVICES_OWN_ERROR = re.compile(rb'\{"code":\d+,"http":\d+,.*|[a-z_]+', re.DOTALL)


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
    url, login = _target(format, URL(secrets["url"], encoded=True))
    reply = await attempt.remote.call(
        "POST", str(url), headers | login, body, read=format in _ADVICE
    )
    if not reply.ok:
        if (format, job.kind, reply.status) == (WebhookFormat.NTFY, DeliveryKind.ITEM, 401):
            attempt.remote.rest(_REST_AFTER_BAD_LOGIN)
        advice = _ADVICE.get(format, {}).get(reply.status, "")
        lasting = job.kind == DeliveryKind.TEST or _refuses_for_good(reply)
        raise reply.failure(advice, lasting=lasting)
    return None


def _target(format: str, url: URL) -> tuple[URL, dict[str, str]]:
    """Where to post, and the header for any login in the URL."""
    if format == WebhookFormat.NTFY:
        # Webhooks of earlier versions were stored with their trailing slash.
        url = url.with_path(url.raw_path.rstrip("/"), encoded=True, keep_query=True)
        url, token = ntfy.split_token(url)
        if token:
            return url, {"Authorization": f"Bearer {token}"}
    if not (url.user or url.password):
        return url, {}
    # Left in the URL, they would be sent in Latin-1 or not at all.
    login = base64.b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()
    return url.with_user(None), {"Authorization": f"Basic {login}"}


def _refuses_for_good(reply: Reply) -> bool:
    """Not a 401 or 403, since rights can be given back, nor what a proxy in between says."""
    if reply.status in (400, 404):
        return bool(_SERVICES_OWN_ERROR.fullmatch(reply.body))
    return reply.status == 410


def _signature(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    sent_at = str(int(time.time()))  # the receiver compares it with its own wall clock
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{sent_at}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
    }
