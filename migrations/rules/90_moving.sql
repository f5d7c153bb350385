-- Moving messages between the topics of a channel. The caller holds the channel's lock.

-- After messages have moved, each account's mark in the target takes over from the source what was
-- unread at their positions. The cost follows their number, and not the size of either topic.
CREATE FUNCTION carry_read_marks(channel bigint, source bigint, target bigint, positions bigint[],
    actor bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    readers bigint[];
    incoming int8multirange;
BEGIN
    PERFORM lock_all_marks(channel);
    readers := ARRAY(
        SELECT DISTINCT account_id FROM read_marks
        WHERE channel_id = channel AND topic_id IN (source, target));
    SELECT coalesce(range_agg(reaching_back(target, place)), '{}') INTO incoming
    FROM unnest(positions) place;
    PERFORM store_mark(account, channel, target,
        (unread_in_topic(account, channel, target) - incoming)
            + (unread_in_topic(account, channel, source) * incoming))
    FROM unnest(readers) account;
    PERFORM announce_inboxes(readers, actor);
END $$;

-- Moves the source's messages with positions from `first` to `last`, and returns their ids in
-- order. They keep their positions. A source that is left empty is archived.
CREATE FUNCTION move_messages(channel bigint, source bigint, target bigint, first bigint,
    last bigint, actor bigint)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    ids bigint[];
    positions bigint[];
BEGIN
    PERFORM refuse_if_archived(archived) FROM channels WHERE id = channel;
    WITH moved AS (
        UPDATE messages SET topic_id = target
        WHERE topic_id = source AND position BETWEEN first AND last RETURNING id, position)
    SELECT coalesce(array_agg(id ORDER BY position), '{}'), array_agg(position ORDER BY position)
    INTO ids, positions FROM moved;
    PERFORM carry_read_marks(channel, source, target, positions, actor);
    UPDATE topics SET message_count = message_count + cardinality(ids),
        last_position = greatest(last_position, positions[cardinality(positions)]),
        last_author_id = NULL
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
