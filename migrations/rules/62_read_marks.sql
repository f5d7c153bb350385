-- An account has one mark for a whole channel, and one for each topic that it has read further.
-- Marks only rise, so moving them needs no lock on the channel.

CREATE FUNCTION channel_mark(account bigint, channel bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(
        (SELECT position FROM channel_read_marks WHERE account_id = account AND channel_id = channel),
        0);
END $$;

-- Counts the unread messages, up to `most`, among a channel's newest. Null unless that settles it.
CREATE FUNCTION count_recent_unread(account bigint, channel bigint, most integer) RETURNS integer
LANGUAGE plpgsql STABLE AS $$
DECLARE
    marked CONSTANT bigint := channel_mark(account, channel);
    after CONSTANT bigint := greatest(
        marked, (SELECT last_position - 500 FROM channels WHERE id = channel));
    counted integer;
BEGIN
    SELECT count(*) INTO counted FROM (
        SELECT FROM messages m
        WHERE channel_id = channel AND position > after AND author_id <> account
            AND state <> 'DELETED' AND position > coalesce((
                SELECT position FROM read_marks
                WHERE account_id = account AND channel_id = channel AND topic_id = m.topic_id), 0)
        ORDER BY position DESC LIMIT most) unread;
    RETURN CASE WHEN counted = most OR after = marked THEN counted END;
END $$;

CREATE FUNCTION has_many_topics(channel bigint) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM topics WHERE channel_id = channel OFFSET 50);

-- Topics have no index by activity, which every post would have to update. Where they are many,
-- the newest messages usually spare going through them.
CREATE FUNCTION count_unread(account bigint, channel bigint, most integer) RETURNS integer
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(
        CASE WHEN has_many_topics(channel) AND takes_part(account, channel)
            THEN count_recent_unread(account, channel, most) END,
        (SELECT count(*) FROM (
            SELECT FROM unread_messages WHERE account_id = account AND channel_id = channel
            LIMIT most) unread));
END $$;

-- Returns whether the mark moved. The topics' marks that it overtakes are dropped.
CREATE FUNCTION mark_channel(account bigint, channel bigint, through bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    -- Asked first, since an upsert locks its row, and so writes, even when it changes nothing.
    IF through <= channel_mark(account, channel) THEN
        RETURN false;
    END IF;
    INSERT INTO channel_read_marks AS mark VALUES (account, channel, through)
    ON CONFLICT (account_id, channel_id) DO UPDATE SET position = greatest(mark.position, through);
    DELETE FROM read_marks
    WHERE account_id = account AND channel_id = channel AND position <= through;
    RETURN true;
END $$;

-- Returns whether the mark moved.
CREATE FUNCTION mark_topic(account bigint, channel bigint, topic bigint, through bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    newest CONSTANT bigint := (SELECT last_position FROM channels WHERE id = channel);
BEGIN
    IF through <= greatest(channel_mark(account, channel), (
        SELECT position FROM read_marks
        WHERE account_id = account AND channel_id = channel AND topic_id = topic))
    THEN
        RETURN false;
    END IF;
    INSERT INTO read_marks AS mark (account_id, channel_id, topic_id, position)
    VALUES (account, channel, topic, through)
    ON CONFLICT (account_id, channel_id, topic_id)
    DO UPDATE SET position = greatest(mark.position, through);
    -- Whoever keeps up topic by topic ends with one mark too.
    IF has_many_topics(channel) AND count_recent_unread(account, channel, 1) = 0 THEN
        PERFORM mark_channel(account, channel, newest);
    END IF;
    RETURN true;
END $$;

-- Acknowledges the items about a channel's messages up to a position, in one topic or with null in
-- all. It starts from the items or from the topic's messages, whichever are fewer.
CREATE FUNCTION acknowledge_read(account bigint, reasons text[], channel bigint, topic bigint,
    through bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    in_topic CONSTANT bigint := (SELECT message_count FROM topics WHERE id = topic);
    covered bigint[];
BEGIN
    IF topic IS NOT NULL AND EXISTS (
        SELECT FROM unnest(reasons) wanted, LATERAL (
            SELECT FROM queued_items(account, wanted, channel) OFFSET in_topic) more)
    THEN
        covered := ARRAY(
            SELECT item.id FROM messages m, LATERAL (
                SELECT * FROM inbox_items WHERE message_id = m.id AND account_id = account OFFSET 0
            ) item
            WHERE m.topic_id = topic AND m.position <= through AND item.state = 'UNREAD');
    ELSE
        covered := ARRAY(
            SELECT item.id FROM unnest(reasons) wanted, LATERAL (
                SELECT * FROM queued_items(account, wanted, channel) OFFSET 0) item
            WHERE (SELECT position <= through AND topic_id = coalesce(topic, topic_id)
                FROM messages WHERE id = item.message_id));
    END IF;
    IF covered = '{}' THEN
        RETURN false;
    END IF;
    RETURN acknowledge_items(account, reasons, covered) > 0;
END $$;

-- The position of the oldest unread message, in one topic by its key or with null in all.
CREATE FUNCTION first_unread(account bigint, channel bigint, topic text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    marked CONSTANT bigint := channel_mark(account, channel);
BEGIN
    RETURN (
        SELECT min(oldest.position) FROM topics t, LATERAL (
            SELECT position FROM messages
            WHERE topic_id = t.id AND author_id <> account AND state <> 'DELETED'
                AND position > greatest(marked, (
                    SELECT position FROM read_marks
                    WHERE account_id = account AND channel_id = channel AND topic_id = t.id))
            ORDER BY topic_id, position LIMIT 1) oldest
        WHERE t.channel_id = channel AND t.last_position > marked
            AND t.name_key = coalesce(topic, t.name_key));
END $$;
