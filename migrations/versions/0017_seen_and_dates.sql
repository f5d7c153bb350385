-- The positions past the mark at which the topic's messages are read too.
ALTER TABLE read_marks ADD seen int8multirange NOT NULL DEFAULT '{}';

-- One index serves searches by author and by date, since every post pays for each.
CREATE INDEX messages_by_time ON messages (channel_id, author_id, created_at, id)
    WHERE state IN ('PUBLISHED', 'INTERRUPTED');
