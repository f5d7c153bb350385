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

-- Tells of a stall, or with a null `stall` that an agent is done. Returns false, and tells nothing,
-- unless the recipient sees the agent and takes part in all of `channels`.
CREATE FUNCTION give_fleet_notice(recipient bigint, agent bigint, stall bigint, sentence text,
    channels bigint[])
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF NOT sees_account(recipient, agent)
        OR EXISTS (SELECT FROM unnest(channels) channel WHERE NOT takes_part(recipient, channel))
    THEN
        RETURN false;
    END IF;
    INSERT INTO fleet_notices (recipient_id, agent_id, stall_id, given_at, notice)
    VALUES (recipient, agent, stall, clock(), sentence);
    IF stall IS NOT NULL THEN
        PERFORM report_stall(recipient, agent, stall::text, sentence);
    ELSE
        INSERT INTO inbox_items (account_id, reason, from_id, created_at, state, notice)
        VALUES (recipient, 'WORK', agent, clock(), 'UNREAD', sentence);
        PERFORM announce_inboxes(ARRAY[recipient], agent);
    END IF;
    RETURN true;
END $$;

-- Only the owner's item follows: agents may not be entitled to the new words.
CREATE FUNCTION reword_stall(stall bigint, sentence text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    agent accounts := (SELECT a FROM stalls s JOIN accounts a ON a.id = s.agent_id WHERE s.id = stall);
BEGIN
    UPDATE stalls SET description = sentence WHERE id = stall;
    UPDATE inbox_items SET notice = sentence
    WHERE account_id = agent.owner_id AND reason = 'STALLED' AND state = 'UNREAD'
        AND coalesce(channel_id, from_id) = agent.id AND cause = stall::text;
    IF FOUND THEN
        PERFORM announce_inboxes(ARRAY[agent.owner_id], agent.id);
    END IF;
END $$;

CREATE FUNCTION end_stalls(ended bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM stalls WHERE id = ANY (ended);
    PERFORM clear_stall(recipient_id, agent_id, stall_id::text)
    FROM fleet_notices WHERE stall_id = ANY (ended);
END $$;

-- Whether one of an owner's agents had this handle. Of other owners' agents she learns nothing.
CREATE FUNCTION is_retired_handle(owner bigint, key text) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM accounts WHERE handle_key = key AND owner_id = owner AND retired_at IS NOT NULL);
