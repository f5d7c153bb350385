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

CREATE FUNCTION webhook_takes(format text, reason text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN format = 'STANDARD' OR reason IN ('ASK', 'HALT', 'LOOP_GUARD');

-- Once a statement, so that a post to many accounts pays one lookup in a small table.
CREATE FUNCTION enqueue_new_items() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue(w.id, 'ITEM', item.id)
    FROM new_items item JOIN webhooks w USING (account_id)
    WHERE item.state = 'UNREAD' AND webhook_takes(w.format, item.reason);
    RETURN NULL;
END $$;

CREATE TRIGGER enqueue_new_items AFTER INSERT ON inbox_items
REFERENCING NEW TABLE AS new_items FOR EACH STATEMENT EXECUTE FUNCTION enqueue_new_items();

CREATE FUNCTION enqueue_released_item() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue(id, 'ITEM', NEW.id)
    FROM webhooks WHERE account_id = NEW.account_id AND webhook_takes(format, NEW.reason);
    RETURN NULL;
END $$;

CREATE TRIGGER enqueue_released_item AFTER UPDATE OF state ON inbox_items FOR EACH ROW
WHEN (OLD.state = 'HELD' AND NEW.state = 'UNREAD') EXECUTE FUNCTION enqueue_released_item();

-- Who may see a destination's failures, retry them and remove it.
CREATE VIEW destination_keepers AS
SELECT link.id AS destination_id, m.account_id
FROM linked_repositories link
JOIN organization_members m USING (organization_id)
WHERE m.role = 'ADMIN'
UNION ALL
SELECT id, account_id FROM webhooks
UNION ALL
SELECT w.id, agent.owner_id
FROM webhooks w
JOIN accounts agent ON agent.id = w.account_id
WHERE agent.kind = 'AGENT' AND sees_account(agent.owner_id, agent.id);

CREATE FUNCTION drop_webhooks_of_retired() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM destinations WHERE id IN (SELECT id FROM webhooks WHERE account_id = NEW.id);
    RETURN NULL;
END $$;

-- Deferred, so that its locks come after those of the channels that the agent leaves.
CREATE CONSTRAINT TRIGGER drop_webhooks_of_retired AFTER UPDATE OF retired_at ON accounts
INITIALLY DEFERRED FOR EACH ROW
WHEN (NEW.retired_at IS NOT NULL) EXECUTE FUNCTION drop_webhooks_of_retired();
