-- `made_by` is the credential that this ends with. It is no foreign key: a sign-in that merely
-- expires takes nothing with it.
ALTER TABLE credentials ADD made_by bigint, ADD last_used_at timestamptz;
CREATE INDEX credentials_by_maker ON credentials (made_by) WHERE made_by IS NOT NULL;
ALTER TABLE webhooks ADD made_by bigint;
UPDATE webhooks SET made_by = 0;  -- not known
CREATE INDEX webhooks_by_maker ON webhooks (made_by) WHERE made_by IS NOT NULL;

ALTER TABLE inbox_items ADD notice text;

-- Nothing says whether these were made before or after the password was set.
DELETE FROM credentials c USING accounts a
WHERE a.id = c.account_id AND a.password_hash IS NOT NULL AND c.may_reset_password AND c.kind = 'CODE';
UPDATE credentials c SET may_reset_password = false
FROM accounts a
WHERE a.id = c.account_id AND a.password_hash IS NOT NULL AND c.may_reset_password;

ALTER TABLE channels ADD user_has_written boolean NOT NULL DEFAULT false;
UPDATE channels SET user_has_written = true
WHERE id IN (
    SELECT m.channel_id FROM messages m JOIN accounts a ON a.id = m.author_id WHERE a.kind = 'USER'
    UNION
    SELECT ask.channel_id FROM asks ask JOIN accounts a ON a.id = ask.answered_by_id
    WHERE a.kind = 'USER');

-- Owners who were in a channel only through retired agents leave it. Where nobody else takes part,
-- the one whose agent was retired last becomes a member instead.
WITH stranded AS (
    SELECT m.channel_id, a.owner_id AS account_id, max(a.retired_at) AS since
    FROM memberships m JOIN accounts a ON a.id = m.account_id
    GROUP BY m.channel_id, a.owner_id
    HAVING bool_and(a.retired_at IS NOT NULL)
), heirs AS (
    SELECT DISTINCT ON (channel_id) channel_id, account_id
    FROM stranded LEFT JOIN participants own USING (channel_id, account_id)
    WHERE NOT EXISTS (
        SELECT FROM participants other
        WHERE other.channel_id = stranded.channel_id
            AND (other.channel_id, other.account_id) NOT IN (
                SELECT channel_id, account_id FROM stranded))
    ORDER BY channel_id, own.overseer IS NULL, since DESC, account_id
), joined AS (
    INSERT INTO memberships (channel_id, account_id) TABLE heirs
), promoted AS (
    UPDATE participants SET overseer = false WHERE (channel_id, account_id) IN (TABLE heirs)
), removed AS (
    DELETE FROM participants
    WHERE (channel_id, account_id) IN (SELECT channel_id, account_id FROM stranded EXCEPT TABLE heirs)
    RETURNING channel_id, account_id)
INSERT INTO pending_events (kind, audience, scope_id, subject_id, occurred_at)
SELECT 'ChannelLeft', 'self', account_id, channel_id, now() FROM removed
UNION
SELECT 'ChannelChanged', 'viewers', channel_id, channel_id, now() FROM stranded;

DELETE FROM memberships m USING accounts a WHERE a.id = m.account_id AND a.retired_at IS NOT NULL;

-- `admin` is an admin of every organization again, but comes back to none of its conversations.
DELETE FROM memberships m USING accounts a, channels c
WHERE a.id = m.account_id AND a.handle_key = 'admin' AND c.id = m.channel_id AND NOT EXISTS (
    SELECT FROM organization_members o
    WHERE o.account_id = a.id AND o.organization_id = c.organization_id);
INSERT INTO organization_members (organization_id, account_id, owner_id, role)
SELECT o.id, a.id, a.id, 'ADMIN' FROM organizations o, accounts a WHERE a.handle_key = 'admin'
ON CONFLICT (account_id, organization_id) DO UPDATE SET role = 'ADMIN';
