-- Posts and streamed pieces are written in batches that share one statement and one commit
-- (store/batches.py). A batch has at most one write of each author. Each function returns a row
-- for each write: its message, or, if it may not `wait` and another transaction has the channel,
-- that channel's id. A refusal undoes the whole batch, whose writes are then tried one by one.

CREATE TYPE write_outcome AS (author_id bigint, busy_channel_id bigint, message message_rows);

-- Python has already checked all that needs no data.
CREATE TYPE new_post AS (
    author_id bigint,
    credential_id bigint,
    by_agent boolean,
    channel_id bigint,
    topic_name text,
    topic_key text,
    reply_to_id bigint,
    streaming boolean,
    text text,
    layout jsonb,
    files text[],
    attachment_ids bigint[],
    asks jsonb,
    words text,
    mentions text[],
    idempotency_key text,
    request_hash bytea
);

-- The key of the topic that a reply goes into.
CREATE FUNCTION reply_topic(author bigint, channel bigint, reply_to bigint) RETURNS text
LANGUAGE plpgsql STRICT AS $$
DECLARE
    answered record;
BEGIN
    SELECT m.channel_id, t.name_key INTO answered
    FROM messages m JOIN topics t ON t.id = m.topic_id
    WHERE m.id = reply_to AND takes_part(author, m.channel_id);
    IF NOT FOUND THEN
        PERFORM refuse_as_missing('The message in replyTo');
    ELSIF answered.channel_id <> channel THEN
        PERFORM refuse('INVALID_ARGUMENT', 'replyTo must be a message of the same channel.');
    END IF;
    RETURN answered.name_key;
END $$;

-- The message of a post's first try.
CREATE FUNCTION repeated_message(post new_post) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    first_try idempotency_keys;
BEGIN
    SELECT * INTO first_try FROM idempotency_keys
    WHERE author_id = post.author_id AND key = post.idempotency_key;
    IF first_try.request_hash <> post.request_hash THEN
        PERFORM refuse('ALREADY_EXISTS',
            'This idempotencyKey was used for other content. Use a new key.');
    ELSIF NOT EXISTS (SELECT FROM messages WHERE id = first_try.message_id) THEN
        PERFORM refuse('ALREADY_EXISTS', 'The message with this idempotencyKey was posted, and '
            'retention has since removed it. Use a new key to post it again.');
    END IF;
    RETURN first_try.message_id;
END $$;

-- Notes a reply among those to an ask, if it is one, and returns whom it answers.
CREATE FUNCTION publish_reply(reply bigint, reply_to bigint) RETURNS bigint
LANGUAGE plpgsql STRICT AS $$
BEGIN
    PERFORM record_ask_reply(reply, reply_to);
    RETURN (SELECT author_id FROM messages WHERE id = reply_to);
END $$;

CREATE TYPE stored_post AS (
    message_id bigint,
    author_id bigint,
    topic_id bigint,
    in_archived_channel boolean,
    in_archived_topic boolean
);

-- Stores the messages of the posts into `locked` channels, but for repeats.
CREATE FUNCTION store_messages(posts new_post[], locked bigint[]) RETURNS stored_post[]
LANGUAGE plpgsql AS $$
DECLARE
    stored stored_post[];
BEGIN
    WITH given AS MATERIALIZED (
        SELECT nextval('ids') AS id, * FROM unnest(posts) WHERE channel_id = ANY (locked)
    ), first_tries AS (
        INSERT INTO idempotency_keys (author_id, key, request_hash, message_id)
        SELECT author_id, idempotency_key, request_hash, id FROM given
        WHERE idempotency_key IS NOT NULL
        ON CONFLICT DO NOTHING RETURNING message_id
    ), fresh AS MATERIALIZED (
        SELECT given.*, c.archived,
            coalesce(reply_topic(author_id, channel_id, reply_to_id), topic_key) AS in_topic,
            c.last_position + row_number() OVER (PARTITION BY channel_id ORDER BY given.id) AS position
        FROM given JOIN channels c ON c.id = channel_id
        WHERE idempotency_key IS NULL OR given.id = ANY (ARRAY(TABLE first_tries))
    ), in_channels AS (
        UPDATE channels c SET last_position = added.last_position, last_message_at = clock(),
            user_has_written = c.user_has_written OR added.by_user
        FROM (
            SELECT channel_id, max(position) AS last_position, bool_or(NOT by_agent) AS by_user
            FROM fresh GROUP BY channel_id) added
        WHERE c.id = added.channel_id
    ), in_topics AS (
        INSERT INTO topics AS t (channel_id, name, name_key, message_count, last_position,
            last_author_id, monologue_from)
        SELECT channel_id, (array_agg(topic_name ORDER BY position))[1], in_topic, count(*),
            max(position), (array_agg(author_id ORDER BY position))[count(*)], max(position)
        FROM fresh GROUP BY channel_id, in_topic
        ON CONFLICT (channel_id, name_key) DO UPDATE SET
            message_count = t.message_count + excluded.message_count,
            last_position = excluded.last_position,
            last_author_id = excluded.last_author_id,
            monologue_from = CASE
                WHEN excluded.message_count = 1 AND t.last_author_id = excluded.last_author_id
                THEN t.monologue_from ELSE excluded.monologue_from END
        RETURNING id, channel_id, name_key, archived
    ), placed AS MATERIALIZED (
        SELECT fresh.*, t.id AS topic_id, t.archived AS topic_archived
        FROM fresh JOIN in_topics t ON (t.channel_id, t.name_key) = (fresh.channel_id, in_topic)
    ), inserted AS (
        INSERT INTO messages (id, channel_id, position, topic_id, author_id, reply_to_id, created_at,
            streamed_at, state, text, layout, words)
        SELECT id, channel_id, position, topic_id, author_id, reply_to_id, clock(),
            CASE WHEN streaming THEN clock() END,
            CASE WHEN streaming THEN 'STREAMING' ELSE 'PUBLISHED' END,
            text, layout, words::tsvector
        FROM placed)
    SELECT ARRAY(
        SELECT (id, author_id, topic_id, archived, topic_archived)::stored_post
        FROM placed ORDER BY id)
    INTO stored;
    RETURN stored;
END $$;

CREATE FUNCTION bring_back_topic(channel bigint, topic bigint, actor bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE topics SET archived = false WHERE id = topic AND archived;
    IF FOUND THEN
        PERFORM emit_topic_changed(channel, topic, actor);
    END IF;
END $$;

CREATE FUNCTION post_messages(posts new_post[], wait boolean, guard_limit integer)
RETURNS SETOF write_outcome LANGUAGE plpgsql AS $$
DECLARE
    post new_post;
    stored stored_post;
    authors bigint[];
    credential_ids bigint[];
    channel_ids bigint[];
    locked bigint[];
    all_stored stored_post[];
    next_stored integer := 1;  -- `all_stored` is in the order of `posts`
    paying bigint[] := '{}';
    published publication[] := '{}';
    any_mentions boolean := false;
    asked bigint[];
    message_ids bigint[];
BEGIN
    PERFORM limit_lock_waits(wait);
    SELECT array_agg(author_id), array_agg(credential_id), array_agg(channel_id)
    INTO authors, credential_ids, channel_ids FROM unnest(posts);
    locked := lock_channels(authors, channel_ids, wait, 'The channel');
    all_stored := store_messages(posts, locked);
    PERFORM emit_message_posted(array_agg(channel_ids[array_position(authors, author_id)]),
        array_agg(message_id), array_agg(author_id))
    FROM unnest(all_stored);

    -- For a plain post this loop runs no statement.
    FOREACH post IN ARRAY posts LOOP
        stored := all_stored[next_stored];
        IF stored.author_id IS DISTINCT FROM post.author_id THEN
            message_ids := message_ids || CASE
                WHEN post.channel_id = ANY (locked) THEN repeated_message(post) END;
            CONTINUE;
        END IF;
        message_ids := message_ids || stored.message_id;
        next_stored := next_stored + 1;
        IF stored.in_archived_channel OR 'everyone' = ANY (post.mentions) THEN
            PERFORM refuse_if_archived(stored.in_archived_channel, post.channel_id),
                refuse_mass_mention(post.channel_id, post.mentions);
        END IF;
        IF stored.in_archived_topic THEN
            PERFORM bring_back_topic(post.channel_id, stored.topic_id, post.author_id);
        END IF;
        IF post.files <> '{}' THEN
            INSERT INTO files (message_id, ordinal, content)
            SELECT stored.message_id, ordinal, content
            FROM unnest(post.files) WITH ORDINALITY file (content, ordinal);
        END IF;
        IF post.attachment_ids IS NOT NULL THEN
            PERFORM post_attachments(stored.message_id, post.author_id, post.attachment_ids);
        END IF;
        IF post.by_agent THEN
            paying := paying || post.author_id;
        ELSE
            PERFORM release_held(post.channel_id, post.author_id);
        END IF;
        asked := CASE WHEN post.asks IS NULL THEN '{}' ELSE
            open_asks(stored.message_id, post.channel_id, post.author_id, post.asks, guard_limit) END;
        IF NOT post.streaming THEN
            IF post.reply_to_id IS NOT NULL THEN
                asked := tell_of_amendment(stored.message_id, post.author_id, post.reply_to_id,
                    post.mentions, asked, guard_limit);
            END IF;
            any_mentions := any_mentions OR post.mentions <> '{}';
            published := published || (stored.message_id, post.channel_id, post.author_id,
                publish_reply(stored.message_id, post.reply_to_id),
                post.mentions, asked)::publication;
        END IF;
    END LOOP;

    PERFORM tell_participants(published, any_mentions, guard_limit), charge(paying);
    RETURN QUERY SELECT * FROM write_outcomes(authors, channel_ids, message_ids);
    PERFORM finish_writes(authors, credential_ids);
END $$;

CREATE TYPE new_piece AS (
    author_id bigint,
    credential_id bigint,
    message_id bigint,
    append text,
    at integer,  -- the length that the author expects before `append`
    replace text
);

-- A repeated append, which `at` gives away, leaves the text as it is.
CREATE FUNCTION text_after(before text, append text, at integer, replace text, longest integer)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    after text;
BEGIN
    IF append IS NULL THEN
        after := coalesce(replace, before);
    ELSIF at IS NULL OR at = length(before) THEN
        after := before || append;
    ELSIF at < length(before) AND substr(before, at + 1, length(append)) = append THEN
        after := before;
    ELSE
        PERFORM refuse('FAILED_PRECONDITION',
            format('at is %s, but the text has %s characters.', at, length(before)));
    END IF;
    IF length(after) > longest THEN
        PERFORM refuse('INVALID_ARGUMENT', format('The text has %s characters; the limit is %s.',
            to_char(length(after), 'FM9,999,999,999'), to_char(longest, 'FM9,999,999,999')));
    END IF;
    RETURN after;
END $$;

CREATE FUNCTION refuse_unless_own_stream(writer bigint, author bigint, state text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF writer <> author THEN
        PERFORM refuse('PERMISSION_DENIED', 'Only its author may change a streaming message.');
    ELSIF state <> 'STREAMING' THEN
        PERFORM refuse('FAILED_PRECONDITION',
            format('The message is %s and cannot change. Post another.', state));
    END IF;
END $$;

-- The authors are agents.
CREATE FUNCTION grow_messages(pieces new_piece[], wait boolean, longest integer)
RETURNS SETOF write_outcome LANGUAGE plpgsql AS $$
DECLARE
    piece record;
    authors bigint[];
    credential_ids bigint[];
    channel_ids bigint[];
    message_ids bigint[];
    locked bigint[];
    after text;
    grown bigint[] := '{}';
    grown_in bigint[] := '{}';
    grown_by bigint[] := '{}';
BEGIN
    PERFORM limit_lock_waits(wait);
    SELECT array_agg(author_id), array_agg(credential_id),
        array_agg((SELECT channel_id FROM messages WHERE id = message_id))
    INTO authors, credential_ids, channel_ids FROM unnest(pieces);
    locked := lock_channels(authors, channel_ids, wait, 'The message');
    message_ids := array_fill(NULL::bigint, ARRAY[cardinality(pieces)]);
    FOR piece IN
        SELECT given.*, m.author_id AS streamer_id, m.channel_id, m.state, c.archived,
            m.text || '' AS text  -- decompressed once, not at each use
        FROM unnest(pieces) WITH ORDINALITY given
        JOIN messages m ON m.id = given.message_id JOIN channels c ON c.id = m.channel_id
        WHERE array_position(locked, m.channel_id) IS NOT NULL
    LOOP
        IF piece.author_id <> piece.streamer_id OR piece.state <> 'STREAMING' THEN
            PERFORM refuse_unless_own_stream(piece.author_id, piece.streamer_id, piece.state);
        END IF;
        message_ids[piece.ordinality] := piece.message_id;
        after := text_after(piece.text, piece.append, piece.at, piece.replace, longest);
        CONTINUE WHEN piece.append <> '' AND after = piece.text;
        IF piece.archived THEN
            PERFORM refuse_if_archived(true);
        END IF;
        UPDATE messages SET text = after, streamed_at = clock() WHERE id = piece.message_id;
        grown := grown || piece.message_id;
        grown_in := grown_in || piece.channel_id;
        grown_by := grown_by || piece.author_id;
    END LOOP;
    PERFORM emit_message_streamed(grown_in, grown, grown_by), charge(grown_by);
    RETURN QUERY SELECT * FROM write_outcomes(authors, channel_ids, message_ids);
    PERFORM finish_writes(authors, credential_ids);
END $$;

-- A batch that may not wait skips busy channels, and soon gives up on any other lock.
CREATE FUNCTION limit_lock_waits(wait boolean) RETURNS text LANGUAGE sql
RETURN CASE WHEN NOT wait THEN set_config('lock_timeout', '100ms', true) END;

-- A null message id stands for a write whose channel was busy.
CREATE FUNCTION write_outcomes(authors bigint[], channel_ids bigint[], message_ids bigint[])
RETURNS SETOF write_outcome LANGUAGE sql STABLE AS $$
    SELECT author, CASE WHEN message IS NULL THEN channel END,
        (SELECT found FROM message_rows found WHERE found.id = message)
    FROM unnest(authors, channel_ids, message_ids) one (author, channel, message)
$$;
