-- The caller of each of these must hold the lock of the ask's channel, from lock_channels().

CREATE FUNCTION resolve_addressees(author bigint, channel bigint, handles jsonb) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    named text;
    account bigint;
    addressees bigint[] := '{}';
BEGIN
    FOR named IN SELECT jsonb_array_elements_text(handles) LOOP
        SELECT id INTO account FROM accounts
        WHERE handle_key = named AND retired_at IS NULL AND sees_account(author, id);
        IF NOT FOUND THEN
            PERFORM refuse_as_missing('The account @' || named);
        ELSIF NOT takes_part(account, channel) THEN
            PERFORM refuse('FAILED_PRECONDITION',
                format('@%s does not take part in this channel, so cannot answer there.', named));
        END IF;
        addressees := addressees || account;
    END LOOP;
    RETURN addressees;
END $$;

-- Whose inboxes an ask goes to.
CREATE FUNCTION recipients_of(ask asks) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT candidate FROM accounts asker, unnest(CASE
            WHEN ask.to_ids <> '{}' THEN ask.to_ids
            WHEN asker.kind = 'AGENT' THEN ARRAY[asker.owner_id]
            ELSE ARRAY(SELECT account_id FROM participants WHERE channel_id = ask.channel_id)
        END) candidate
        WHERE asker.id = ask.author_id AND may_answer(ask, candidate));
END $$;

-- Stores the asks of a new message, and returns who got an item for them.
CREATE FUNCTION open_asks(message bigint, channel bigint, author bigint, drafts jsonb,
    guard_limit integer)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    draft jsonb;
    ask asks;
    recipients bigint[];
    asked bigint[] := '{}';
BEGIN
    FOR draft IN SELECT jsonb_array_elements(drafts) LOOP
        INSERT INTO asks
            (message_id, channel_id, author_id, to_ids, state, questions, ref, created_at, expires_at)
        VALUES (message, channel, author, resolve_addressees(author, channel, draft -> 'to'),
            'PENDING', draft -> 'questions', draft ->> 'ref', clock(),
            (draft ->> 'expires_at')::timestamptz)
        RETURNING * INTO ask;
        IF ask.expires_at <= clock() THEN
            PERFORM refuse('INVALID_ARGUMENT', 'expiresAt must be in the future.');
        END IF;
        recipients := recipients_of(ask);
        IF recipients = '{}' THEN
            PERFORM refuse('FAILED_PRECONDITION', 'Nobody may answer this ask: its author never '
                'may. Name another participant in `to`, or ask where another user takes part.');
        END IF;
        PERFORM put_items(items_for(recipients, 'ASK', author, channel, message, ask.id), guard_limit);
        asked := asked || recipients;
    END LOOP;
    UPDATE presences SET working = false WHERE agent_id = author;
    PERFORM announce_presence(author);
    RETURN asked;
END $$;

-- The messages with asks that a reply to `message` bears on: that message, and those with a
-- pending ask among whose replies it is.
CREATE FUNCTION asking_messages(message bigint) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT message_id FROM asks WHERE message_id = message
        UNION
        SELECT ask.message_id FROM messages m
        JOIN asks ask ON ask.channel_id = m.channel_id AND ask.state = 'PENDING'
        JOIN ask_replies r ON r.message_id = ask.message_id AND r.reply_id = m.id
        WHERE m.id = message AND m.reply_to_id IS NOT NULL);
END $$;

-- Keeps a published reply's place among the replies to an ask, if it is one.
CREATE FUNCTION record_ask_reply(reply bigint, message bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ask_replies SELECT unnest(asking_messages(message)), reply, nextval('ids');
END $$;

-- An agent cannot edit, so it amends a pending ask by replying. That goes to those who were asked,
-- in an item that names the ask. Returns them, along with `told`, who have an item already.
CREATE FUNCTION tell_of_amendment(reply bigint, author bigint, message bigint, mentions text[],
    told bigint[], guard_limit integer)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    items new_item[] := ARRAY(
        SELECT DISTINCT ON (a.id) (a.id,
            CASE WHEN mentions && ARRAY[a.handle_key, 'everyone'] THEN 'MENTION' ELSE 'REPLY' END,
            author, ask.channel_id, reply, ask.id)::new_item
        FROM unnest(asking_messages(message)) asking (id)
        JOIN asks ask ON ask.message_id = asking.id
        JOIN accounts a ON a.id = ANY (recipients_of(ask))
        WHERE ask.author_id = author AND ask_state(ask.state, ask.expires_at) = 'PENDING'
            AND a.id <> ALL (told)
        ORDER BY a.id, ask.id);
BEGIN
    IF items <> '{}' THEN
        PERFORM put_items(items, guard_limit);
    END IF;
    RETURN told || ARRAY(SELECT account_id FROM unnest(items));
END $$;

-- Every ending of a pending ask goes through here. `actor` is null when nobody caused it.
CREATE FUNCTION end_ask(ask bigint, ending text, actor bigint, why text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    ended asks;
BEGIN
    -- What was already shown as expired stays so, unless its answer was accepted in time.
    IF ending = 'CANCELLED'
        AND (SELECT ask_state(state, expires_at) = 'EXPIRED' FROM asks WHERE id = ask)
    THEN
        ending := 'EXPIRED';
        why := NULL;
    END IF;
    UPDATE asks SET state = ending, cancel_reason = why,
        cancelled_by_id = CASE ending WHEN 'CANCELLED' THEN actor END
    WHERE id = ask AND state = 'PENDING'
    RETURNING * INTO ended;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    PERFORM emit_message_updated(ended.channel_id, ended.message_id, actor);
    IF ending = 'ANSWERED' THEN
        UPDATE inbox_items SET state = 'ACKNOWLEDGED', acknowledged_at = clock()
        WHERE message_id = ended.message_id AND ask_id = ask AND account_id = actor
            AND state IN ('UNREAD', 'HELD');
        IF FOUND THEN
            PERFORM announce_inboxes(ARRAY[actor], actor);
        END IF;
    END IF;
    PERFORM withdraw_items(ended.message_id, ask, actor);
    PERFORM tell_asker(ended, actor);
    PERFORM announce_presence(ended.author_id);
END $$;

CREATE FUNCTION tell_asker(ended asks, actor bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF actor IS DISTINCT FROM ended.author_id THEN
        PERFORM put_items(items_for(ARRAY[ended.author_id], 'ANSWER',
            coalesce(actor, ended.author_id), ended.channel_id, ended.message_id, ended.id));
    END IF;
END $$;

-- Cancels an answered ask whose message is deleted: an answer never stands without its words.
CREATE FUNCTION void_answer(ask bigint, actor bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    voided asks;
BEGIN
    UPDATE asks SET state = 'CANCELLED', cancel_reason = 'MESSAGE_DELETED', cancelled_by_id = actor,
        answered_by_id = NULL, answered_at = NULL
    WHERE id = ask
    RETURNING * INTO voided;
    -- A new item replaces the old, which its reader may be about to acknowledge as an answer.
    UPDATE inbox_items SET state = 'WITHDRAWN'
    WHERE message_id = voided.message_id AND ask_id = ask AND reason = 'ANSWER'
        AND state IN ('UNREAD', 'SET_ASIDE') AND actor IS DISTINCT FROM voided.author_id;
    PERFORM tell_asker(voided, actor);
END $$;

-- The reason to cancel a pending ask that has lost its author or its last answerer, or else null.
CREATE FUNCTION why_abandoned(ask asks) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE
        WHEN NOT takes_part(ask.author_id, ask.channel_id) THEN 'AUTHOR_LEFT'
        WHEN NOT EXISTS (
            SELECT FROM participants
            WHERE channel_id = ask.channel_id AND (ask.to_ids = '{}' OR account_id = ANY (ask.to_ids))
                AND may_answer(ask, account_id))
        THEN 'NO_ANSWERER'
    END;
END $$;

CREATE FUNCTION cancel_if_abandoned(ask bigint, actor bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    why text := (SELECT why_abandoned(asks) FROM asks WHERE id = ask);
BEGIN
    IF why IS NOT NULL THEN
        PERFORM end_ask(ask, 'CANCELLED', actor, why);
    END IF;
END $$;

-- Called by sync_participants() with those who have just left.
CREATE FUNCTION end_asks_after_leaving(channel bigint, gone bigint[], actor bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM cancel_if_abandoned(id, actor) FROM asks
    WHERE gone <> '{}' AND channel_id = channel AND state = 'PENDING'
        AND (author_id = ANY (gone) OR to_ids = '{}' OR to_ids && gone)
    ORDER BY id;
END $$;
