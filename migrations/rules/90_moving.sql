-- Moving messages between the topics of a channel. The caller holds the channel's lock.

-- A topic has one read mark for each account, and is about to hold messages from two. Each mark
-- stops before the first message that was unread in either, and lists those read past it as seen.
CREATE FUNCTION carry_read_marks(channel bigint, source bigint, target bigint, first bigint,
    last bigint, actor bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    account bigint;
    in_source int8multirange;
    in_target int8multirange;
    earliest bigint;
    furthest bigint;
BEGIN
    FOR account IN
        SELECT DISTINCT account_id FROM read_marks
        WHERE channel_id = channel AND topic_id IN (source, target) ORDER BY account_id
    LOOP
        PERFORM lock_marks(account, channel);
        in_source := unread_in_topic(account, channel, source);
        in_target := unread_in_topic(account, channel, target);
        -- Before these positions all is read in both, and after them nothing.
        earliest := lower(in_source + in_target);
        SELECT max(lower(stretch)) - 1 INTO furthest FROM unnest(in_source * in_target) stretch;
        INSERT INTO read_marks (account_id, channel_id, topic_id, position, seen)
        SELECT account, channel, target, marked, coalesce(seen, '{}') * unread_positions(marked, NULL)
        FROM (
            SELECT coalesce(min(position) FILTER (WHERE is_unread) - 1, furthest) AS marked,
                range_agg(int8range(previous, position, '(]')) FILTER (WHERE NOT is_unread) AS seen
            FROM (
                SELECT position, lag(position) OVER (ORDER BY position) AS previous,
                    author_id <> account AND state <> 'DELETED'
                        AND position <@ CASE topic_id WHEN source THEN in_source ELSE in_target END
                        AS is_unread
                FROM messages
                WHERE topic_id IN (source, target) AND position BETWEEN earliest AND furthest
                    AND (topic_id = target OR position BETWEEN first AND last)) together) mark
        ON CONFLICT (account_id, channel_id, topic_id)
        DO UPDATE SET position = excluded.position, seen = excluded.seen;
        PERFORM announce_inboxes(ARRAY[account], actor);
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
