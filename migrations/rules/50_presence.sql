CREATE FUNCTION is_offline(last_seen_at timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(last_seen_at <= clock() - interval '90 seconds', true);

-- A busy agent is recorded as seen only this often.
CREATE FUNCTION is_last_seen_due(last_seen_at timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(last_seen_at <= clock() - interval '10 seconds', true);

CREATE FUNCTION is_in_turn(agent bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM hosts WHERE account_id = agent AND turn IS NOT NULL AND expires_at > clock());
END $$;

CREATE VIEW roster_rows AS
SELECT agent, a.parent_id, NOT a.paused AS approved,
    a.approved AS approved_itself,
    CASE
        WHEN a.retired_at IS NOT NULL OR is_offline(p.last_seen_at) THEN 'OFFLINE'
        WHEN p.working THEN 'WORKING'
        WHEN EXISTS (SELECT FROM asks WHERE author_id = a.id AND state = 'PENDING'
            AND ask_state(state, expires_at) = 'PENDING' OFFSET 0) THEN 'WAITING'
        WHEN is_in_turn(a.id) THEN 'WORKING'
        ELSE 'IDLE'
    END AS presence,
    is_in_turn(a.id) AND NOT a.paused AND NOT is_offline(p.last_seen_at) AS in_turn,
    p.activity, p.last_seen_at, p.agent_id
FROM presences p
JOIN accounts a ON a.id = p.agent_id
JOIN profiles agent ON agent.id = p.agent_id;

-- Emits an event if the agent's presence is not what was last announced. Users have none.
CREATE FUNCTION announce_presence(account bigint, regardless boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM presences WHERE agent_id = account FOR NO KEY UPDATE;
    UPDATE presences p SET announced = now.presence
    FROM roster_rows now
    WHERE p.agent_id = account AND now.agent_id = account
        AND (regardless OR p.announced <> now.presence);
    IF FOUND THEN
        PERFORM emit_presence_changed(account, account);
    END IF;
END $$;

CREATE FUNCTION record_last_seen(agents bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    agent bigint;
BEGIN
    FOR agent IN
        WITH seen AS (
            UPDATE presences SET last_seen_at = clock()
            WHERE agent_id IN (
                SELECT agent_id FROM presences WHERE agent_id = ANY (agents)
                FOR NO KEY UPDATE SKIP LOCKED)
            RETURNING agent_id, announced)
        SELECT agent_id FROM seen WHERE announced = 'OFFLINE'
    LOOP
        PERFORM announce_presence(agent);
    END LOOP;
END $$;
