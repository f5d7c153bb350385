ALTER TABLE channels
    ADD deserted boolean NOT NULL DEFAULT false,  -- archived since too few were left in it
    ADD was_archived boolean NOT NULL DEFAULT false,  -- before it was deserted
    ADD last_user_id bigint REFERENCES accounts;  -- who may take it back, while nobody takes part
CREATE INDEX channels_by_last_user ON channels (last_user_id) WHERE last_user_id IS NOT NULL;
CREATE INDEX channels_direct_by_party ON channels USING gin (direct_ids)
    WHERE direct_ids IS NOT NULL;
ALTER TABLE participants ADD title text;  -- what this account calls a direct channel
ALTER TABLE webhooks ADD label text;

-- What a direct channel was called for all becomes each one's own title for it.
WITH direct AS (
    SELECT c.id, c.name AS typed_name, c.display_name, usual.*
    FROM channels c, LATERAL (
        SELECT 'dm-' || string_agg(handle, '-' ORDER BY handle_key) AS name,
            'dm-' || string_agg(handle_key, '-' ORDER BY handle_key) AS name_key
        FROM accounts WHERE id = ANY (c.direct_ids)) usual
    WHERE c.kind = 'DIRECT' AND (c.display_name IS NOT NULL OR c.name <> usual.name)
), titled AS (
    UPDATE participants SET title = coalesce(direct.display_name, direct.typed_name)
    FROM direct WHERE channel_id = direct.id)
UPDATE channels c SET name = direct.name, name_key = direct.name_key, display_name = NULL
FROM direct WHERE c.id = direct.id;

-- A TREE channel whose anchor is retired gets a list of members, so that its owner can fill it.
WITH loosened AS (
    UPDATE channels c SET membership = 'EXPLICIT' FROM accounts anchor
    WHERE anchor.id = c.anchor_id AND c.membership = 'TREE' AND anchor.retired_at IS NOT NULL
    RETURNING c.id, anchor.owner_id, anchor.retired_at
), joined AS (
    UPDATE participants SET joined_at = loosened.retired_at FROM loosened
    WHERE channel_id = loosened.id AND account_id = loosened.owner_id
    RETURNING channel_id, account_id)
INSERT INTO memberships TABLE joined ON CONFLICT DO NOTHING;

UPDATE channels c SET deserted = true, was_archived = archived, archived = true
WHERE CASE c.kind
    WHEN 'DIRECT' THEN 2 > (
        SELECT count(*) FROM participants WHERE channel_id = c.id AND account_id = ANY (c.direct_ids))
    ELSE NOT EXISTS (SELECT FROM participants WHERE channel_id = c.id) END;

-- The log says who left last. Where it has forgotten, the owner of the last message's author gets
-- the channel, since she could read all of it; or, if nothing was written, its creator's.
WITH empty AS (
    SELECT id, created_by_id FROM channels c
    WHERE deserted AND kind <> 'DIRECT'
), leavers AS (
    SELECT DISTINCT ON (e.subject_id) e.subject_id AS id, leaver.id AS user_id
    FROM (
        SELECT scope_id, subject_id, actor_id, occurred_at FROM events WHERE kind = 'ChannelLeft'
        UNION ALL
        SELECT scope_id, subject_id, actor_id, occurred_at FROM pending_events
        WHERE kind = 'ChannelLeft') e
    JOIN accounts leaver ON leaver.id = e.scope_id AND leaver.kind = 'USER'
    LEFT JOIN accounts actor ON actor.id = e.actor_id
    WHERE EXISTS (TABLE empty) AND e.subject_id IN (SELECT id FROM empty)
    ORDER BY e.subject_id, e.occurred_at DESC, (actor.owner_id = leaver.id) IS TRUE DESC, leaver.id)
UPDATE channels c SET last_user_id = coalesce(leavers.user_id, (
    SELECT owner_id FROM accounts WHERE id = coalesce(
        (SELECT author_id FROM messages WHERE channel_id = c.id ORDER BY position DESC LIMIT 1),
        empty.created_by_id)))
FROM empty LEFT JOIN leavers USING (id) WHERE c.id = empty.id;

INSERT INTO pending_events (kind, audience, scope_id, subject_id, occurred_at)
SELECT 'ChannelChanged', 'viewers', id, id, now() FROM channels WHERE deserted;
