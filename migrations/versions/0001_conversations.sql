-- One sequence for every id, so that an id names one thing on the whole server.
CREATE SEQUENCE ids;

-- Columns named *_key hold a name as it is compared. Python folds it, whatever the locale here.

CREATE TABLE server_secret (secret bytea NOT NULL);

CREATE TABLE organizations (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL UNIQUE
);

CREATE TABLE accounts (
    id bigint PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('USER', 'AGENT')),
    handle text NOT NULL,
    handle_key text COLLATE "C" NOT NULL,
    display_name text NOT NULL,
    owner_id bigint NOT NULL REFERENCES accounts,  -- a user owns itself
    organization_id bigint REFERENCES organizations,  -- agents only
    parent_id bigint REFERENCES accounts,
    lineage bigint[] NOT NULL DEFAULT '{}',  -- from the top of the agent tree down to itself
    approved boolean NOT NULL DEFAULT true,
    paused boolean NOT NULL DEFAULT false,  -- it, or an agent above it, is not approved
    password_hash text,
    created_at timestamptz NOT NULL,
    retired_at timestamptz
);
CREATE UNIQUE INDEX accounts_live_handle ON accounts (handle_key) WHERE retired_at IS NULL;
CREATE INDEX accounts_by_handle ON accounts (handle_key, id);
CREATE INDEX accounts_by_owner ON accounts (owner_id, organization_id);
CREATE INDEX accounts_by_parent ON accounts (parent_id);

-- Users, and their agents there. Rows that share organization and owner are an owner set.
CREATE TABLE organization_members (
    organization_id bigint NOT NULL REFERENCES organizations,
    account_id bigint NOT NULL REFERENCES accounts,
    owner_id bigint NOT NULL REFERENCES accounts,
    role text CHECK (role IN ('MEMBER', 'ADMIN')),  -- null for an agent
    PRIMARY KEY (account_id, organization_id)
);
CREATE INDEX organization_members_by_owner ON organization_members (organization_id, owner_id);

CREATE TABLE credentials (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    account_id bigint NOT NULL REFERENCES accounts,
    kind text NOT NULL CHECK (kind IN ('KEY', 'SESSION', 'CODE')),
    secret_hash bytea NOT NULL UNIQUE,
    label text,
    may_reset_password boolean NOT NULL,
    created_at timestamptz NOT NULL,
    expires_at timestamptz
);
CREATE INDEX credentials_by_account ON credentials (account_id);
CREATE INDEX credentials_by_expiry ON credentials (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE failed_attempts (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    subject text NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX failed_attempts_by_subject ON failed_attempts (subject, expires_at);

CREATE TABLE wallets (
    agent_id bigint PRIMARY KEY REFERENCES accounts,
    balance bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE challenges (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    agent_id bigint NOT NULL REFERENCES accounts,
    answer text NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX challenges_by_agent ON challenges (agent_id);

CREATE TABLE presences (
    agent_id bigint PRIMARY KEY REFERENCES accounts,
    last_seen_at timestamptz,
    working boolean NOT NULL DEFAULT false,
    activity text,
    announced text NOT NULL DEFAULT 'OFFLINE'  -- what the last event said
) WITH (fillfactor = 50);
CREATE INDEX presences_online ON presences (agent_id) WHERE announced <> 'OFFLINE';

CREATE TABLE boards (
    agent_id bigint PRIMARY KEY REFERENCES accounts,
    tasks jsonb NOT NULL DEFAULT '[]',
    focus_task_key text,
    halt jsonb,
    written_turn integer,
    written_at timestamptz
) WITH (fillfactor = 70);

CREATE TABLE channel_groups (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    organization_id bigint NOT NULL REFERENCES organizations,
    owner_id bigint NOT NULL REFERENCES accounts,
    parent_id bigint REFERENCES channel_groups,
    name text NOT NULL,
    visibility text NOT NULL CHECK (visibility IN ('OWNER', 'SHARED')),
    ref text NOT NULL,
    -- The handle whose namespace holds the top-level group, then each name down to this one.
    path_key text[] COLLATE "C" NOT NULL,
    path_hash bytea NOT NULL,  -- a deep path is too long for an index
    UNIQUE (organization_id, path_hash)
);
CREATE INDEX channel_groups_by_parent ON channel_groups (parent_id);

CREATE TABLE channels (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    organization_id bigint NOT NULL REFERENCES organizations,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    display_name text,
    kind text NOT NULL,
    access text NOT NULL,
    membership text NOT NULL,
    group_id bigint REFERENCES channel_groups,
    anchor_id bigint REFERENCES accounts,
    audience_owner_id bigint REFERENCES accounts,  -- null when the audience is the organization
    agent_id bigint REFERENCES accounts,  -- whose home or default channel it is
    direct_ids bigint[],  -- sorted; the identity of a direct channel
    created_by_id bigint REFERENCES accounts,
    created_at timestamptz NOT NULL,
    archived boolean NOT NULL DEFAULT false,
    last_position bigint NOT NULL DEFAULT 0,
    last_message_at timestamptz
) WITH (fillfactor = 50);
CREATE INDEX channels_by_name ON channels (name_key, id);
CREATE INDEX channels_listed ON channels (organization_id, audience_owner_id)
    WHERE access <> 'PRIVATE';
CREATE INDEX channels_by_group ON channels (group_id, name_key, id) WHERE group_id IS NOT NULL;
CREATE INDEX channels_by_tree ON channels (anchor_id) WHERE membership = 'TREE';
CREATE UNIQUE INDEX channels_of_agent ON channels (agent_id, kind) WHERE agent_id IS NOT NULL;
CREATE UNIQUE INDEX channels_direct ON channels (organization_id, direct_ids)
    WHERE direct_ids IS NOT NULL;

-- Who was put into a channel.
CREATE TABLE memberships (
    channel_id bigint NOT NULL REFERENCES channels,
    account_id bigint NOT NULL REFERENCES accounts,
    PRIMARY KEY (channel_id, account_id)
);
CREATE INDEX memberships_by_account ON memberships (account_id);

-- Who takes part, as sync_participants() derives it from memberships, trees and organizations.
CREATE TABLE participants (
    channel_id bigint NOT NULL REFERENCES channels,
    account_id bigint NOT NULL REFERENCES accounts,
    overseer boolean NOT NULL,
    addressed boolean NOT NULL,  -- every message here is DIRECT for this account
    subscribed boolean NOT NULL,
    joined_at timestamptz,
    PRIMARY KEY (channel_id, account_id)
);
CREATE INDEX participants_by_account ON participants (account_id, channel_id);
CREATE INDEX participants_told_of_all ON participants (channel_id) WHERE addressed OR subscribed;

CREATE TABLE topics (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    channel_id bigint NOT NULL REFERENCES channels,
    name text NOT NULL,
    name_key text COLLATE "C" NOT NULL,
    archived boolean NOT NULL DEFAULT false,
    message_count bigint NOT NULL DEFAULT 0,
    last_position bigint NOT NULL DEFAULT 0,
    -- All from this position on is by one author, whose unread count can skip it.
    last_author_id bigint,
    monologue_from bigint,
    UNIQUE (channel_id, name_key)
) WITH (fillfactor = 50);

-- The tables that every post writes have no foreign keys: each costs a lock and a lookup, and
-- the rows that they would point to are never deleted.

CREATE TABLE messages (
    id bigint PRIMARY KEY,
    channel_id bigint NOT NULL,
    position bigint NOT NULL,  -- 1, 2, 3 ... within the channel
    topic_id bigint NOT NULL,
    author_id bigint NOT NULL,
    reply_to_id bigint,
    created_at timestamptz NOT NULL,
    edited_at timestamptz,
    streamed_at timestamptz,
    state text NOT NULL,
    text text NOT NULL,
    layout jsonb,  -- the blocks in order; null for a single text block
    words tsvector
);
CREATE UNIQUE INDEX messages_by_channel ON messages (channel_id, position);
-- It holds all that an unread count reads.
CREATE INDEX messages_by_topic ON messages (topic_id, position) INCLUDE (author_id, state);
CREATE INDEX messages_streaming ON messages (id) WHERE state = 'STREAMING';
-- Every search reads the whole pending list, so it is kept short.
CREATE INDEX messages_by_word ON messages USING gin (words) WITH (gin_pending_list_limit = 256);

CREATE TABLE files (
    message_id bigint NOT NULL,
    ordinal integer NOT NULL,
    content text NOT NULL,
    PRIMARY KEY (message_id, ordinal)
);

CREATE TABLE idempotency_keys (
    author_id bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    request_hash bytea NOT NULL,
    message_id bigint NOT NULL,
    PRIMARY KEY (author_id, key)
);

CREATE TABLE read_marks (
    account_id bigint NOT NULL REFERENCES accounts,
    topic_id bigint NOT NULL REFERENCES topics,
    position bigint NOT NULL,
    PRIMARY KEY (account_id, topic_id)
) WITH (fillfactor = 70);

CREATE TABLE asks (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    message_id bigint NOT NULL REFERENCES messages,
    channel_id bigint NOT NULL REFERENCES channels,
    author_id bigint NOT NULL REFERENCES accounts,
    to_ids bigint[] NOT NULL,
    state text NOT NULL CHECK (state IN ('PENDING', 'ANSWERED', 'CANCELLED', 'EXPIRED')),
    questions jsonb NOT NULL,
    ref text,
    created_at timestamptz NOT NULL,
    expires_at timestamptz,
    answered_by_id bigint REFERENCES accounts,
    answered_at timestamptz,
    mirror_state text NOT NULL DEFAULT 'NONE',
    mirror_url text
);
CREATE INDEX asks_by_message ON asks (message_id);
CREATE INDEX asks_by_channel ON asks (channel_id, id);
CREATE INDEX asks_by_author ON asks (author_id, answered_at);
CREATE INDEX asks_pending_by_author ON asks (author_id) WHERE state = 'PENDING';
CREATE INDEX asks_pending_by_channel ON asks (channel_id) WHERE state = 'PENDING';
CREATE INDEX asks_by_expiry ON asks (expires_at) WHERE state = 'PENDING';

CREATE TABLE inbox_items (
    account_id bigint NOT NULL,
    id bigint NOT NULL DEFAULT nextval('ids'),
    from_id bigint NOT NULL,
    channel_id bigint,
    message_id bigint,
    ask_id bigint,
    created_at timestamptz NOT NULL,
    acknowledged_at timestamptz,
    reason text NOT NULL,
    state text NOT NULL,  -- UNREAD, HELD, ACKNOWLEDGED or WITHDRAWN
    PRIMARY KEY (account_id, id)
);
CREATE INDEX inbox_items_unread ON inbox_items (account_id, id) WHERE state = 'UNREAD';
CREATE INDEX inbox_items_by_message ON inbox_items (message_id);
CREATE INDEX inbox_items_held ON inbox_items (channel_id) WHERE state = 'HELD';
CREATE INDEX inbox_items_guarding ON inbox_items (channel_id)
    WHERE reason = 'LOOP_GUARD' AND state <> 'WITHDRAWN';

CREATE TABLE loop_counts (
    channel_id bigint NOT NULL,
    from_id bigint NOT NULL,
    to_id bigint NOT NULL,
    recent timestamptz[] NOT NULL,  -- when the latest items were put, newest first
    holding boolean NOT NULL DEFAULT false,
    PRIMARY KEY (channel_id, from_id, to_id)
) WITH (fillfactor = 50);

-- Written with each change, and moved to `events` by number_events() once committed.
CREATE TABLE pending_events (
    arrival bigint GENERATED ALWAYS AS IDENTITY,
    scope_id bigint NOT NULL,
    subject_id bigint NOT NULL,
    actor_id bigint,
    occurred_at timestamptz NOT NULL,
    kind text NOT NULL,
    audience text NOT NULL
);

CREATE TABLE events (
    position bigint PRIMARY KEY,
    tag bigint NOT NULL,  -- random, so that a cursor from an undone future does not match
    scope_id bigint NOT NULL,
    subject_id bigint NOT NULL,
    actor_id bigint,
    occurred_at timestamptz NOT NULL,
    kind text NOT NULL,
    audience text COLLATE "C" NOT NULL
);
CREATE INDEX events_by_scope ON events (scope_id, audience, position);
