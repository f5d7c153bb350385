-- The shapes that the store reads. Columns are named as the fields of their row classes.

CREATE VIEW profiles AS
SELECT id, handle, display_name, kind, nullif(owner_id, id) AS owner_id, retired_at FROM accounts;

CREATE FUNCTION profile(account bigint) RETURNS profiles LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN (SELECT p FROM profiles p WHERE id = account);
END $$;

CREATE VIEW group_rows AS
SELECT id, organization_id, name, ref, visibility, owner_id, parent_id FROM channel_groups;

CREATE VIEW channel_rows AS
SELECT id, organization_id, name, display_name, kind, access, membership, group_id, anchor_id,
    created_by_id, created_at, archived, deserted
FROM channels;

CREATE VIEW topic_rows AS SELECT id, channel_id, name, archived FROM topics;

-- An ask is expired from the moment that its time is up, before the worker records it.
CREATE FUNCTION ask_state(state text, expires_at timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN state = 'PENDING' AND expires_at <= clock() THEN 'EXPIRED' ELSE state END;

CREATE VIEW ask_rows AS
SELECT id, message_id, channel_id, profile(author_id) AS author,
    ARRAY(SELECT profile(named) FROM unnest(to_ids) named) AS "to",
    ask_state(state, expires_at) AS state, questions, ref, created_at, expires_at,
    profile(answered_by_id) AS answered_by, answered_at, cancel_reason,
    profile(cancelled_by_id) AS cancelled_by, mirror_state, mirror_url
FROM asks;

CREATE FUNCTION asks_in(message bigint) RETURNS ask_rows[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT ask FROM ask_rows ask WHERE message_id = message ORDER BY id);
END $$;

CREATE VIEW message_rows AS
SELECT m.id, m.channel_id, m.position, topic, author, m.reply_to_id, m.state, m.text, m.layout,
    CASE WHEN m.layout IS NOT NULL THEN asks_in(m.id) END AS asks, m.created_at, m.edited_at,
    m.pinned, m.reaction_count, m.topic_id, m.author_id
FROM messages m
JOIN topic_rows topic ON topic.id = m.topic_id
JOIN profiles author ON author.id = m.author_id;

CREATE VIEW board_rows AS
SELECT agent, b.tasks, b.focus_task_key, b.halt, b.written_turn, b.written_at, b.agent_id
FROM boards b
JOIN profiles agent ON agent.id = b.agent_id;

-- What a topic's read mark, and the positions seen past it, leave over.
CREATE FUNCTION unread_positions(marked bigint, seen int8multirange) RETURNS int8multirange
LANGUAGE sql IMMUTABLE RETURN int8multirange(int8range(marked + 1, NULL)) - coalesce(seen, '{}');

-- OFFSET 0 keeps the planner from merging the scan, so that a count can stop early.
CREATE VIEW unread_messages AS
SELECT p.account_id, t.channel_id, t.id AS topic_id
FROM participants p
JOIN topics t USING (channel_id)
LEFT JOIN channel_read_marks whole USING (account_id, channel_id)
CROSS JOIN LATERAL (
    SELECT greatest(0, whole.position, own.position) AS position, own.seen
    FROM (SELECT) always LEFT JOIN read_marks own
        ON own.account_id = p.account_id AND own.channel_id = t.channel_id AND own.topic_id = t.id
    OFFSET 0
) mark
CROSS JOIN LATERAL (SELECT unnest(unread_positions(mark.position, mark.seen)) AS positions) gap
CROSS JOIN LATERAL (
    SELECT FROM messages m
    WHERE m.topic_id = t.id AND m.position >= lower(gap.positions)
        AND m.position <= least(upper(gap.positions) - 1,
            CASE t.last_author_id WHEN p.account_id THEN t.monologue_from ELSE t.last_position END)
        AND m.author_id <> p.account_id AND m.state <> 'DELETED'
    ORDER BY m.position DESC
    OFFSET 0
) unread
WHERE t.last_position > coalesce(whole.position, 0) AND t.last_position > mark.position;

-- Only a named type brings its columns' names along inside an array.
CREATE TYPE recipient_row AS (account profiles, reason text, status text);
CREATE TYPE missed_mention_row AS (handle text, reason text);
CREATE TYPE delivery_failure_row AS (
    kind text, ref text, item_id bigint, error text, attempts integer, failed_at timestamptz,
    next_attempt_at timestamptz);
