CREATE TABLE reactions (
    message_id bigint NOT NULL REFERENCES messages ON DELETE CASCADE,
    account_id bigint NOT NULL REFERENCES accounts,
    id bigint NOT NULL DEFAULT nextval('ids'),  -- for their order
    emoji text NOT NULL,
    PRIMARY KEY (message_id, emoji, account_id)
);

-- So that a message that has no reaction is read with no look at that table.
ALTER TABLE messages ADD reaction_count smallint NOT NULL DEFAULT 0;
