-- The newest matching messages below `before`. Unlike other statements it is planned at each
-- call, knowing the words and the channels: a common word is best found by reading back from the
-- newest message, a rare one through the word index, and a few small channels by reading them.
CREATE FUNCTION newest_matches(caller bigint, query tsquery, only_channel bigint,
    only_author text, before bigint, most integer)
RETURNS TABLE (id bigint, words tsvector) LANGUAGE plpgsql STABLE ROWS 25 AS $$
DECLARE
    readable bigint[] := ARRAY(
        SELECT channel_id FROM participants
        WHERE account_id = caller AND channel_id = coalesce(only_channel, channel_id));
    authors bigint[] := ARRAY(SELECT a.id FROM accounts a WHERE a.handle_key = only_author);
BEGIN
    RETURN QUERY EXECUTE '
        SELECT id, words FROM messages
        WHERE words @@ $1 AND channel_id = ANY ($2) AND ($3 IS NULL OR author_id = ANY ($4))
            AND ($5 IS NULL OR id < $5)
        ORDER BY id DESC LIMIT $6'
    USING query, readable, only_author, authors, before, most;
END $$;
