-- Functions that name a channel need its lock.

CREATE FUNCTION announce_inboxes(owners bigint[], actor bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM emit('InboxChanged', 'self', owner, owner, actor)
    FROM (SELECT DISTINCT unnest(owners) AS owner) changed;
END $$;

-- Puts one item into each recipient's inbox. Every item is made here.
CREATE FUNCTION put_items(recipients bigint[], reasons text[], sender bigint, channel bigint,
    message bigint, ask bigint, held bigint[] DEFAULT '{}')
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO inbox_items
        (account_id, reason, from_id, channel_id, message_id, ask_id, created_at, state)
    SELECT recipient, reason, sender, channel, message, ask, clock(),
        CASE WHEN recipient = ANY (held) THEN 'HELD' ELSE 'UNREAD' END
    FROM unnest(recipients, reasons) item (recipient, reason);
    PERFORM announce_inboxes(ARRAY(SELECT unnest(recipients) EXCEPT SELECT unnest(held)), sender);
END $$;

-- Like put_items, but through the loop guard.
CREATE FUNCTION put_guarded_items(recipients bigint[], reasons text[], sender bigint,
    channel bigint, message bigint, ask bigint, guard_limit integer)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    held bigint[] := '{}';
    owners bigint[];
BEGIN
    IF (SELECT kind = 'AGENT' FROM accounts WHERE id = sender) THEN
        WITH counted AS (
            INSERT INTO loop_counts AS so_far (channel_id, from_id, to_id, recent)
            SELECT channel, sender, id, ARRAY[clock()]
            FROM accounts WHERE id = ANY (recipients) AND kind = 'AGENT'
            ON CONFLICT (channel_id, from_id, to_id) DO UPDATE SET
                holding = so_far.holding
                    OR coalesce(so_far.recent[guard_limit] > clock() - interval '1 hour', false),
                recent = (clock() || so_far.recent)[:guard_limit]
            RETURNING to_id, holding)
        SELECT ARRAY(SELECT to_id FROM counted WHERE holding) INTO held;
    END IF;
    PERFORM put_items(recipients, reasons, sender, channel, message, ask, held);
    IF held <> '{}' THEN
        owners := ARRAY(
            SELECT owner_id FROM accounts WHERE id = ANY (held || sender)
            EXCEPT
            SELECT account_id FROM inbox_items
            WHERE channel_id = channel AND reason = 'LOOP_GUARD' AND state <> 'WITHDRAWN');
        PERFORM put_items(owners, array_fill('LOOP_GUARD'::text, ARRAY[cardinality(owners)]),
            sender, channel, message, NULL);
    END IF;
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
            AND state IN ('UNREAD', 'HELD') AND reason NOT IN ('ANSWER', 'LOOP_GUARD')
        RETURNING account_id)
    SELECT ARRAY(TABLE withdrawn) INTO owners;
    PERFORM announce_inboxes(owners, actor);
END $$;

-- The participants that these mentions name. A handle that names none is recorded as missed.
CREATE FUNCTION resolve_mentions(message bigint, channel bigint, mentions text[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    handles text[] := array_remove(mentions, 'everyone');
    mentioned bigint[];
    matched text[];
BEGIN
    SELECT coalesce(array_agg(id), '{}'), array_agg(handle_key) INTO mentioned, matched
    FROM accounts
    WHERE handle_key = ANY (handles) AND retired_at IS NULL AND takes_part(id, channel);
    IF cardinality(mentioned) < cardinality(handles) THEN
        INSERT INTO missed_mentions
        SELECT message, unnest(handles) EXCEPT SELECT message, unnest(matched)
        ON CONFLICT DO NOTHING;
    END IF;
    IF handles <> mentions THEN
        RETURN ARRAY(SELECT account_id FROM participants WHERE channel_id = channel);
    END IF;
    RETURN mentioned;
END $$;

-- Tells each participant of a published message, under the first reason that fits.
-- `asked` already have an item for one of its asks.
CREATE FUNCTION tell_participants(message bigint, channel bigint, author bigint,
    replied_to bigint, mentions text[], asked bigint[], guard_limit integer)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    mentioned bigint[] := '{}';
    recipients bigint[];
    reasons text[];
BEGIN
    IF mentions <> '{}' THEN
        mentioned := resolve_mentions(message, channel, mentions);
    END IF;
    SELECT array_agg(account_id), array_agg(CASE
            WHEN account_id = ANY (mentioned) THEN 'MENTION'
            WHEN account_id = replied_to THEN 'REPLY'
            WHEN addressed THEN 'DIRECT'
            ELSE 'SUBSCRIBED'
        END)
    INTO recipients, reasons
    FROM (
        SELECT account_id, addressed FROM participants
        WHERE channel_id = channel AND (addressed OR subscribed)
        UNION ALL
        SELECT account_id, addressed FROM participants
        WHERE channel_id = channel AND account_id = ANY (mentioned || replied_to)
            AND NOT (addressed OR subscribed) AND (mentioned <> '{}' OR replied_to IS NOT NULL)
    ) told
    WHERE account_id <> author AND account_id <> ALL (asked);
    IF recipients IS NOT NULL THEN
        PERFORM put_guarded_items(recipients, reasons, author, channel, message, NULL, guard_limit);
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
        SELECT unnest(array_remove(resolve_mentions(message, channel, added), author))
        EXCEPT
        SELECT account_id FROM inbox_items WHERE message_id = message AND reason = 'MENTION');
    IF recipients <> '{}' THEN
        UPDATE inbox_items SET state = 'WITHDRAWN'
        WHERE message_id = message AND account_id = ANY (recipients) AND state = 'UNREAD';
        PERFORM put_items(recipients, array_fill('MENTION'::text, ARRAY[cardinality(recipients)]),
            author, channel, message, NULL);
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
