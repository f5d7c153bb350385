CREATE TABLE work_items (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    channel_id bigint NOT NULL REFERENCES channels,
    created_by_id bigint NOT NULL REFERENCES accounts,
    assignee_id bigint REFERENCES accounts,  -- its holder, once it is claimed
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    unfinished_before integer NOT NULL DEFAULT 0,  -- how many that it comes after are not DONE
    state text NOT NULL CHECK (state IN ('OPEN', 'CLAIMED', 'DONE', 'FAILED', 'CANCELLED')),
    title text NOT NULL,
    title_words tsvector NOT NULL,  -- by which search finds its lines in the channel
    description text,
    note text,
    CHECK (state <> 'CLAIMED' OR assignee_id IS NOT NULL)
);
CREATE INDEX work_items_by_channel ON work_items (channel_id, id);
CREATE INDEX work_items_by_state ON work_items (channel_id, state, id);
CREATE INDEX work_items_ready ON work_items (channel_id, coalesce(assignee_id, 0), id)
    WHERE state = 'OPEN' AND unfinished_before = 0;
CREATE INDEX work_items_by_assignee ON work_items (assignee_id, state, id)
    WHERE assignee_id IS NOT NULL;
CREATE INDEX work_items_unfinished ON work_items (id) WHERE state IN ('OPEN', 'CLAIMED', 'FAILED');
CREATE INDEX work_items_claimed ON work_items (assignee_id) WHERE state = 'CLAIMED';
CREATE INDEX work_items_ended ON work_items (channel_id, updated_at)
    WHERE state IN ('DONE', 'FAILED', 'CANCELLED');

CREATE TABLE work_dependencies (
    item_id bigint NOT NULL REFERENCES work_items ON DELETE CASCADE,
    after_id bigint NOT NULL REFERENCES work_items ON DELETE CASCADE,
    PRIMARY KEY (item_id, after_id)
);
CREATE INDEX work_dependencies_by_earlier ON work_dependencies (after_id, item_id);

CREATE TABLE work_changes (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    item_id bigint NOT NULL REFERENCES work_items ON DELETE CASCADE,
    channel_id bigint NOT NULL,
    actor_id bigint,  -- null for the server
    former_assignee_id bigint,
    assignee_id bigint,
    at timestamptz NOT NULL,
    kind text NOT NULL,
    note text
);
CREATE INDEX work_changes_by_item ON work_changes (item_id, id);
CREATE INDEX work_changes_by_time ON work_changes (channel_id, at);

CREATE TABLE work_idempotency_keys (
    account_id bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    request_hash bytea NOT NULL,
    item_id bigint NOT NULL,
    PRIMARY KEY (account_id, key)
);

-- An offer says that a work item is ready, and is withdrawn once that no longer holds.
ALTER TABLE inbox_items ADD work_item_id bigint, ADD is_offer boolean;
CREATE INDEX inbox_items_offering ON inbox_items (work_item_id)
    WHERE is_offer AND state IN ('UNREAD', 'HELD', 'SET_ASIDE');

CREATE TABLE leases (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    organization_id bigint NOT NULL REFERENCES organizations,
    holder_id bigint NOT NULL REFERENCES accounts,
    channel_id bigint REFERENCES channels,  -- through which it is shared
    created_at timestamptz NOT NULL,
    renewed_at timestamptz NOT NULL,
    duration interval,  -- from `renewed_at`, once granted; null for as long as its holder is there
    silence_limit interval NOT NULL,
    granted boolean NOT NULL,  -- false while it waits its turn
    scope text NOT NULL,
    scope_key text COLLATE "C" NOT NULL,
    paths text[] NOT NULL,
    note text,
    behind_ids bigint[] NOT NULL DEFAULT '{}'  -- the leases that it waits for
);
CREATE INDEX leases_by_scope ON leases (organization_id, scope_key);
CREATE INDEX leases_by_holder ON leases (holder_id);

-- At most one row: when a server last started while there were claims or leases.
CREATE TABLE last_start (at timestamptz NOT NULL);
