"""Makes an ask's one comment on the forge say what the ask says now.

Forges take no idempotency key. So a posting is noted before it is made, and when its outcome is
not known, the comment is looked for by its marker before another is posted.
"""

from collections.abc import Callable

from crewline.jobs.integrations.attempt import Attempt
from crewline.jobs.integrations.forge import ForgeApi, on_forge
from crewline.jobs.integrations.forge_replies import Comment, Comments
from crewline.jobs.integrations.wording import describe_ask, fenced, wrapped
from crewline.store.integrations import mirrors
from crewline.store.integrations.mirrors import Mirror
from crewline.store.integrations.outbox import Failure


@on_forge
async def bring_up_to_date(attempt: Attempt, api: ForgeApi) -> float | None:
    database, ask_id = attempt.database, attempt.job.subject_id
    if (mirror := await database.run(mirrors.find, ask_id)) is None:
        return None
    body = _body(mirror, attempt.page(f"ask/{ask_id}"))

    if mirror.comment_id is None and mirror.maybe_posted:
        # Comments come oldest first, so ours is before any that copies its marker.
        if found := await _first(api, mirror, lambda one: _marker(mirror) in (one.body or "")):
            await database.transact(mirrors.record, ask_id, found.id, str(found.html_url))
            return None if found.body == body else 0  # at once again, to edit it
        if mirror.settling:
            return mirrors.SETTLING_SECONDS

    if mirror.comment_id is not None:
        await _edit(api, mirror, body)
        await database.transact(mirrors.record, ask_id, mirror.comment_id, None)
    elif mirror.deleted or not api.link.mirror_asks:
        await database.transact(mirrors.call_off, ask_id)
    elif await database.run(mirrors.begin_posting, mirror):
        posted = await _post(attempt, api, mirror, body)
        await database.transact(mirrors.record, ask_id, posted.id, str(posted.html_url))
    else:
        return mirrors.SETTLING_SECONDS
    return None


async def _post(attempt: Attempt, api: ForgeApi, mirror: Mirror, body: str) -> Comment:
    try:
        return await api.write("POST", f"/issues/{mirror.number}/comments", {"body": body}, Comment)
    except Failure as failure:
        if failure.status and 300 <= failure.status < 500:
            await attempt.database.run(mirrors.note_refusal, mirror.ask.id)
        raise


async def _edit(api: ForgeApi, mirror: Mirror, body: str) -> None:
    try:
        await api.write("PATCH", f"/issues/comments/{mirror.comment_id}", {"body": body}, Comment)
    except Failure as failure:
        # A 404 is also what a token without access gets. A comment that was deleted stays so.
        if failure.status != 404 or await _first(api, mirror, lambda c: c.id == mirror.comment_id):
            raise


async def _first(api: ForgeApi, mirror: Mirror, fits: Callable[[Comment], bool]) -> Comment | None:
    async for page in api.pages(f"/issues/{mirror.number}/comments", Comments):
        if found := next(filter(fits, page.root), None):
            return found
    return None


def _marker(mirror: Mirror) -> str:
    return f"<!-- crewline-ask {mirror.marker} -->"


def _body(mirror: Mirror, page: str) -> str:
    """A forge takes no empty comment, so a deleted ask leaves one fixed line."""
    ask = mirror.ask
    if mirror.deleted:
        return f"{_marker(mirror)}\n\n_This question was deleted._"
    outcome = {
        "PENDING": f"**Waiting for an answer** in [Crewline]({page}). Replies here are not read.",
        "ANSWERED": f"**Answered** in [Crewline]({page})",
        "CANCELLED": "**Cancelled** without an answer.",
        "EXPIRED": "**Expired** without an answer.",
    }[ask.state]
    if ask.answered_by:
        outcome += f" by `{ask.answered_by.handle}`."
    parts = [_marker(mirror), f"`{ask.author.handle}` asks:", fenced(wrapped(describe_ask(ask)))]
    if mirror.has_context:
        parts.append("_It came with further text or files, which are shown only in Crewline._")
    return "\n\n".join([*parts, outcome])
