-- One row: the log is compacted up to this position.
CREATE TABLE log_compaction (position bigint NOT NULL) WITH (fillfactor = 10);

-- Of the events that merge, the last about each subject up to that position.
CREATE TABLE latest_events (
    kind text NOT NULL,
    subject_id bigint NOT NULL,
    position bigint NOT NULL,
    PRIMARY KEY (kind, subject_id)
) WITH (fillfactor = 50);

-- A background job merges new words into the index. A post does that only past this many KiB.
ALTER INDEX messages_by_word SET (gin_pending_list_limit = 4096);
