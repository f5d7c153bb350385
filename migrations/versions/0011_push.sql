ALTER TABLE webhooks ADD mentions boolean NOT NULL DEFAULT false;
UPDATE webhooks SET mentions = true WHERE format = 'STANDARD';

-- A signed-in browser. Its endpoint and keys are sealed in `destinations`.
CREATE TABLE push_subscriptions (
    id bigint PRIMARY KEY REFERENCES destinations ON DELETE CASCADE,
    credential_id bigint NOT NULL UNIQUE REFERENCES credentials ON DELETE CASCADE,
    account_id bigint NOT NULL REFERENCES accounts,
    reasons text[] NOT NULL,
    max_actions integer NOT NULL  -- how many buttons its notifications can have
);
CREATE INDEX push_subscriptions_by_account ON push_subscriptions (account_id);

-- Asks that a browser may be showing with buttons. It is told when they end.
CREATE TABLE pushed_asks (
    ask_id bigint NOT NULL,
    subscription_id bigint NOT NULL REFERENCES push_subscriptions ON DELETE CASCADE,
    PRIMARY KEY (ask_id, subscription_id)
);
CREATE INDEX pushed_asks_by_subscription ON pushed_asks (subscription_id);
