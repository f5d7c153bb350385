-- store/messages/retention.py describes retention.

-- Whether a participant may remove other people's messages.
CREATE FUNCTION moderates(account bigint, channel bigint) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM channels c JOIN organization_members m USING (organization_id)
    WHERE c.id = channel AND m.account_id = account
        AND (c.created_by_id = account OR m.role = 'ADMIN'));

-- The shorter of a channel's period and the server's, or null if neither has one.
CREATE FUNCTION days_kept(channel channels, server_days integer) RETURNS integer
LANGUAGE sql IMMUTABLE RETURN least(channel.retention_days, nullif(server_days, 0));

CREATE FUNCTION retention_cutoff(channel channels, server_days integer) RETURNS timestamptz
LANGUAGE sql STABLE RETURN clock() - make_interval(days => days_kept(channel, server_days));

-- An ask stays while it is pending, and then until its ending has had time to reach its author,
-- and the forge if it is mirrored.
CREATE FUNCTION holds_live_ask(message bigint, cutoff timestamptz) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM asks ask
        WHERE message_id = message AND (state = 'PENDING' OR answered_at > cutoff
            OR EXISTS (
                SELECT FROM inbox_items
                WHERE message_id = message AND account_id = ask.author_id AND reason = 'ANSWER'
                    AND created_at > cutoff)
            OR EXISTS (
                SELECT FROM ask_mirrors mirror
                JOIN outbox job ON job.destination_id = link_id AND job.subject_id = ask_id
                WHERE ask_id = ask.id AND due_at IS NOT NULL)));
END $$;

-- The oldest messages that are due: about `size` rows' worth, counting their inbox items.
CREATE FUNCTION expired_messages(channel bigint, cutoff timestamptz, size integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    message record;
    expired bigint[] := '{}';
    spared bigint[] := '{}';
BEGIN
    FOR message IN
        SELECT id, created_at, state FROM messages WHERE channel_id = channel ORDER BY position
    LOOP
        EXIT WHEN message.created_at > cutoff OR size <= 0;
        IF holds_live_ask(message.id, cutoff) THEN
            spared := spared || message.id;
            CONTINUE;
        END IF;
        -- A reply may correct the ask, which must not be answered without it.
        CONTINUE WHEN message.state = 'STREAMING' OR EXISTS (
            SELECT FROM ask_replies WHERE message_id = ANY (spared) AND reply_id = message.id);
        expired := expired || message.id;
        size := size - 1 - (SELECT count(*) FROM inbox_items WHERE message_id = message.id);
    END LOOP;
    RETURN expired;
END $$;

-- Deletes messages from every table that depends on one. `idempotency_keys` is not among them.
CREATE FUNCTION remove_messages(channel bigint, ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    owners bigint[];
BEGIN
    PERFORM FROM channels WHERE id = channel FOR NO KEY UPDATE;
    -- Before `folded_receipts`: this waits for a step of pruning that is moving these items there.
    WITH items AS (DELETE FROM inbox_items WHERE message_id = ANY (ids) RETURNING account_id, state)
    SELECT ARRAY(SELECT account_id FROM items WHERE state = 'UNREAD') INTO owners;
    DELETE FROM folded_receipts WHERE message_id = ANY (ids);
    DELETE FROM files WHERE message_id = ANY (ids);
    PERFORM discard_attachments_of(ids);
    DELETE FROM missed_mentions WHERE message_id = ANY (ids);
    DELETE FROM ask_replies WHERE message_id = ANY (ids);
    DELETE FROM ask_replies r USING messages reply
    WHERE reply.id = ANY (ids) AND (r.message_id, r.reply_id) = (reply.reply_to_id, reply.id);
    WITH gone AS (DELETE FROM asks WHERE message_id = ANY (ids) RETURNING id),
    mirrors AS (DELETE FROM ask_mirrors WHERE ask_id = ANY (ARRAY(TABLE gone)) RETURNING *)
    DELETE FROM outbox USING mirrors
    WHERE destination_id = link_id AND subject_id = ask_id AND kind <> 'REF';
    WITH gone AS (DELETE FROM messages WHERE id = ANY (ids) RETURNING topic_id),
    in_topics AS (
        UPDATE topics SET message_count = message_count - removed
        FROM (SELECT topic_id, count(*) AS removed FROM gone GROUP BY topic_id) counted
        WHERE id = topic_id)
    UPDATE channels SET removed_count = removed_count + (SELECT count(*) FROM gone)
    WHERE id = channel;
    PERFORM announce_inboxes(owners, NULL);
END $$;

-- The oldest events about removed messages and work items. Readers skip those that are not yet old.
CREATE FUNCTION expired_events(channel bigint, cutoff timestamptz, size integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    event events;
    expired bigint[] := '{}';
BEGIN
    -- The array keeps scope_id in the sort order, which only the index by scope can then supply.
    FOR event IN
        SELECT * FROM events WHERE scope_id = ANY (ARRAY[channel]) AND audience = 'participants'
        ORDER BY scope_id, position
    LOOP
        EXIT WHEN event.occurred_at > cutoff OR cardinality(expired) = size;
        IF event.kind IN ('MessagePosted', 'MessageUpdated', 'InboxesFilled')
            AND NOT EXISTS (SELECT FROM messages WHERE id = event.subject_id)
            OR event.kind = 'WorkItemChanged'
            AND NOT EXISTS (SELECT FROM work_items WHERE id = event.subject_id)
        THEN
            expired := expired || event.position;
        END IF;
    END LOOP;
    RETURN expired;
END $$;

-- One step for one channel. Returns whether more may be due.
CREATE FUNCTION apply_retention(channel bigint, server_days integer, size integer) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    cutoff CONSTANT timestamptz := (
        SELECT retention_cutoff(c, server_days) FROM channels c WHERE id = channel);
    expired bigint[];
BEGIN
    IF cutoff IS NULL THEN
        RETURN false;
    END IF;
    -- Events go in steps of their own, which need no lock on the channel.
    expired := expired_events(channel, cutoff, size);
    IF expired <> '{}' THEN
        PERFORM discard_events(expired);
        RETURN true;
    END IF;
    IF expired_work_items(channel, cutoff, 1) <> '{}' THEN
        PERFORM FROM channels WHERE id = channel FOR NO KEY UPDATE;
        DELETE FROM work_items WHERE id = ANY (expired_work_items(channel, cutoff, size));
        RETURN true;
    END IF;
    expired := expired_messages(channel, cutoff, size);
    IF expired <> '{}' THEN
        PERFORM remove_messages(channel, expired);
    END IF;
    RETURN expired <> '{}';
END $$;
