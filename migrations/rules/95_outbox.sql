-- Triggers fill the outbox in the transaction of the cause.
-- Lock order: asks, destinations, outbox.

-- A job that is already there starts afresh; but a ref keeps its turn, however often it is named.
CREATE FUNCTION enqueue(destination bigint, job text, subject bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- The lock keeps a destination that is just being deleted from failing the cause.
    INSERT INTO outbox AS queued (destination_id, kind, subject_id, queued_at, due_at)
    SELECT id, job, subject, clock(), clock() FROM destinations WHERE id = destination FOR KEY SHARE
    ON CONFLICT (destination_id, kind, subject_id) DO UPDATE SET
        version = queued.version + 1, queued_at = clock(),
        attempts = CASE job WHEN 'REF' THEN queued.attempts ELSE 0 END,
        due_at = CASE job WHEN 'REF' THEN queued.due_at ELSE clock() END;
END $$;

-- Where an item goes. A mention or a reply that names an ask is its author's amendment.
CREATE FUNCTION destinations_taking(account bigint, reason text, ask bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
    SELECT id FROM webhooks
    WHERE account_id = account AND (
        format = 'STANDARD' OR reason IN ('ASK', 'HALT', 'LOOP_GUARD', 'NOTICE', 'STALLED')
        OR reason IN ('MENTION', 'REPLY') AND ask IS NOT NULL
        OR reason IN ('MENTION', 'REPLY', 'DIRECT') AND mentions)
    UNION ALL
    SELECT id FROM push_subscriptions
    WHERE account_id = account AND (reason = ANY (reasons)
        OR reason IN ('MENTION', 'REPLY') AND ask IS NOT NULL AND 'ASK' = ANY (reasons))
$$;

-- Once a statement, so that a post to many accounts pays only lookups in two small tables.
CREATE FUNCTION enqueue_new_items() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue(destination, 'ITEM', item.id)
    FROM new_items item, destinations_taking(item.account_id, item.reason, item.ask_id) destination
    WHERE item.state = 'UNREAD';
    RETURN NULL;
END $$;

CREATE TRIGGER enqueue_new_items AFTER INSERT ON inbox_items
REFERENCING NEW TABLE AS new_items FOR EACH STATEMENT EXECUTE FUNCTION enqueue_new_items();

CREATE FUNCTION enqueue_released_item() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue(destination, 'ITEM', NEW.id)
    FROM destinations_taking(NEW.account_id, NEW.reason, NEW.ask_id) destination;
    RETURN NULL;
END $$;

CREATE TRIGGER enqueue_released_item AFTER UPDATE OF state ON inbox_items FOR EACH ROW
WHEN (OLD.state = 'HELD' AND NEW.state = 'UNREAD') EXECUTE FUNCTION enqueue_released_item();

CREATE FUNCTION enqueue_ask_ending() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue(subscription_id, 'ASK_ENDING', ask_id) FROM pushed_asks WHERE ask_id = NEW.id;
    RETURN NULL;
END $$;

CREATE TRIGGER enqueue_ask_ending AFTER UPDATE OF state ON asks FOR EACH ROW
WHEN (OLD.state = 'PENDING' AND NEW.state <> 'PENDING') EXECUTE FUNCTION enqueue_ask_ending();

-- A push subscription goes with its sign-in, and takes its endpoint and its work along.
CREATE FUNCTION delete_destination() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM destinations WHERE id = OLD.id;
    RETURN NULL;
END $$;

CREATE TRIGGER delete_destination AFTER DELETE ON push_subscriptions FOR EACH ROW
EXECUTE FUNCTION delete_destination();

CREATE FUNCTION give_notice(recipient bigint, about bigint, sentence text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO inbox_items (account_id, reason, from_id, created_at, state, notice)
    VALUES (recipient, 'NOTICE', about, clock(), 'UNREAD', sentence);
    PERFORM announce_inboxes(ARRAY[recipient], NULL);
END $$;

-- Who may see a destination's failures, retry them and remove it.
CREATE VIEW destination_managers AS
SELECT link.id AS destination_id, m.account_id
FROM linked_repositories link
JOIN organization_members m USING (organization_id)
WHERE m.role = 'ADMIN'
UNION ALL
SELECT id, account_id FROM webhooks
UNION ALL
SELECT id, account_id FROM push_subscriptions
UNION ALL
SELECT w.id, agent.owner_id
FROM webhooks w
JOIN accounts agent ON agent.id = w.account_id
WHERE agent.kind = 'AGENT' AND sees_account(agent.owner_id, agent.id);

-- Tells each owner, since nobody else would notice that alerts have stopped. A webhook whose maker
-- is not known ends with any key that could have made it.
CREATE FUNCTION end_webhooks_made_by(keys credentials[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    ended record;
BEGIN
    FOR ended IN
        SELECT w.id, w.origin, w.account_id, a.handle, a.owner_id
        FROM webhooks w JOIN accounts a ON a.id = w.account_id
        WHERE w.made_by = ANY (ARRAY(SELECT id FROM unnest(keys)) || 0::bigint) AND EXISTS (
            SELECT FROM unnest(keys) key
            WHERE key.id = w.made_by
                OR w.made_by = 0 AND key.id < w.id AND key.account_id IN (a.id, a.owner_id))
        ORDER BY w.id
    LOOP
        DELETE FROM destinations WHERE id = ended.id;
        CONTINUE WHEN NOT FOUND;
        PERFORM give_notice(ended.owner_id, ended.account_id, format(
            'The webhook of @%s to %s has ended with the API key that made it. '
            'Add it again if you still want it.', ended.handle, ended.origin));
    END LOOP;
END $$;
