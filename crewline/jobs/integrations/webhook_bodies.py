"""What each format of webhook is sent. A notice of None is a test."""

import html
from collections.abc import Callable
from datetime import UTC, datetime

import orjson

from crewline.core.kinds import WebhookFormat
from crewline.core.questions import Question
from crewline.jobs.integrations.alerts import MOST_BYTES, place, title_and_text
from crewline.jobs.integrations.wording import fenced
from crewline.store.accounts.callers import Caller
from crewline.store.integrations.webhook_items import MOST_FILE_CHARACTERS, WebhookItem
from crewline.store.rows import Account, Ask, Attachment, FileBlock, Json, Message

_JSON = {"Content-Type": "application/json"}
_MOST_SLACK_CHARACTERS = 4_000  # it splits a longer message, through any URL or code block


def render(
    format: str, account: Caller, notice: WebhookItem | None, page: Callable[[str], str]
) -> tuple[dict[str, str], bytes]:
    """The headers and the body."""
    url = page(place(notice))
    if format == WebhookFormat.STANDARD:
        return dict(_JSON), orjson.dumps(_event(account, notice, url))
    if format == WebhookFormat.NTFY:
        title, text = title_and_text(notice)
        headers = {"Content-Type": "text/plain; charset=utf-8", "X-Title": title, "X-Click": url}
        return headers, text.encode()
    said = _slack_text(notice, url)
    return dict(_JSON), orjson.dumps({"text": said, "unfurl_links": False, "unfurl_media": False})


def _slack_text(notice: WebhookItem | None, url: str) -> str:
    """Escapes can make a text five times as long, so it gets less room until it fits."""
    for most_bytes in range(MOST_BYTES, 0, -200):
        title, text = title_and_text(notice, most_bytes)
        block = html.escape(fenced(text, whole_urls=True), quote=False)
        said = f"<{html.escape(url, quote=False)}|{title}>\n{block}"
        if len(said) <= _MOST_SLACK_CHARACTERS:
            break
    return said


def _event(account: Caller, notice: WebhookItem | None, url: str) -> Json:
    """Fields are named as in the GraphQL API."""
    if notice is None:
        data = {"account": _account(account)}
        return {"type": "webhook.test", "timestamp": datetime.now(UTC), "data": data}
    item, channel, halt = notice.item, notice.channel, notice.halt
    return {
        "type": "inbox.item",
        "timestamp": item.created_at,
        "data": {
            "id": str(item.id),
            "reason": item.reason,
            "account": _account(account),
            "from": _account(item.sender),
            "url": url,
            "channel": channel and {"id": str(channel.id), "name": channel.name},
            "message": notice.message and _message(notice.message, notice.file_starts),
            "ask": notice.ask and _ask(notice.ask),
            "halt": halt and {"kind": halt.kind, "reason": halt.reason, "ref": halt.ref},
            "notice": item.notice,
        },
    }


def _account(account: Account | Caller) -> Json:
    return {"id": str(account.id), "handle": account.handle, "kind": account.kind}


def _message(message: Message, file_starts: dict[int, str]) -> Json:
    files, room = [], MOST_FILE_CHARACTERS
    for file in message.blocks:
        if isinstance(file, FileBlock):
            content = file_starts[file.ordinal][:room]
            room -= len(content)
            files.append(
                {
                    "name": file.name,
                    "length": file.length,
                    "document": file.document,
                    "content": content,
                    "truncated": len(content) < file.length,
                }
            )
    return {
        "id": str(message.id),
        "topic": {"name": message.topic.name},
        "state": message.state,
        "replyTo": message.reply_to_id and {"id": str(message.reply_to_id)},
        "text": message.text,
        "files": files,
        "attachments": [_attachment(one) for one in message.blocks if isinstance(one, Attachment)],
    }


def _attachment(one: Attachment) -> Json:
    described = {"name": one.name, "mediaType": one.media_type, "size": one.size}
    return {"id": one.id, **described, "url": one.url}


def _ask(ask: Ask) -> Json:
    return {
        "id": str(ask.id),
        "state": ask.state,
        "ref": ask.ref,
        "expiresAt": ask.expires_at,
        "answeredBy": ask.answered_by and _account(ask.answered_by),
        "cancelReason": ask.cancel_reason,
        "cancelledBy": ask.cancelled_by and _account(ask.cancelled_by),
        "questions": [_question(question) for question in ask.questions],
    }


def _question(question: Question) -> Json:
    answer = question.answer
    return {
        "key": question.key,
        "text": question.text,
        "options": question.options,
        "allowMultiple": question.allow_multiple,
        "recommended": question.recommended,
        "answer": answer and {"optionKeys": answer.option_keys, "text": answer.text},
    }
