-- Who sees, and takes part in, what. Everything else, in SQL or Python, asks these.
-- A pair may occur more than once in a view, so test with EXISTS or IN.

CREATE VIEW valid_credentials AS
SELECT * FROM credentials WHERE expires_at IS NULL OR expires_at > clock();

CREATE VIEW visible_groups AS
SELECT viewer.account_id AS viewer_id, g.id AS group_id
FROM channel_groups g
JOIN organization_members viewer USING (organization_id)
WHERE g.visibility = 'SHARED' OR g.owner_id = viewer.owner_id;

-- Those who see a channel without taking part in it: the audience of its place.
CREATE VIEW channel_audiences AS
SELECT viewer.account_id AS viewer_id, c.id AS channel_id
FROM channels c
JOIN organization_members viewer USING (organization_id)
WHERE c.access <> 'PRIVATE'
    AND (c.audience_owner_id IS NULL OR c.audience_owner_id = viewer.owner_id);

CREATE VIEW visible_channels AS
SELECT account_id AS viewer_id, channel_id FROM participants
UNION ALL
SELECT viewer_id, channel_id FROM channel_audiences;

CREATE VIEW visible_accounts AS
SELECT id AS viewer_id, id AS account_id FROM accounts
UNION ALL
SELECT viewer.account_id, other.account_id
FROM organization_members viewer
JOIN organization_members other USING (organization_id)
WHERE other.role IS NOT NULL OR other.owner_id = viewer.owner_id
UNION ALL
SELECT viewer.account_id, other.account_id
FROM participants viewer
JOIN participants other USING (channel_id)
UNION ALL
SELECT viewer.viewer_id, other.account_id
FROM channel_audiences viewer
JOIN participants other USING (channel_id);

-- The same rules for one pair at a time, at a cost that does not depend on the caller's plan.
CREATE FUNCTION sees_account(viewer bigint, account bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM visible_accounts WHERE viewer_id = viewer AND account_id = account);
END $$;

CREATE FUNCTION sees_channel(viewer bigint, channel bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM visible_channels WHERE viewer_id = viewer AND channel_id = channel);
END $$;

CREATE FUNCTION takes_part(account bigint, channel bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM participants WHERE account_id = account AND channel_id = channel);
END $$;

CREATE FUNCTION may_answer(ask asks, account bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN account <> ask.author_id AND takes_part(account, ask.channel_id) AND CASE
        WHEN ask.to_ids = '{}' THEN (SELECT kind = 'USER' FROM accounts WHERE id = account)
        ELSE account = ANY (ask.to_ids)
    END;
END $$;

-- Pausing is no part of this: it ends an agent's streams, which then resume without a gap.
CREATE VIEW audiences AS
SELECT 'participants'::text AS audience, channel_id AS scope_id, account_id FROM participants
UNION ALL
SELECT 'viewers', channel_id, viewer_id FROM visible_channels
UNION ALL
SELECT 'viewers', group_id, viewer_id FROM visible_groups
UNION ALL
SELECT 'viewers', account_id, viewer_id FROM visible_accounts
UNION ALL
SELECT 'organization', organization_id, account_id FROM organization_members
UNION ALL
SELECT 'self', id, id FROM accounts;

-- Every write in a channel starts here. Changes of participation take the same lock, so the
-- check after it holds until commit. docs/architecture.md gives the order of locks.
CREATE FUNCTION enter_channel(caller bigint, channel bigint, what text) RETURNS channels
LANGUAGE plpgsql AS $$
DECLARE
    entered channels;
BEGIN
    -- Asked before the lock too: an outsider must neither hold it nor be seen to wait for it.
    SELECT * INTO entered FROM channels WHERE id = channel AND takes_part(caller, channel)
    FOR NO KEY UPDATE;
    IF NOT (FOUND AND takes_part(caller, channel)) THEN
        PERFORM refuse_as_missing(what);
    END IF;
    RETURN entered;
END $$;

CREATE FUNCTION refuse_if_archived(archived boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF archived THEN
        PERFORM refuse('FAILED_PRECONDITION',
            'The channel is archived. A user in it can unarchive it.');
    END IF;
END $$;
