-- A linked repository or a webhook. One worker at a time sends to it, under a lease.
CREATE TABLE destinations (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    sealed bytea NOT NULL,  -- its token, or its URL and signing secret
    key_id bytea NOT NULL,  -- tells which key sealed that; the key is never in the database
    created_at timestamptz NOT NULL,
    last_success_at timestamptz,
    lease uuid,
    leased_until timestamptz NOT NULL DEFAULT '-infinity',
    resting_until timestamptz NOT NULL DEFAULT '-infinity'
) WITH (fillfactor = 50);

CREATE TABLE linked_repositories (
    id bigint PRIMARY KEY REFERENCES destinations ON DELETE CASCADE,
    organization_id bigint NOT NULL REFERENCES organizations,
    forge text NOT NULL CHECK (forge IN ('GITHUB', 'GITEA')),
    repository text NOT NULL,
    base_url text NOT NULL,
    mirror_asks boolean NOT NULL,
    UNIQUE (organization_id, repository)
);

CREATE TABLE webhooks (
    id bigint PRIMARY KEY REFERENCES destinations ON DELETE CASCADE,
    account_id bigint NOT NULL REFERENCES accounts,
    format text NOT NULL CHECK (format IN ('STANDARD', 'NTFY', 'SLACK')),
    origin text NOT NULL  -- the rest of a URL is often a credential
);
CREATE INDEX webhooks_by_account ON webhooks (account_id);

-- What is to be done. It holds no text: that is read, and access checked, at sending.
CREATE TABLE outbox (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    destination_id bigint NOT NULL REFERENCES destinations ON DELETE CASCADE,
    kind text NOT NULL,
    subject_id bigint NOT NULL,  -- an inbox item, an ask or an issue's number; else 0
    version integer NOT NULL DEFAULT 0,  -- raised by a new cause, which a running job has missed
    queued_at timestamptz NOT NULL,
    due_at timestamptz,  -- null once it is given up
    attempts integer NOT NULL DEFAULT 0,
    error text,
    failed_at timestamptz,
    UNIQUE (destination_id, kind, subject_id)
);
CREATE INDEX outbox_by_due ON outbox (due_at);
CREATE INDEX outbox_in_turn ON outbox (destination_id, (kind = 'REF'), due_at, subject_id);
CREATE INDEX outbox_failing ON outbox (destination_id, failed_at) WHERE error IS NOT NULL;

CREATE TABLE forge_refs (
    link_id bigint NOT NULL REFERENCES linked_repositories ON DELETE CASCADE,
    number bigint NOT NULL,
    kind text NOT NULL,
    url text NOT NULL,
    title text NOT NULL,
    state text NOT NULL,
    checks text,
    observed_at timestamptz NOT NULL,
    replies jsonb NOT NULL,  -- each request's ETag and what was read from it
    PRIMARY KEY (link_id, number)
) WITH (fillfactor = 70);

CREATE TABLE ask_mirrors (
    ask_id bigint PRIMARY KEY,
    link_id bigint NOT NULL REFERENCES linked_repositories ON DELETE CASCADE,
    number bigint NOT NULL,
    -- Written into the comment to find it again. Random, so that nobody can post it first.
    marker uuid NOT NULL DEFAULT gen_random_uuid(),
    posting_at timestamptz,  -- set before posting: from then on the comment may exist
    comment_id bigint
);
CREATE INDEX ask_mirrors_by_link ON ask_mirrors (link_id);
