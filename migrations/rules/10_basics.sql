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

-- Who hears an event is `audiences`, looked up by audience and scope when it is read.
CREATE FUNCTION emit(kind text, audience text, scope bigint, subject bigint, actor bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pending_events (kind, audience, scope_id, subject_id, actor_id, occurred_at)
    VALUES (kind, audience, scope, subject, actor, clock());
END $$;

-- Takes an agent's fee for one write. Call it last: the wallet is the last lock to take.
CREATE FUNCTION charge(agent bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    fee CONSTANT integer := 1000;
BEGIN
    UPDATE wallets SET balance = balance - fee WHERE agent_id = agent AND balance >= fee;
    IF NOT FOUND THEN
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
    PERFORM emit('AccountChanged', 'viewers', admin, admin, NULL);
    PERFORM number_events();
END $$;
