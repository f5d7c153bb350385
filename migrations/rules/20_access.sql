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

-- A channel that nobody takes part in, for the user who left it last.
CREATE VIEW reclaimable_channels AS
SELECT c.last_user_id AS viewer_id, c.id AS channel_id
FROM channels c
WHERE c.last_user_id IS NOT NULL AND EXISTS (
    SELECT FROM organization_members
    WHERE account_id = c.last_user_id AND organization_id = c.organization_id);

CREATE VIEW visible_channels AS
SELECT account_id AS viewer_id, channel_id FROM participants
UNION ALL
SELECT viewer_id, channel_id FROM channel_audiences
UNION ALL
SELECT viewer_id, channel_id FROM reclaimable_channels;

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

CREATE FUNCTION sees_group(viewer bigint, channel_group bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM visible_groups WHERE viewer_id = viewer AND group_id = channel_group);
END $$;

CREATE FUNCTION takes_part(account bigint, channel bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM participants WHERE account_id = account AND channel_id = channel);
END $$;

CREATE FUNCTION all_take_part(account_ids bigint[], channel_ids bigint[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM unnest(account_ids, channel_ids) pair (account, channel)
        WHERE NOT EXISTS (
            SELECT FROM participants WHERE account_id = account AND channel_id = channel OFFSET 0));
END $$;

CREATE FUNCTION may_answer(ask asks, account bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN account <> ask.author_id AND takes_part(account, ask.channel_id) AND CASE
        WHEN ask.to_ids = '{}' THEN (SELECT kind = 'USER' FROM accounts WHERE id = account)
        ELSE account = ANY (ask.to_ids)
    END;
END $$;

-- An item about a channel shows only while its account takes part there.
CREATE FUNCTION inbox_shows(item inbox_items) RETURNS boolean LANGUAGE sql STABLE
RETURN item.state = 'UNREAD' AND CASE
    WHEN item.channel_id IS NULL THEN sees_account(item.account_id, item.from_id)
    ELSE takes_part(item.account_id, item.channel_id)
END;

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

-- Every write in a channel starts here: it locks `channels`, each for the writer at the same index,
-- who must take part. Changes of participation take the same lock, so that holds until commit.
-- Returns the channels that it locked: without `wait`, only those that were free. `what` names the
-- target in a refusal. docs/architecture.md gives the order of locks.
CREATE FUNCTION lock_channels(writers bigint[], channel_ids bigint[], wait boolean, what text)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    locked bigint[];
BEGIN
    IF wait THEN
        -- Asked before the lock too: an outsider must not be seen to wait for it.
        locked := ARRAY(
            SELECT id FROM channels
            WHERE id = ANY (channel_ids) AND all_take_part(writers, channel_ids)
            ORDER BY id FOR NO KEY UPDATE);
    ELSE
        locked := ARRAY(
            SELECT id FROM channels WHERE id = ANY (channel_ids) FOR NO KEY UPDATE SKIP LOCKED);
    END IF;
    IF (wait AND locked = '{}') OR NOT all_take_part(writers, channel_ids) THEN
        PERFORM refuse_as_missing(what);
    END IF;
    RETURN locked;
END $$;

CREATE FUNCTION lock_channel(writer bigint, channel bigint, what text) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (lock_channels(ARRAY[writer], ARRAY[channel], true, what))[1];
END $$;

CREATE FUNCTION refuse_if_archived(archived boolean, channel bigint DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF archived THEN
        PERFORM refuse('FAILED_PRECONDITION', CASE
            WHEN EXISTS (SELECT FROM channels WHERE id = channel AND kind = 'DIRECT' AND deserted)
            THEN 'Nobody is left to write to in this direct channel, so it is archived.'
            ELSE 'The channel is archived. A user in it can unarchive it.' END);
    END IF;
END $$;
