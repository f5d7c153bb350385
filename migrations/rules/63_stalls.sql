-- STALLED items. A recipient has at most one unread for each agent and cause.

-- A repeat only rewords the item that is there, and so alerts nobody again.
CREATE FUNCTION report_stall(recipient bigint, agent bigint, why text, sentence text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('crewline.stalls'), hashint8(agent));
    UPDATE inbox_items SET notice = sentence
    WHERE account_id = recipient AND reason = 'STALLED' AND coalesce(channel_id, from_id) = agent
        AND state = 'UNREAD' AND cause = why;
    IF NOT FOUND THEN
        INSERT INTO inbox_items (account_id, reason, from_id, created_at, state, notice, cause)
        VALUES (recipient, 'STALLED', agent, clock(), 'UNREAD', sentence, why);
    END IF;
    PERFORM announce_inboxes(ARRAY[recipient], agent);
END $$;

CREATE FUNCTION clear_stall(recipient bigint, agent bigint, why text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE inbox_items SET state = 'WITHDRAWN'
    WHERE account_id = recipient AND reason = 'STALLED' AND coalesce(channel_id, from_id) = agent
        AND state = 'UNREAD' AND cause = why;
    IF FOUND THEN
        PERFORM announce_inboxes(ARRAY[recipient], agent);
    END IF;
END $$;

-- However an item stops being set aside: by a retry, or with its message or its ask.
CREATE FUNCTION end_set_aside() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    owner bigint := (SELECT owner_id FROM accounts WHERE id = OLD.account_id);
BEGIN
    IF NOT EXISTS (
        SELECT FROM inbox_items WHERE account_id = OLD.account_id AND state = 'SET_ASIDE'
    ) THEN
        PERFORM clear_stall(owner, OLD.account_id, 'SET_ASIDE');
    END IF;
    PERFORM announce_inboxes(ARRAY[owner, OLD.account_id], NULL);
    RETURN NULL;
END $$;

CREATE TRIGGER end_set_aside AFTER UPDATE OF state OR DELETE ON inbox_items FOR EACH ROW
WHEN (OLD.state = 'SET_ASIDE') EXECUTE FUNCTION end_set_aside();
