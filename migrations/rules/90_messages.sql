-- Locks the message's channel for a participant, and returns the message as it is then.
CREATE FUNCTION lock_message(caller bigint, message bigint, what text)
RETURNS SETOF message_rows LANGUAGE plpgsql ROWS 1 AS $$
BEGIN
    PERFORM lock_channel(caller, (SELECT channel_id FROM messages WHERE id = message), what);
    RETURN QUERY SELECT * FROM message_rows WHERE id = message;
END $$;

-- Leaves a tombstone, and cancels its asks, answered ones too.
CREATE FUNCTION erase_message(message bigint, actor bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    channel bigint;
BEGIN
    UPDATE messages SET state = 'DELETED', text = '', layout = NULL, words = NULL,
        pinned = false, reaction_count = 0
    WHERE id = message
    RETURNING channel_id INTO channel;
    DELETE FROM files WHERE message_id = message;
    DELETE FROM reactions WHERE message_id = message;
    PERFORM discard_attachments_of(ARRAY[message]);
    DELETE FROM missed_mentions WHERE message_id = message;
    UPDATE asks SET questions = '[]' WHERE message_id = message;
    PERFORM void_answer(id, actor) FROM asks
    WHERE message_id = message AND state = 'ANSWERED' ORDER BY id;
    PERFORM end_ask(id, 'CANCELLED', actor, 'MESSAGE_DELETED') FROM asks
    WHERE message_id = message AND state = 'PENDING' ORDER BY id;
    -- Ending an ask has already said that the message changed.
    IF NOT FOUND THEN
        PERFORM emit_message_updated(channel, message, actor);
    END IF;
    PERFORM withdraw_items(message, NULL, actor);
END $$;
