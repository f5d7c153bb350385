-- Gives committed events their positions, and returns the head of the log.
-- Writers never wait for this lock, and whatever order they commit in, positions only grow.
CREATE FUNCTION number_events(OUT head bigint, OUT head_tag bigint, OUT numbered bigint)
LANGUAGE plpgsql AS $$
BEGIN
    numbered := 0;
    IF EXISTS (SELECT FROM pending_events) THEN
        PERFORM pg_advisory_xact_lock(hashtext('crewline.events'));
        SELECT coalesce(max(position), 0) INTO head FROM events;
        WITH moved AS (DELETE FROM pending_events RETURNING *)
        INSERT INTO events
        SELECT head + row_number() OVER (ORDER BY arrival), (random() * 2 ^ 48)::bigint,
            scope_id, subject_id, actor_id, occurred_at, kind, audience
        FROM moved;
        GET DIAGNOSTICS numbered = ROW_COUNT;
    END IF;
    SELECT position, tag INTO head, head_tag FROM events ORDER BY position DESC LIMIT 1;
END $$;

CREATE FUNCTION is_streaming(message bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM messages WHERE id = message AND state = 'STREAMING');
END $$;

-- News of a channel that is sent to one account is dropped once it is no longer true.
-- So are the pieces of a stream that has ended: each would repeat the text of its last event.
CREATE FUNCTION still_holds(kind text, audience text, scope bigint, subject bigint)
RETURNS boolean LANGUAGE sql STABLE
RETURN CASE
    WHEN kind = 'MessageStreamed' THEN is_streaming(subject)
    WHEN kind = 'ChannelLeft' THEN NOT takes_part(scope, subject)
    WHEN kind = 'ChannelChanged' AND audience = 'self' THEN sees_channel(scope, subject)
    ELSE true
END;
