-- An account has one mark for a whole channel, and one for each topic that it has read further.
-- All up to a mark is read. So is what a topic's mark lists as `seen`, past messages that are not.

-- An account's marks have a lock of their own, so that reading never waits for a post.
CREATE FUNCTION lock_marks(account bigint, channel bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtext('crewline.all marks'), hashtext(channel::text)),
        pg_advisory_xact_lock(hashtext('crewline.marks'), hashtext(account || ' ' || channel));
END $$;

-- Everybody's, also of those who have none yet. It ranks after the channel's lock.
CREATE FUNCTION lock_all_marks(channel bigint) RETURNS void LANGUAGE sql
RETURN pg_advisory_xact_lock(hashtext('crewline.all marks'), hashtext(channel::text));

CREATE FUNCTION channel_mark(account bigint, channel bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(
        (SELECT position FROM channel_read_marks WHERE account_id = account AND channel_id = channel),
        0);
END $$;

-- Whether a topic's own mark covers a position. A set, so that it is planned with its caller.
CREATE FUNCTION covering_mark(account bigint, channel bigint, topic bigint, place bigint)
RETURNS SETOF read_marks LANGUAGE sql STABLE AS $$
    SELECT * FROM read_marks
    WHERE account_id = account AND channel_id = channel AND topic_id = topic
        AND (position >= place OR seen @> place)
$$;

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
            AND state <> 'DELETED' AND NOT EXISTS (
                SELECT FROM covering_mark(account, channel, m.topic_id, m.position) OFFSET 0)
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
    PERFORM lock_marks(account, channel);
    INSERT INTO channel_read_marks AS mark VALUES (account, channel, through)
    ON CONFLICT (account_id, channel_id) DO UPDATE SET position = greatest(mark.position, through);
    DELETE FROM read_marks
    WHERE account_id = account AND channel_id = channel AND position <= through
        AND isempty(seen * unread_positions(through, NULL));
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
    PERFORM lock_marks(account, channel);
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

-- The position of a topic's oldest message, among some positions, that another account wrote.
CREATE FUNCTION first_from_others(account bigint, topic bigint, among int8multirange)
RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT oldest.position FROM unnest(among) WITH ORDINALITY one (stretch, turn), LATERAL (
            SELECT position FROM messages
            WHERE topic_id = topic AND author_id <> account AND state <> 'DELETED'
                AND position >= lower(stretch)
                AND position < coalesce(upper(stretch), 9223372036854775807)
            ORDER BY topic_id, position LIMIT 1) oldest
        ORDER BY turn LIMIT 1);
END $$;

CREATE FUNCTION unread_in_topic(account bigint, channel bigint, topic bigint)
RETURNS int8multirange LANGUAGE sql STABLE AS $$
    SELECT unread_positions(greatest(channel_mark(account, channel), max(position)), range_agg(seen))
    FROM read_marks WHERE account_id = account AND channel_id = channel AND topic_id = topic
$$;

-- Stores the mark of a topic in which `unread` is what is left, but for `just_seen`. Gaps that
-- hold no unread message close. Past 500 gaps the older half become one, which keeps the row
-- small: what was seen between them is unread again.
CREATE FUNCTION store_mark(account bigint, channel bigint, topic bigint, unread int8multirange,
    just_seen int8multirange DEFAULT '{}')
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    most CONSTANT integer := 500;
    gaps int8range[];
BEGIN
    unread := unread - just_seen;
    gaps := ARRAY(
        SELECT gap FROM (SELECT gap FROM unnest(unread) gap ORDER BY gap DESC OFFSET 0) newest
        WHERE upper_inf(gap) OR first_from_others(account, topic, multirange(gap)) IS NOT NULL
        LIMIT most + 1);
    IF cardinality(gaps) > most THEN
        gaps := gaps[:most / 2]
            || int8range(first_from_others(account, topic, unread), lower(gaps[most / 2]));
    END IF;
    unread := int8multirange(VARIADIC gaps) - just_seen;
    INSERT INTO read_marks (account_id, channel_id, topic_id, position, seen)
    VALUES (account, channel, topic, lower(unread) - 1,
        unread_positions(lower(unread) - 1, NULL) - unread)
    ON CONFLICT (account_id, channel_id, topic_id)
    DO UPDATE SET position = excluded.position, seen = excluded.seen;
END $$;

-- Returns whether any of `added` was unread.
CREATE FUNCTION see_in_topic(account bigint, channel bigint, topic bigint, added int8multirange)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    unread CONSTANT int8multirange := unread_in_topic(account, channel, topic);
BEGIN
    IF added && unread THEN
        PERFORM store_mark(account, channel, topic, unread, added);
    END IF;
    RETURN added && unread;
END $$;

-- The positions after a topic's last message before `place`, up to and with that place. So those
-- of neighbours in the topic join into one range.
CREATE FUNCTION reaching_back(topic bigint, place bigint) RETURNS int8range
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN int8range(coalesce((
        SELECT position FROM messages WHERE topic_id = topic AND position < place
        ORDER BY topic_id DESC, position DESC LIMIT 1), 0), place, '(]');
END $$;

-- Moves the channel's mark up to its first unread message, by a bounded step.
CREATE FUNCTION advance_channel_mark(account bigint, channel bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    marked CONSTANT bigint := channel_mark(account, channel);
    furthest CONSTANT bigint := (
        SELECT least(last_position, marked + 500) FROM channels WHERE id = channel);
BEGIN
    PERFORM mark_channel(account, channel, coalesce((
        SELECT position - 1 FROM messages m
        WHERE channel_id = channel AND position > marked AND position <= furthest
            AND author_id <> account AND state <> 'DELETED' AND NOT EXISTS (
                SELECT FROM covering_mark(account, channel, m.topic_id, m.position) OFFSET 0)
        ORDER BY position LIMIT 1), furthest));
END $$;

-- Makes just these messages read. Returns whether any mark changed.
CREATE FUNCTION mark_seen(account bigint, channel bigint, ids bigint[]) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    changed boolean;
BEGIN
    PERFORM lock_marks(account, channel);
    SELECT bool_or(see_in_topic(account, channel, topic_id, added)) INTO changed FROM (
        SELECT topic_id, range_agg(reaching_back(topic_id, position)) AS added
        FROM messages WHERE id = ANY (ids) GROUP BY topic_id) topics;
    IF changed THEN
        PERFORM advance_channel_mark(account, channel);
    END IF;
    RETURN changed;
END $$;

-- Makes all from a position on unread, in the topic of the message there or in all.
CREATE FUNCTION mark_unread(account bigint, channel bigint, start bigint, all_topics boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    marked bigint;
    topic bigint;
BEGIN
    PERFORM lock_marks(account, channel);
    IF NOT all_topics THEN
        SELECT topic_id INTO topic FROM messages WHERE channel_id = channel AND position = start;
    END IF;
    marked := channel_mark(account, channel);
    -- The channel's mark is about to fall, so the other topics need marks of their own.
    INSERT INTO read_marks AS mark (account_id, channel_id, topic_id, position)
    SELECT account, channel, id, marked FROM topics
    WHERE channel_id = channel AND id <> topic AND least(last_position, marked) >= start
    ON CONFLICT (account_id, channel_id, topic_id)
    DO UPDATE SET position = greatest(mark.position, marked);
    UPDATE channel_read_marks SET position = start - 1
    WHERE account_id = account AND channel_id = channel AND position >= start;
    UPDATE read_marks
    SET position = least(position, start - 1), seen = seen - unread_positions(start - 1, NULL)
    WHERE account_id = account AND channel_id = channel AND topic_id = coalesce(topic, topic_id);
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
        SELECT min(first_from_others(
            account, t.id, unread_positions(greatest(marked, own.position), own.seen)))
        FROM topics t LEFT JOIN read_marks own
            ON own.account_id = account AND own.channel_id = channel AND own.topic_id = t.id
        WHERE t.channel_id = channel AND t.last_position > greatest(marked, own.position)
            AND t.name_key = coalesce(topic, t.name_key));
END $$;
