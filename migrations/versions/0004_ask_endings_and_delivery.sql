ALTER TABLE asks
    ADD COLUMN cancel_reason text,
    ADD COLUMN cancelled_by_id bigint REFERENCES accounts;

-- An answer never stands without its words. Who deleted them was not recorded.
UPDATE asks SET state = 'CANCELLED', cancel_reason = 'MESSAGE_DELETED', questions = '[]',
    answered_by_id = NULL, answered_at = NULL
WHERE state = 'ANSWERED' AND (SELECT state FROM messages WHERE id = message_id) = 'DELETED';

-- Replies to a message that holds an ask.
CREATE TABLE ask_replies (
    message_id bigint NOT NULL,
    reply_id bigint NOT NULL,
    -- Drawn from `ids` when the reply is published, which for a streamed one is when it ends.
    published bigint NOT NULL,
    PRIMARY KEY (message_id, reply_id)
);
INSERT INTO ask_replies
SELECT DISTINCT ask.message_id, reply.id, reply.id
FROM asks ask JOIN messages reply ON reply.reply_to_id = ask.message_id
WHERE reply.state IN ('PUBLISHED', 'INTERRUPTED');

-- Handles that a message mentions, and that named no participant at the time.
CREATE TABLE missed_mentions (
    message_id bigint NOT NULL,
    handle_key text COLLATE "C" NOT NULL,
    PRIMARY KEY (message_id, handle_key)
);

-- Messages whose search words are out of date. A worker takes each range from its end.
CREATE TABLE reindex_ranges (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    first_message_id bigint NOT NULL,
    last_message_id bigint NOT NULL
);
INSERT INTO reindex_ranges (first_message_id, last_message_id)
SELECT min(id), max(id) FROM messages HAVING min(id) IS NOT NULL;
