-- No write commits after the end of its credential, or its author's pause, has been acknowledged.
--
-- Every write calls finish_writes() as its last step, which takes one advisory lock until commit.
-- Ordinary writes share that lock, and one that ends somebody's access takes it alone. So a write
-- either commits before the ending does, or sees the ending and is refused. Nobody waits for
-- anything else while holding the lock, so it is held for one commit at most.

-- Marks this transaction as one that ends access, and has servers check their open streams.
CREATE FUNCTION announce_access_ended(account bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('crewline.ends_access', 'on', true),
        emit_access_ended(account, NULL);
END $$;

-- The last step of every write. A credential is null on the local socket.
CREATE FUNCTION finish_writes(callers bigint[], credential_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    all_valid boolean;
    any_paused boolean;
BEGIN
    IF current_setting('crewline.ends_access', true) = 'on' THEN
        PERFORM pg_advisory_xact_lock(hashtext('crewline.access'));
    ELSE
        PERFORM pg_advisory_xact_lock_shared(hashtext('crewline.access'));
    END IF;
    SELECT EXISTS (SELECT FROM accounts WHERE id = ANY (callers) AND paused),
        (SELECT count(*) FROM valid_credentials WHERE id = ANY (credential_ids))
            = cardinality(array_remove(credential_ids, NULL))
    INTO any_paused, all_valid;
    IF NOT all_valid AND current_setting('crewline.ends_own_credential', true) IS DISTINCT FROM 'on'
    THEN
        PERFORM refuse('CREDENTIAL_ENDED', '');
    ELSIF any_paused THEN
        PERFORM refuse('PAUSED', '');
    END IF;
    PERFORM number_events(wait => false);
END $$;

-- For the `made_by` of a new code or webhook. The lock makes a concurrent end_credentials() wait,
-- and so find it. If that came first this is null, and finish_writes() refuses the write.
CREATE FUNCTION maker(credential bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT id FROM credentials WHERE id = credential FOR KEY SHARE);
END $$;

-- Ends credentials, the sign-in codes made with them, and the webhooks made with the keys among
-- them. `own` is the caller's credential, which may be one of them. Returns how many it ended.
CREATE FUNCTION end_credentials(ids bigint[], own bigint) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    ended credentials[];
BEGIN
    WITH deleted AS (DELETE FROM credentials c WHERE id = ANY (ids) RETURNING c)
    SELECT ARRAY(TABLE deleted) INTO ended;
    IF own IN (SELECT id FROM unnest(ended)) THEN
        PERFORM set_config('crewline.ends_own_credential', 'on', true);
    END IF;
    DELETE FROM credentials WHERE made_by = ANY (ids);
    PERFORM end_webhooks_made_by(ARRAY(SELECT key FROM unnest(ended) key WHERE kind = 'KEY'));
    PERFORM announce_access_ended(account_id) FROM (SELECT DISTINCT account_id FROM unnest(ended)) a;
    RETURN cardinality(ended);
END $$;
