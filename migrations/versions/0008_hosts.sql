-- The one program that may handle an account's inbox, until its lease expires.
CREATE TABLE hosts (
    account_id bigint PRIMARY KEY REFERENCES accounts,
    expires_at timestamptz NOT NULL,
    stop_requested_by bigint REFERENCES accounts,  -- for this turn
    id text NOT NULL,
    machine text NOT NULL,
    turn text  -- null between turns
) WITH (fillfactor = 50);

-- For a STALLED item, which stall it tells of. For one that is SET_ASIDE, what went wrong.
ALTER TABLE inbox_items ADD cause text;
CREATE INDEX inbox_items_set_aside ON inbox_items (account_id, id) WHERE state = 'SET_ASIDE';
