-- Moving messages between the topics of a channel. The caller holds the channel's lock.

-- A topic has one read mark for each account, and is about to hold messages from two. Each mark
-- becomes the further of the two, but stops before the first message that was unread in either.
CREATE FUNCTION carry_read_marks(channel bigint, source bigint, target bigint, first bigint,
    last bigint, actor bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    marks record;
BEGIN
    FOR marks IN
        SELECT account_id,
            greatest(channel_mark(account_id, channel),
                max(position) FILTER (WHERE topic_id = source)) AS in_source,
            greatest(channel_mark(account_id, channel),
                max(position) FILTER (WHERE topic_id = target)) AS in_target
        FROM read_marks WHERE channel_id = channel AND topic_id IN (source, target)
        GROUP BY account_id ORDER BY account_id
    LOOP
        INSERT INTO read_marks (account_id, channel_id, topic_id, position)
        SELECT marks.account_id, channel, target, least(
            greatest(marks.in_source, marks.in_target),
            (SELECT min(position) - 1 FROM messages
                WHERE topic_id = source AND position BETWEEN first AND last
                    AND position > marks.in_source
                    AND author_id <> marks.account_id AND state <> 'DELETED'),
            (SELECT min(position) - 1 FROM messages
                WHERE topic_id = target AND position > marks.in_target
                    AND author_id <> marks.account_id AND state <> 'DELETED'))
        ON CONFLICT (account_id, channel_id, topic_id) DO UPDATE SET position = excluded.position;
        PERFORM announce_inboxes(ARRAY[marks.account_id], actor);
    END LOOP;
END $$;

-- Moves the source's messages with positions from `first` to `last`, and returns their ids in
-- order. They keep their positions. A source that is left empty is archived.
CREATE FUNCTION move_messages(channel bigint, source bigint, target bigint, first bigint,
    last bigint, actor bigint)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    ids bigint[];
    newest bigint;
BEGIN
    PERFORM refuse_if_archived(archived) FROM channels WHERE id = channel;
    PERFORM carry_read_marks(channel, source, target, first, last, actor);
    WITH moved AS (
        UPDATE messages SET topic_id = target
        WHERE topic_id = source AND position BETWEEN first AND last RETURNING id, position)
    SELECT coalesce(array_agg(id ORDER BY position), '{}'), max(position) INTO ids, newest FROM moved;
    UPDATE topics SET message_count = message_count + cardinality(ids),
        last_position = greatest(last_position, newest), last_author_id = NULL
    WHERE id = target;
    UPDATE topics SET message_count = message_count - cardinality(ids),
        archived = archived OR message_count = cardinality(ids),
        last_position = coalesce((SELECT max(position) FROM messages WHERE topic_id = source), 0)
    WHERE id = source;
    RETURN ids;
END $$;

-- The result is archived only if both were.
CREATE FUNCTION merge_topics(channel bigint, source bigint, target bigint, actor bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE topics SET archived = archived AND (SELECT archived FROM topics WHERE id = source)
    WHERE id = target;
    PERFORM move_messages(channel, source, target, 0, last_position, actor)
    FROM channels WHERE id = channel;
    DELETE FROM read_marks WHERE channel_id = channel AND topic_id = source;
    -- No name has a line break, so this key frees the name and is never found.
    UPDATE topics SET merged_into_id = target, name_key = E'\n' || id
    WHERE channel_id = channel AND source IN (id, merged_into_id);
    PERFORM emit_topic_changed(channel, source, actor);
END $$;
