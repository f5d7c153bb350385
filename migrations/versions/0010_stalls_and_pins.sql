ALTER TABLE hosts ADD turn_changed_at timestamptz;  -- when a turn last began or ended

-- At most one row.
CREATE TABLE stall_checks (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    checked_at timestamptz NOT NULL,
    serving_since timestamptz NOT NULL  -- the end of the last outage
) WITH (fillfactor = 10);

-- A row lasts for as long as its cause.
CREATE TABLE stalls (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    agent_id bigint NOT NULL REFERENCES accounts,
    since timestamptz NOT NULL,
    found_at timestamptz NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,  -- tells apart an agent's stalls of one kind
    description text NOT NULL,
    UNIQUE (agent_id, kind, subject)
);

-- Who was told about an agent: of a stall, or with a null `stall_id`, that it is done.
CREATE TABLE fleet_notices (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    recipient_id bigint NOT NULL REFERENCES accounts,
    agent_id bigint NOT NULL REFERENCES accounts,
    stall_id bigint,
    given_at timestamptz NOT NULL,
    notice text NOT NULL
);
CREATE INDEX fleet_notices_by_stall ON fleet_notices (stall_id, recipient_id);

CREATE INDEX work_items_ready_by_assignee ON work_items (assignee_id, updated_at)
    WHERE state = 'OPEN' AND unfinished_before = 0 AND assignee_id IS NOT NULL;
CREATE INDEX work_items_ended_by_assignee ON work_items (assignee_id, updated_at)
    WHERE state IN ('DONE', 'FAILED');
CREATE INDEX work_items_given_up ON work_items (id) WHERE state IN ('FAILED', 'CANCELLED');
CREATE INDEX work_changes_losses ON work_changes (former_assignee_id, at)
    WHERE kind IN ('RELEASED', 'HANDED_OVER', 'REASSIGNED', 'CANCELLED');
CREATE INDEX work_changes_freed ON work_changes (former_assignee_id) WHERE kind = 'FREED';
CREATE INDEX asks_by_outcome_time ON asks (coalesce(answered_at, expires_at))
    WHERE state IN ('ANSWERED', 'EXPIRED');

-- A column, so that a page of messages is read with no look at another table.
ALTER TABLE messages ADD pinned boolean NOT NULL DEFAULT false;
CREATE INDEX messages_pinned ON messages (channel_id) WHERE pinned;
