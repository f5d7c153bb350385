CREATE TABLE reactions (
    message_id bigint NOT NULL REFERENCES messages ON DELETE CASCADE,
    account_id bigint NOT NULL REFERENCES accounts,
    id bigint NOT NULL DEFAULT nextval('ids'),  -- for their order
    emoji text NOT NULL,
    PRIMARY KEY (message_id, emoji, account_id)
);

-- With these, a message that has no reaction and no pin is read with no look at another table.
ALTER TABLE messages
    ADD reaction_count smallint NOT NULL DEFAULT 0,
    ADD pinned boolean NOT NULL DEFAULT false;

UPDATE messages SET pinned = true WHERE id IN (SELECT message_id FROM pins) AND state <> 'DELETED';
DROP TABLE pins;
CREATE INDEX messages_pinned ON messages (channel_id) WHERE pinned;
