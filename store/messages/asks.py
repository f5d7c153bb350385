"""Reading and ending asks. They are made by posting."""

from crewline.core.errors import denied, wrong_state
from crewline.core.kinds import AskState, CancelReason
from crewline.core.names import handle_key
from crewline.core.questions import GivenAnswer, Question, check_answers
from crewline.core.search_index import index_words
from crewline.store.accounts import wallets
from crewline.store.accounts.callers import Caller
from crewline.store.channels import channels
from crewline.store.database import Db
from crewline.store.lookups import FOR_PARTICIPANTS, Lookup
from crewline.store.messages import reindexing
from crewline.store.paging import Listing
from crewline.store.rows import Ask, FileBlock, Message, read_ask, read_message, searched_texts

ON_A_BOARD = 20
_CANCELLED_BECAUSE: dict[str | None, str] = {
    CancelReason.WITHDRAWN: "it was withdrawn",
    CancelReason.AUTHOR_LEFT: "its author left the channel",
    CancelReason.NO_ANSWERER: "all who could answer it left the channel",
    CancelReason.MESSAGE_DELETED: "its message was deleted",
}
# The ask of a deleted message has lost its wording. Only its id and its ANSWER item lead to it.
_NOT_DELETED = "(SELECT state <> 'DELETED' FROM messages WHERE id = ask.message_id)"
_LOCKED_CHANNEL = """(
    SELECT FROM channels WHERE id = (SELECT channel_id FROM asks WHERE id = $ask)
    FOR NO KEY UPDATE) locked
"""


by_id = Lookup("ask_rows", read_ask, visible_if=FOR_PARTICIPANTS).visible


async def find(db: Db, caller: Caller, ask_id: int) -> Ask | None:
    return (await by_id(db, caller, [ask_id])).get(ask_id)


async def answerable(db: Db, caller: Caller, ids: list[int]) -> dict[int, bool]:
    return await db.mapping(
        """
        SELECT id, ask_state(state, expires_at) = 'PENDING' AND may_answer(ask, $caller)
        FROM asks ask WHERE id = ANY ($ids)
        """,
        ids=ids,
        caller=caller.id,
    )


def listing(state: AskState | None, author: str | None, for_me: bool) -> Listing[Ask]:
    """Newest first; but what waits for the caller comes oldest first."""
    found = Listing(
        "asks",
        "(SELECT row FROM ask_rows row WHERE row.id = ask.id) AS ask",
        f"asks ask WHERE {channels.joined_by_caller('ask.channel_id')}",
        {"ask.id": int},
        lambda record: read_ask(record["ask"]),
        descending=not for_me,
    )
    if for_me:
        found.where("may_answer(ask, $caller)")
        state = state or AskState.PENDING
    if state == AskState.PENDING:
        found.where("ask.state = 'PENDING'")  # names the partial indexes
    else:
        found.where(_NOT_DELETED)
    found.where_given("ask_state(ask.state, ask.expires_at) = $state", state=state)
    found.where_given(
        "ask.author_id IN (SELECT id FROM accounts WHERE handle_key = $author)",
        author=None if author is None else handle_key(author),
    )
    return found


async def on_boards(db: Db, caller: Caller, agent_ids: list[int]) -> dict[int, list[Ask]]:
    """Each agent's pending asks, then those answered in the last day; newest first in each."""
    records = await db.rows(
        f"""
        SELECT agent.id AS agent_id, (SELECT row FROM ask_rows row WHERE row.id = shown.id) AS ask
        FROM unnest($agents::bigint[]) agent (id), LATERAL (
            SELECT id FROM (
                SELECT id, channel_id, false AS answered FROM asks
                WHERE author_id = agent.id AND state = 'PENDING'
                    AND ask_state(state, expires_at) = 'PENDING'
                UNION ALL
                SELECT id, channel_id, true FROM asks
                WHERE author_id = agent.id AND answered_at > clock() - interval '24 hours'
            ) recent
            WHERE takes_part($caller, channel_id)
            ORDER BY answered, id DESC LIMIT {ON_A_BOARD}
        ) shown
        """,
        agents=agent_ids,
        caller=caller.id,
    )
    found: dict[int, list[Ask]] = {agent_id: [] for agent_id in agent_ids}
    for record in records:
        found[record["agent_id"]].append(read_ask(record["ask"]))
    return found


async def respond(db: Db, caller: Caller, ask_id: int, answers: list[GivenAnswer]) -> Ask:
    message, ask = await _lock(db, caller, ask_id)
    values = {"ask": ask_id, "caller": caller.id}
    if ask.author.id == caller.id:
        raise denied("An ask's author may never answer it.")
    # The state is read again: time may have run out while this waited for the lock.
    now = await db.one(
        """
        SELECT may_answer(ask, $caller), ask_state(state, expires_at) FROM asks ask WHERE id = $ask
        """,
        **values,
    )
    ask.state = now["ask_state"]
    if not now["may_answer"]:
        named = ", ".join(f"@{account.handle}" for account in ask.to)
        raise denied(f"Only {named or 'a user'} may answer this ask.")
    _require_pending(ask)
    checked = check_answers(ask.questions, answers, db.settings.max_message_characters)
    for question, answer in zip(ask.questions, checked, strict=True):
        question.answer = answer
    await db.rows(
        """
        UPDATE asks SET questions = $questions, answered_by_id = $caller, answered_at = clock()
        WHERE id = $ask
        """,
        questions=ask.questions,
        **values,
    )
    await _index_answer(db, message)
    answered = await _end(db, caller, ask_id, AskState.ANSWERED)
    if not caller.is_agent:
        await channels.note_user_has_written(db, ask.channel_id)
        await db.rows("SELECT release_held($channel, $caller)", channel=ask.channel_id, **values)
    return answered


async def cancel(db: Db, caller: Caller, ask_id: int) -> Ask:
    _, ask = await _lock(db, caller, ask_id)
    if caller.id not in (ask.author.id, ask.author.owner_id):
        raise denied("Only an ask's author, or its owner, may cancel it.")
    if ask.state == AskState.CANCELLED:
        return ask
    _require_pending(ask)
    return await _end(db, caller, ask_id, AskState.CANCELLED, CancelReason.WITHDRAWN)


async def overdue(db: Db) -> list[int]:
    return await db.column(
        """
        SELECT id FROM asks WHERE state = 'PENDING' AND expires_at <= clock()
        ORDER BY expires_at LIMIT 500
        """
    )


async def expire(db: Db, ask_id: int) -> None:
    await db.rows(f"SELECT end_ask($ask, 'EXPIRED', NULL) FROM {_LOCKED_CHANNEL}", ask=ask_id)


async def abandoned(db: Db) -> list[int]:
    """Pending asks without an author or an answerer. Only an upgrade leaves any."""
    return await db.column(
        "SELECT id FROM asks WHERE state = 'PENDING' AND why_abandoned(asks) IS NOT NULL"
    )


async def cancel_if_abandoned(db: Db, ask_id: int) -> None:
    await db.rows(f"SELECT cancel_if_abandoned($ask, NULL) FROM {_LOCKED_CHANNEL}", ask=ask_id)


async def _lock(db: Db, caller: Caller, ask_id: int) -> tuple[Message, Ask]:
    """Locks the ask's channel. The ask is the message's own block, unless that is deleted."""
    message = read_message(
        await db.one(
            """
            SELECT * FROM lock_message(
                $caller, (SELECT message_id FROM asks WHERE id = $ask), 'The ask')
            """,
            caller=caller.id,
            ask=ask_id,
        )
    )
    asks = {block.id: block for block in message.blocks if isinstance(block, Ask)}
    return message, (asks or await by_id(db, caller, [ask_id]))[ask_id]


def _require_pending(ask: Ask) -> None:
    if ask.state != AskState.PENDING:
        by = f" by @{ask.answered_by.handle}" if ask.answered_by else ""
        why = f": {_CANCELLED_BECAUSE[ask.cancel_reason]}" if ask.cancel_reason else ""
        what = "; ".join(_quoted_answer(one) for one in ask.questions if one.answer)
        raise wrong_state(f"The ask is already {ask.state.lower()}{by}{what and ': '}{what}{why}.")


def _quoted_answer(question: Question) -> str:
    assert question.answer
    labels = [one.label for one in question.options if one.key in question.answer.option_keys]
    return ", ".join(f"“{said}”" for said in [*labels, question.answer.text] if said)


async def _index_answer(db: Db, message: Message) -> None:
    """Files take too long to index again while the channel is locked, so that is left for later."""
    if any(isinstance(block, FileBlock) for block in message.blocks):
        await reindexing.enqueue(db, message.id)
    else:
        await db.rows(
            "UPDATE messages SET words = $words::text::tsvector WHERE id = $message",
            message=message.id,
            words=index_words(searched_texts(message.blocks)),
        )


async def _end(
    db: Db, caller: Caller, ask_id: int, ending: AskState, why: CancelReason | None = None
) -> Ask:
    end = "SELECT end_ask($ask, $ending, $by, $why)"
    await db.rows(end, ask=ask_id, ending=ending, by=caller.id, why=why)
    await wallets.charge(db, caller)
    return (await by_id(db, caller, [ask_id]))[ask_id]
