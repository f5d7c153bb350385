-- store/events/__init__.py describes the log. The emit_* functions, event_merges() and
-- event_holds() are generated from crewline/core/event_kinds.py.

-- Moves pending events into the log, and returns how many. Positions are given under one lock that
-- is held until commit, so they only grow, whatever order writers commit in. A writer calls this
-- as its last step with `wait` false, and gets null if another has the lock.
CREATE FUNCTION number_events(wait boolean) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    new_tag CONSTANT bigint := random() * 2 ^ 48;
    numbered integer;
BEGIN
    IF wait THEN
        IF NOT EXISTS (SELECT FROM pending_events) THEN
            RETURN 0;
        END IF;
        PERFORM pg_advisory_xact_lock(hashtext('crewline.events'));
    ELSIF NOT pg_try_advisory_xact_lock(hashtext('crewline.events')) THEN
        RETURN NULL;
    END IF;
    -- Events that merge keep the tag before them, which lets compaction delete them. A restore
    -- or a failover ends all connections, so a connection's first batch always gets a new tag.
    WITH moved AS (DELETE FROM pending_events RETURNING *),
    head AS (SELECT position, tag FROM events ORDER BY position DESC LIMIT 1)
    INSERT INTO events (position, tag, scope_id, subject_id, actor_id, occurred_at, kind, audience)
    SELECT coalesce((SELECT position FROM head), 0) + row_number() OVER (ORDER BY arrival),
        CASE WHEN (SELECT bool_and(event_merges(kind)) FROM moved)
                AND current_setting('crewline.has_numbered', true) = 'on'
            THEN (SELECT tag FROM head) ELSE new_tag END,
        scope_id, subject_id, actor_id, occurred_at, kind, audience
    FROM moved;
    GET DIAGNOSTICS numbered = ROW_COUNT;
    IF numbered > 0 AND current_setting('crewline.has_numbered', true) IS DISTINCT FROM 'on' THEN
        PERFORM set_config('crewline.has_numbered', 'on', false);
    END IF;
    RETURN numbered;
END $$;

-- Whether a cursor belongs to this history. Its own row may have been compacted away; then the
-- row before it has the same tag.
CREATE FUNCTION log_holds(cursor_position bigint, cursor_tag bigint) RETURNS boolean
LANGUAGE sql STABLE
RETURN coalesce(
    cursor_position <= (SELECT max(position) FROM events) AND cursor_tag = (
        SELECT tag FROM events WHERE position <= cursor_position ORDER BY position DESC LIMIT 1),
    false);

CREATE FUNCTION is_streaming(message bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM messages WHERE id = message AND state = 'STREAMING');
END $$;

-- The view `audiences` for one scope. The commonest audiences get plans without the other rules.
CREATE FUNCTION hearers(wanted text, scope bigint) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF wanted = 'participants' THEN
        RETURN ARRAY(
            SELECT account_id FROM audiences WHERE audience = 'participants' AND scope_id = scope);
    ELSIF wanted = 'self' THEN
        RETURN ARRAY(SELECT account_id FROM audiences WHERE audience = 'self' AND scope_id = scope);
    END IF;
    RETURN ARRAY(
        SELECT DISTINCT account_id FROM audiences WHERE audience = wanted AND scope_id = scope);
END $$;

-- Costs in proportion to `watchers`, however many others see the agent.
CREATE FUNCTION watchers_of(agent bigint, watchers bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT watcher FROM unnest(watchers) watcher
        WHERE EXISTS (
            SELECT FROM visible_accounts WHERE viewer_id = watcher AND account_id = agent OFFSET 0));
END $$;

-- Those whom an InboxesFilled event is for. Whoever has handled her item has had a later event.
CREATE VIEW filled_inboxes AS
SELECT message_id, account_id FROM inbox_items
WHERE state <> 'HELD' AND reason IN ('MENTION', 'REPLY', 'DIRECT', 'SUBSCRIBED');

-- Takes events out of the log, and keeps their cursors good.
CREATE FUNCTION discard_events(positions bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM events e
    WHERE position = ANY (positions) AND position < (SELECT max(position) FROM events)
        AND tag = (SELECT tag FROM events WHERE position < e.position ORDER BY position DESC LIMIT 1);
    -- The head and the first row with each tag stay for log_holds(), out of everybody's way.
    UPDATE events SET kind = 'Replaced', audience = 'nobody', scope_id = 0, subject_id = 0,
        actor_id = NULL
    WHERE position = ANY (positions);
END $$;

-- Removes replaced events from the next stretch of the log that is over a minute old. Returns
-- whether more may be due.
CREATE FUNCTION compact_events(size integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    done bigint;
    through bigint;
    replaced bigint[];
BEGIN
    SELECT position INTO done FROM log_compaction FOR UPDATE SKIP LOCKED;
    SELECT coalesce(
        min(position) FILTER (WHERE occurred_at > clock() - interval '1 minute') - 1, max(position))
    INTO through
    FROM (SELECT * FROM events WHERE position > done ORDER BY position LIMIT size) next;
    IF NOT coalesce(through > done, false) THEN
        RETURN false;
    END IF;

    WITH found AS (
        SELECT kind, subject_id, position FROM events
        WHERE position > done AND position <= through AND event_merges(kind)
    ), latest AS (
        SELECT kind, subject_id, max(position) AS position FROM found GROUP BY kind, subject_id
    ), noted AS (
        INSERT INTO latest_events (kind, subject_id, position) TABLE latest
        ON CONFLICT (kind, subject_id) DO UPDATE SET position = excluded.position)
    SELECT ARRAY(
        SELECT position FROM found EXCEPT SELECT position FROM latest
        UNION ALL
        SELECT earlier.position FROM latest JOIN latest_events earlier USING (kind, subject_id))
    INTO replaced;
    -- The last piece of a stream that has ended goes too.
    WITH ended AS (
        DELETE FROM latest_events WHERE kind = 'MessageStreamed' AND NOT is_streaming(subject_id)
        RETURNING position)
    SELECT replaced || ARRAY(TABLE ended) INTO replaced;
    PERFORM discard_events(replaced);
    UPDATE log_compaction SET position = through;
    RETURN true;
END $$;
