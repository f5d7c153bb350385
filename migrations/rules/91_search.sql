-- The stretches of the index messages_by_time that a search may read: one for each channel and
-- each author there. Authors are found by stepping from one to the next.
CREATE FUNCTION searched_authors(caller bigint, only_channel bigint, only_author text)
RETURNS TABLE (channel_id bigint, author_id bigint) LANGUAGE sql STABLE AS $$
    WITH RECURSIVE readable AS (
        SELECT channel_id FROM participants
        WHERE account_id = caller AND channel_id = coalesce(only_channel, channel_id)
    ), everyone AS (
        SELECT channel_id, 0::bigint AS author_id FROM readable WHERE only_author IS NULL
        UNION ALL
        SELECT everyone.channel_id, next.author_id FROM everyone, LATERAL (
            SELECT author_id FROM messages m
            WHERE m.channel_id = everyone.channel_id AND m.author_id > everyone.author_id
                AND state IN ('PUBLISHED', 'INTERRUPTED')
            ORDER BY m.channel_id, m.author_id LIMIT 1) next)
    SELECT * FROM everyone WHERE author_id > 0
    UNION ALL
    SELECT channel_id, a.id FROM readable, accounts a WHERE a.handle_key = only_author
$$;

-- One such stretch, newest first, from `since` up to a time and, at that very time, an id.
CREATE FUNCTION written_between(channel bigint, author bigint, since timestamptz,
    until timestamptz, until_id bigint, most integer)
RETURNS TABLE (id bigint, created_at timestamptz) LANGUAGE sql STABLE AS $$
    SELECT id, created_at FROM messages
    WHERE channel_id = channel AND author_id = author AND state IN ('PUBLISHED', 'INTERRUPTED')
        AND created_at >= coalesce(since, '-infinity')
        AND (created_at, id) < (coalesce(until, 'infinity'), until_id)
    ORDER BY created_at DESC, id DESC LIMIT most
$$;

-- The newest `most` can be only in the `most` stretches that end latest, so no others are read.
CREATE FUNCTION newest_between(caller bigint, only_channel bigint, only_author text,
    since timestamptz, until timestamptz, until_id bigint, most integer)
RETURNS TABLE (id bigint, created_at timestamptz) LANGUAGE plpgsql STABLE ROWS 25 AS $$
BEGIN
    RETURN QUERY SELECT m.* FROM (
        SELECT stretch.* FROM searched_authors(caller, only_channel, only_author) stretch,
            written_between(channel_id, author_id, since, until, until_id, 1) newest
        ORDER BY newest.created_at DESC, newest.id DESC LIMIT most
    ) latest, written_between(channel_id, author_id, since, until, until_id, most) m
    ORDER BY m.created_at DESC, m.id DESC LIMIT most;
END $$;

-- The newest matching messages below `before`. Unlike other statements it is planned at each
-- call, knowing the words and the channels: a common word is best found by reading back from the
-- newest message, a rare one through the word index, and a few small channels by reading them.
CREATE FUNCTION newest_matches(caller bigint, query tsquery, only_channel bigint,
    only_author text, since timestamptz, until timestamptz, before bigint, most integer)
RETURNS TABLE (id bigint, words tsvector) LANGUAGE plpgsql STABLE ROWS 25 AS $$
DECLARE
    readable bigint[] := ARRAY(
        SELECT channel_id FROM participants
        WHERE account_id = caller AND channel_id = coalesce(only_channel, channel_id));
    authors bigint[] := ARRAY(SELECT a.id FROM accounts a WHERE a.handle_key = only_author);
    after bigint;
BEGIN
    -- Ids follow time but for posts that overlap, so the messages at a date bound the ids to read.
    IF until IS NOT NULL THEN
        SELECT least(before, coalesce(max(m.id), 0) + 1) INTO before
        FROM newest_between(caller, only_channel, only_author, NULL, until, 0, 100) m;
    END IF;
    IF since IS NOT NULL THEN
        SELECT min(m.id) INTO after
        FROM newest_between(caller, only_channel, only_author, NULL, since, 0, 100) m
        HAVING count(*) = 100;
    END IF;
    RETURN QUERY EXECUTE '
        SELECT id, words FROM messages
        WHERE words @@ $1 AND channel_id = ANY ($2) AND ($3 IS NULL OR author_id = ANY ($4))
            AND ($5 IS NULL OR id < $5) AND ($7 IS NULL OR id > $7)
            AND ($8 IS NULL OR created_at >= $8) AND ($9 IS NULL OR created_at < $9)
        ORDER BY id DESC LIMIT $6'
    USING query, readable, only_author, authors, before, most, after, since, until;
END $$;
