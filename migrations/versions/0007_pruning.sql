-- A post writes an entry in each index for each recipient, so a new item is in only two.
ALTER TABLE inbox_items DROP CONSTRAINT inbox_items_pkey;
DROP INDEX inbox_items_unread, inbox_items_by_message;
CREATE INDEX inbox_items_unread
    ON inbox_items (account_id, reason, coalesce(channel_id, from_id), id) WHERE state = 'UNREAD';
CREATE INDEX inbox_items_by_message ON inbox_items (message_id, account_id);
-- An acknowledged LOOP_GUARD item still keeps its owner from being told twice.
CREATE INDEX inbox_items_handled ON inbox_items (created_at)
    WHERE state = 'WITHDRAWN' OR state = 'ACKNOWLEDGED' AND reason <> 'LOOP_GUARD';

-- What receipts need of pruned inbox items. The arrays have one element for each item.
CREATE TABLE folded_receipts (
    message_id bigint NOT NULL,
    reason text NOT NULL,
    state text NOT NULL,
    item_ids bigint[] NOT NULL,
    account_ids bigint[] NOT NULL,
    acknowledged_ats timestamptz[] NOT NULL
);
CREATE INDEX folded_receipts_by_message ON folded_receipts (message_id);

-- Every topic is read up to here. A row of `read_marks` counts where it is further on.
CREATE TABLE channel_read_marks (
    account_id bigint NOT NULL,
    channel_id bigint NOT NULL,
    position bigint NOT NULL,
    PRIMARY KEY (account_id, channel_id)
) WITH (fillfactor = 70);

ALTER TABLE read_marks ADD channel_id bigint;
UPDATE read_marks SET channel_id = t.channel_id FROM topics t WHERE t.id = topic_id;
ALTER TABLE read_marks DROP CONSTRAINT read_marks_pkey,
    ADD PRIMARY KEY (account_id, channel_id, topic_id);

ALTER TABLE channels
    ADD retention_days integer,
    ADD removed_count bigint NOT NULL DEFAULT 0;  -- of messages, by retention
