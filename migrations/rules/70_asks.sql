-- These need the lock of the ask's channel.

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

-- Stores the asks of a new message, and returns who got an item for them.
CREATE FUNCTION open_asks(message bigint, channel bigint, author bigint, drafts jsonb,
    guard_limit integer)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    asker accounts;
    draft jsonb;
    ask asks;
    recipients bigint[];
    asked bigint[] := '{}';
BEGIN
    SELECT * INTO asker FROM accounts WHERE id = author;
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
        recipients := ARRAY(
            SELECT candidate FROM unnest(CASE
                WHEN ask.to_ids <> '{}' THEN ask.to_ids
                WHEN asker.kind = 'AGENT' THEN ARRAY[asker.owner_id]
                ELSE ARRAY(SELECT account_id FROM participants WHERE channel_id = channel)
            END) candidate
            WHERE may_answer(ask, candidate));
        IF recipients = '{}' THEN
            PERFORM refuse('FAILED_PRECONDITION', 'Nobody may answer this ask: its author never '
                'may. Name another participant in `to`, or ask where another user takes part.');
        END IF;
        PERFORM put_guarded_items(recipients, array_fill('ASK'::text, ARRAY[cardinality(recipients)]),
            author, channel, message, ask.id, guard_limit);
        asked := asked || recipients;
    END LOOP;
    UPDATE presences SET working = false WHERE agent_id = author;
    PERFORM announce_presence(author);
    RETURN asked;
END $$;

-- Every ending goes through here. `actor` is null when time ran out.
CREATE FUNCTION end_ask(ask bigint, ending text, actor bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    ended asks;
BEGIN
    -- What was already shown as expired stays so, unless its answer was accepted in time.
    UPDATE asks SET state = CASE
        WHEN ending = 'CANCELLED' AND ask_state(state, expires_at) = 'EXPIRED' THEN 'EXPIRED'
        ELSE ending END
    WHERE id = ask AND state = 'PENDING'
    RETURNING * INTO ended;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    PERFORM emit('MessageUpdated', 'participants', ended.channel_id, ended.message_id, actor);
    IF ending = 'ANSWERED' THEN
        UPDATE inbox_items SET state = 'ACKNOWLEDGED', acknowledged_at = clock()
        WHERE message_id = ended.message_id AND ask_id = ask AND account_id = actor
            AND state IN ('UNREAD', 'HELD');
        IF FOUND THEN
            PERFORM announce_inboxes(ARRAY[actor], actor);
        END IF;
    END IF;
    PERFORM withdraw_items(ended.message_id, ask, actor);
    IF actor IS DISTINCT FROM ended.author_id THEN
        PERFORM put_items(ARRAY[ended.author_id], '{ANSWER}', coalesce(actor, ended.author_id),
            ended.channel_id, ended.message_id, ask);
    END IF;
    PERFORM announce_presence(ended.author_id);
END $$;

-- Called by sync_participants() with those who have just left.
CREATE FUNCTION end_asks_after_leaving(channel bigint, gone bigint[], actor bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM end_ask(id, 'CANCELLED', actor)
    FROM asks WHERE channel_id = channel AND state = 'PENDING' AND author_id = ANY (gone);
END $$;
