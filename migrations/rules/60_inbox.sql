-- Filling inboxes, and the loop guard. The caller of a function that names a channel or a message
-- must hold that channel's lock, from lock_channels().

CREATE FUNCTION announce_inboxes(owners bigint[], actor bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM emit_inbox_changed(owner, owner, actor)
    FROM (SELECT DISTINCT unnest(owners) AS owner) changed;
END $$;

CREATE TYPE new_item AS (
    account_id bigint,
    reason text,
    from_id bigint,
    channel_id bigint,
    message_id bigint,
    ask_id bigint
);

CREATE FUNCTION items_for(recipients bigint[], reason text, sender bigint, channel bigint,
    message bigint, ask bigint)
RETURNS new_item[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(
    SELECT (recipient, reason, sender, channel, message, ask)::new_item
    FROM unnest(recipients) recipient);

-- Stores items, with at most one for each channel, sender and recipient. With a `guard_limit`,
-- those from one agent to another pass the loop guard. Returns those that it holds.
CREATE FUNCTION store_items(items new_item[], guard_limit integer) RETURNS new_item[]
LANGUAGE plpgsql AS $$
DECLARE
    held new_item[];
BEGIN
    -- Most items are from or for a user, and this look costs less than starting the upsert.
    IF guard_limit IS NOT NULL AND EXISTS (
        SELECT FROM accounts
        WHERE id = ANY (ARRAY(SELECT DISTINCT from_id FROM unnest(items))) AND kind = 'AGENT'
    ) AND EXISTS (
        SELECT FROM unnest(items) WHERE (SELECT kind = 'AGENT' FROM accounts WHERE id = account_id)
    ) THEN
        WITH counted AS (
            INSERT INTO loop_counts AS so_far (channel_id, from_id, to_id, recent)
            SELECT channel_id, from_id, account_id, ARRAY[clock()] FROM unnest(items)
            WHERE (SELECT kind = 'AGENT' FROM accounts WHERE id = account_id)
                AND (SELECT kind = 'AGENT' FROM accounts WHERE id = from_id)
            ON CONFLICT (channel_id, from_id, to_id) DO UPDATE SET
                holding = so_far.holding
                    OR coalesce(so_far.recent[guard_limit] > clock() - interval '1 hour', false),
                recent = (clock() || so_far.recent)[:guard_limit]
            RETURNING channel_id, from_id, to_id, holding)
        SELECT array_agg(item) INTO held FROM unnest(items) item
        WHERE ((channel_id, from_id, account_id) IN (
            SELECT channel_id, from_id, to_id FROM counted WHERE holding)) IS TRUE;
    END IF;
    INSERT INTO inbox_items
        (account_id, reason, from_id, channel_id, message_id, ask_id, created_at, state)
    SELECT account_id, reason, from_id, channel_id, message_id, ask_id, clock(),
        CASE WHEN held IS NOT NULL AND (message_id, account_id) IN (
            SELECT message_id, account_id FROM unnest(held)) THEN 'HELD' ELSE 'UNREAD' END
    FROM unnest(items);
    IF held IS NOT NULL THEN
        PERFORM warn_of_loops(held);
    END IF;
    RETURN coalesce(held, '{}');
END $$;

-- Stores items of one sender, and tells each recipient whose item is not held.
CREATE FUNCTION put_items(items new_item[], guard_limit integer DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    held new_item[] := store_items(items, guard_limit);
BEGIN
    PERFORM announce_inboxes(
        ARRAY(SELECT account_id FROM unnest(items) EXCEPT SELECT account_id FROM unnest(held)),
        (items[1]).from_id);
END $$;

-- The owners on both sides get one LOOP_GUARD item for a channel, until its guard is released.
CREATE FUNCTION warn_of_loops(held new_item[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM put_items(items_for(ARRAY[owner_id], 'LOOP_GUARD', from_id, channel_id, message_id, NULL))
    FROM (
        SELECT DISTINCT ON (item.channel_id, agent.owner_id) item.*, agent.owner_id
        FROM unnest(held) item JOIN accounts agent ON agent.id IN (item.from_id, item.account_id)
        WHERE NOT EXISTS (
            SELECT FROM inbox_items
            WHERE channel_id = item.channel_id AND account_id = agent.owner_id
                AND reason = 'LOOP_GUARD' AND state <> 'WITHDRAWN' OFFSET 0)
    ) unwarned;
END $$;

-- Starts the loop guard's count again, and returns how many items that let through.
CREATE FUNCTION release_held(channel bigint, actor bigint) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    released bigint[];
    warned bigint[];
BEGIN
    DELETE FROM loop_counts WHERE channel_id = channel;
    IF NOT FOUND THEN
        RETURN 0;
    END IF;
    WITH items AS (
        UPDATE inbox_items SET state = 'UNREAD' WHERE channel_id = channel AND state = 'HELD'
        RETURNING account_id
    ), warnings AS (
        UPDATE inbox_items SET state = 'WITHDRAWN'
        WHERE channel_id = channel AND reason = 'LOOP_GUARD' AND state <> 'WITHDRAWN'
        RETURNING account_id)
    SELECT ARRAY(TABLE items), ARRAY(TABLE warnings) INTO released, warned;
    PERFORM announce_inboxes(released || warned, actor);
    RETURN cardinality(released);
END $$;

-- Takes back the items that announced one ask, or with a null `ask`, the whole message.
CREATE FUNCTION withdraw_items(message bigint, ask bigint, actor bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    owners bigint[];
BEGIN
    WITH withdrawn AS (
        UPDATE inbox_items SET state = 'WITHDRAWN'
        WHERE message_id = message AND (ask IS NULL OR ask_id = ask)
            AND state IN ('UNREAD', 'HELD', 'SET_ASIDE') AND reason NOT IN ('ANSWER', 'LOOP_GUARD')
        RETURNING account_id)
    SELECT ARRAY(TABLE withdrawn) INTO owners;
    PERFORM announce_inboxes(owners, actor);
END $$;

-- A message that has just been published. `asked` already have an item for one of its asks.
CREATE TYPE publication AS (
    message_id bigint,
    channel_id bigint,
    author_id bigint,
    replied_to_id bigint,
    mentions text[],
    asked bigint[]
);

-- The MENTION items that messages call for. A handle that names no participant is noted as missed.
CREATE FUNCTION mention_items(published publication[]) RETURNS new_item[] LANGUAGE plpgsql AS $$
DECLARE
    items new_item[];
    missed missed_mentions[];
BEGIN
    WITH named AS (
        SELECT one.*, handle, CASE handle
            WHEN 'everyone' THEN hearers('participants', one.channel_id)
            ELSE ARRAY(
                SELECT a.id FROM accounts a JOIN participants p ON p.account_id = a.id
                WHERE a.handle_key = handle_given.handle AND a.retired_at IS NULL
                    AND p.channel_id = one.channel_id)
            END AS accounts
        FROM unnest(published) one, unnest(one.mentions) handle_given (handle)
    )
    SELECT ARRAY(
        SELECT (account, 'MENTION', author_id, channel_id, message_id, NULL)::new_item
        FROM named, unnest(accounts) account
        WHERE account <> author_id AND account <> ALL (asked)
            AND (handle = 'everyone' OR 'everyone' <> ALL (mentions))),
        ARRAY(SELECT (message_id, handle)::missed_mentions FROM named WHERE accounts = '{}')
    INTO items, missed;
    IF missed <> '{}' THEN
        INSERT INTO missed_mentions SELECT * FROM unnest(missed) ON CONFLICT DO NOTHING;
    END IF;
    RETURN items;
END $$;

-- Gives participants an item for each message, under the first reason that fits. The messages have
-- different authors.
CREATE FUNCTION tell_participants(published publication[], any_mentions boolean, guard_limit integer)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    mentioned new_item[] := CASE WHEN any_mentions THEN mention_items(published) ELSE '{}' END;
    items new_item[];
    held new_item[];
BEGIN
    items := mentioned || ARRAY(
        SELECT (told.account_id,
            CASE
                WHEN told.account_id = one.replied_to_id THEN 'REPLY'
                WHEN told.addressed THEN 'DIRECT'
                ELSE 'SUBSCRIBED'
            END,
            one.author_id, one.channel_id, one.message_id, NULL)::new_item
        FROM unnest(published) one, LATERAL (
            SELECT account_id, addressed FROM participants
            WHERE channel_id = one.channel_id AND (addressed OR subscribed)
            UNION ALL
            SELECT account_id, addressed FROM participants
            WHERE channel_id = one.channel_id AND account_id = one.replied_to_id
                AND NOT (addressed OR subscribed)
            OFFSET 0
        ) told
        WHERE told.account_id <> one.author_id AND told.account_id <> ALL (one.asked)
            AND (one.message_id, told.account_id) NOT IN (
                SELECT message_id, account_id FROM unnest(mentioned)));
    IF items <> '{}' THEN
        held := store_items(items, guard_limit);
        PERFORM emit_inboxes_filled(array_agg(channel_id), array_agg(message_id), array_agg(author_id))
        FROM unnest(published) one
        WHERE (SELECT count(*) FROM unnest(items) WHERE message_id = one.message_id)
            > (SELECT count(*) FROM unnest(held) WHERE message_id = one.message_id);
    END IF;
END $$;

-- After an edit: tells those whom the `added` mentions name, unless this message has mentioned
-- them before. Their item is a new one, since they may have read the old text under another reason.
CREATE FUNCTION tell_newly_mentioned(message bigint, channel bigint, author bigint,
    mentions text[], added text[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    recipients bigint[];
BEGIN
    PERFORM refuse_mass_mention(channel, added);
    DELETE FROM missed_mentions WHERE message_id = message AND handle_key <> ALL (mentions);
    recipients := ARRAY(
        SELECT account_id
        FROM unnest(mention_items(ARRAY[(message, channel, author, NULL, added, '{}')::publication]))
        EXCEPT
        SELECT account_id FROM receipts WHERE message_id = message AND reason = 'MENTION');
    IF recipients <> '{}' THEN
        UPDATE inbox_items SET state = 'WITHDRAWN'
        WHERE message_id = message AND account_id = ANY (recipients) AND state = 'UNREAD';
        PERFORM put_items(items_for(recipients, 'MENTION', author, channel, message, NULL));
    END IF;
END $$;

CREATE FUNCTION too_many_for_everyone(channel bigint) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM participants WHERE channel_id = channel OFFSET 200);

CREATE FUNCTION refuse_mass_mention(channel bigint, mentions text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF 'everyone' = ANY (mentions) AND too_many_for_everyone(channel) THEN
        PERFORM refuse('FAILED_PRECONDITION',
            '@everyone is refused above 200 participants. Mention those whom you need.');
    END IF;
END $$;
