-- A whole post in one round trip. Python has already checked all that needs no data.
CREATE FUNCTION post_message(caller bigint, credential bigint, caller_is_agent boolean, channel bigint,
    topic_name text, topic_key text, reply_to bigint, streaming boolean, body text,
    block_layout jsonb, file_contents text[], ask_drafts jsonb, body_words text, mentions text[],
    idempotency_key text, idempotency_hash bytea, guard_limit integer)
RETURNS SETOF message_rows LANGUAGE plpgsql ROWS 1 AS $$
DECLARE
    entered channels := enter_channel(caller, channel, 'The channel');
    place bigint := entered.last_position + 1;
    message bigint := nextval('ids');
    first_try idempotency_keys;
    answered record;
    replied_to bigint;
    in_topic bigint;
    topic_was_archived boolean;
    asked bigint[] := '{}';
BEGIN
    IF idempotency_key IS NOT NULL THEN
        INSERT INTO idempotency_keys VALUES (caller, idempotency_key, idempotency_hash, message)
        ON CONFLICT DO NOTHING;
        IF NOT FOUND THEN
            SELECT * INTO first_try FROM idempotency_keys
            WHERE author_id = caller AND key = idempotency_key;
            IF first_try.request_hash <> idempotency_hash THEN
                PERFORM refuse('ALREADY_EXISTS',
                    'This idempotencyKey was used for other content. Use a new key.');
            END IF;
            RETURN QUERY SELECT * FROM message_rows WHERE id = first_try.message_id;
            PERFORM confirm_caller(caller, credential);
            RETURN;
        END IF;
    END IF;
    IF entered.archived OR mentions <> '{}' THEN
        PERFORM refuse_if_archived(entered.archived), refuse_mass_mention(channel, mentions);
    END IF;

    IF reply_to IS NOT NULL THEN
        SELECT m.channel_id, m.author_id, t.name_key, m.layout IS NOT NULL AS has_blocks
        INTO answered
        FROM messages m JOIN topics t ON t.id = m.topic_id
        WHERE m.id = reply_to AND takes_part(caller, m.channel_id);
        IF NOT FOUND THEN
            PERFORM refuse_as_missing('The message in replyTo');
        ELSIF answered.channel_id <> channel THEN
            PERFORM refuse('INVALID_ARGUMENT', 'replyTo must be a message of the same channel.');
        END IF;
        IF answered.has_blocks AND NOT streaming THEN
            PERFORM record_ask_reply(message, caller, reply_to);
        END IF;
        replied_to := answered.author_id;
        topic_key := answered.name_key;
    END IF;

    UPDATE topics SET message_count = message_count + 1, last_position = place,
        monologue_from = CASE last_author_id WHEN caller THEN monologue_from ELSE place END,
        last_author_id = caller
    WHERE channel_id = channel AND name_key = topic_key
    RETURNING id, archived INTO in_topic, topic_was_archived;
    IF NOT FOUND THEN
        INSERT INTO topics
            (channel_id, name, name_key, message_count, last_position, last_author_id, monologue_from)
        VALUES (channel, topic_name, topic_key, 1, place, caller, place)
        RETURNING id INTO in_topic;
    ELSIF topic_was_archived THEN
        UPDATE topics SET archived = false WHERE id = in_topic;
        PERFORM emit('TopicChanged', 'participants', channel, in_topic, caller);
    END IF;
    UPDATE channels SET last_position = place, last_message_at = clock(),
        user_has_written = user_has_written OR NOT caller_is_agent
    WHERE id = channel;

    INSERT INTO messages (id, channel_id, position, topic_id, author_id, reply_to_id, created_at,
        streamed_at, state, text, layout, words)
    VALUES (message, channel, place, in_topic, caller, reply_to, clock(),
        CASE WHEN streaming THEN clock() END,
        CASE WHEN streaming THEN 'STREAMING' ELSE 'PUBLISHED' END,
        body, block_layout, body_words::tsvector);
    IF file_contents <> '{}' THEN
        INSERT INTO files
        SELECT message, ordinal, content
        FROM unnest(file_contents) WITH ORDINALITY file (content, ordinal);
    END IF;
    PERFORM emit('MessagePosted', 'participants', channel, message, caller);

    IF NOT caller_is_agent THEN
        PERFORM release_held(channel, caller);
    END IF;
    IF ask_drafts IS NOT NULL THEN
        asked := open_asks(message, channel, caller, ask_drafts, guard_limit);
    END IF;
    IF NOT streaming THEN
        PERFORM tell_participants(message, channel, caller, replied_to, mentions, asked, guard_limit);
    END IF;
    IF caller_is_agent THEN
        PERFORM charge(caller);
    END IF;
    RETURN QUERY SELECT * FROM message_rows WHERE id = message;
    PERFORM confirm_caller(caller, credential);
END $$;

-- Locks the message's channel for a participant, and returns the message as it is then.
CREATE FUNCTION enter_message(caller bigint, message bigint, what text)
RETURNS SETOF message_rows LANGUAGE plpgsql ROWS 1 AS $$
BEGIN
    PERFORM enter_channel(caller, (SELECT channel_id FROM messages WHERE id = message), what);
    RETURN QUERY SELECT * FROM message_rows WHERE id = message;
END $$;

-- Leaves a tombstone, and cancels its asks, answered ones too.
CREATE FUNCTION erase_message(message bigint, actor bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    channel bigint;
BEGIN
    UPDATE messages SET state = 'DELETED', text = '', layout = NULL, words = NULL
    WHERE id = message
    RETURNING channel_id INTO channel;
    DELETE FROM files WHERE message_id = message;
    DELETE FROM missed_mentions WHERE message_id = message;
    UPDATE asks SET questions = '[]' WHERE message_id = message;
    PERFORM void_answer(id, actor) FROM asks
    WHERE message_id = message AND state = 'ANSWERED' ORDER BY id;
    PERFORM end_ask(id, 'CANCELLED', actor, 'MESSAGE_DELETED') FROM asks
    WHERE message_id = message AND state = 'PENDING' ORDER BY id;
    -- Ending an ask has already said that the message changed.
    IF NOT FOUND THEN
        PERFORM emit('MessageUpdated', 'participants', channel, message, actor);
    END IF;
    PERFORM withdraw_items(message, NULL, actor);
END $$;
