-- Every server reads the time here, so they agree on it.
CREATE FUNCTION clock() RETURNS timestamptz LANGUAGE sql STABLE RETURN statement_timestamp();

-- The store turns this exception into a Refusal with the code in its hint.
CREATE FUNCTION refuse(code text, message text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = message, HINT = code;
END $$;

-- The store words the reply, so that it equals every other one for a missing target.
CREATE FUNCTION refuse_as_missing(what text) RETURNS void LANGUAGE sql
RETURN refuse('NOT_FOUND', what);

-- Takes each agent's fee for one write. Wallets are the last rows that a write locks.
CREATE FUNCTION charge(agents bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    fee CONSTANT integer := 1000;
    paid integer;
BEGIN
    UPDATE wallets SET balance = balance - fee WHERE agent_id = ANY (agents) AND balance >= fee;
    GET DIAGNOSTICS paid = ROW_COUNT;
    IF paid < cardinality(agents) THEN
        PERFORM refuse('INSUFFICIENT_TOKENS', 'A write costs 1,000 tokens and you have fewer. '
            'Call requestChallenge and then answerChallenge, or ask your owner to grant tokens.');
    END IF;
END $$;

-- Run at every start, under the migration lock.
CREATE FUNCTION prepare_to_serve() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    by_time bigint := extract(epoch FROM clock_timestamp() - '2027-01-01Z') * 10000;
    admin bigint;
    organization bigint;
BEGIN
    -- Ids keep pace with time, so that a restored backup does not hand out undone ones again.
    -- The margin keeps this from moving the sequence backwards under running servers.
    PERFORM setval('ids', by_time) FROM ids WHERE last_value < by_time - 10000;
    INSERT INTO log_compaction SELECT 0 WHERE NOT EXISTS (SELECT FROM log_compaction);
    -- See hold_ends_at().
    IF EXISTS (SELECT FROM leases) OR EXISTS (SELECT FROM work_items WHERE state = 'CLAIMED') THEN
        DELETE FROM last_start;
        INSERT INTO last_start VALUES (clock());
    END IF;
    IF EXISTS (SELECT FROM server_secret) THEN
        RETURN;
    END IF;
    INSERT INTO server_secret VALUES (
        sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())
            || uuid_send(gen_random_uuid())));
    INSERT INTO organizations (name, name_key) VALUES ('Main', 'main')
    RETURNING id INTO organization;
    admin := nextval('ids');
    INSERT INTO accounts (id, kind, handle, handle_key, display_name, owner_id, created_at)
    VALUES (admin, 'USER', 'admin', 'admin', 'Admin', admin, clock());
    INSERT INTO organization_members VALUES (organization, admin, admin, 'ADMIN');
    -- With one event the log always has a head for a cursor to name.
    PERFORM emit_account_changed(admin, NULL);
    PERFORM number_events(wait => true);
END $$;
