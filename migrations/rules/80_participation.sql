-- The caller of each function here that writes must hold the organization's lock, which
-- organizations.lock() takes in the store. They take the channels' locks themselves.

CREATE FUNCTION direct_name(parties bigint[]) RETURNS TABLE (name text, name_key text)
LANGUAGE sql STABLE AS $$
    SELECT 'dm-' || string_agg(handle, '-' ORDER BY handle_key),
        'dm-' || string_agg(handle_key, '-' ORDER BY handle_key)
    FROM accounts WHERE id = ANY (parties)
$$;

-- Who should take part in a channel: its live members, and their owners as overseers.
CREATE FUNCTION entitled(channel channels) RETURNS TABLE (account_id bigint, overseer boolean)
LANGUAGE sql STABLE AS $$
    WITH named AS (
        SELECT a.id, a.owner_id, a.retired_at
        FROM memberships m JOIN accounts a ON a.id = m.account_id
        WHERE m.channel_id = channel.id
        UNION ALL
        SELECT a.id, a.owner_id, a.retired_at
        FROM accounts a
        WHERE channel.membership = 'TREE' AND a.owner_id = channel.audience_owner_id
            AND (a.kind = 'USER' OR channel.anchor_id = ANY (a.lineage))
    )
    SELECT claim.account_id, bool_and(claim.overseer)
    FROM named
    CROSS JOIN LATERAL (VALUES (named.id, false), (named.owner_id, true)) claim (account_id, overseer)
    WHERE named.retired_at IS NULL AND EXISTS (
        SELECT FROM organization_members o
        WHERE o.organization_id = channel.organization_id AND o.account_id = named.id)
    GROUP BY claim.account_id
$$;

-- After its participants have changed: archives a channel that has none, or a direct one with fewer
-- than two parties. One whose members are fixed by what it is opens again when they are back; any
-- other waits for a user, since its name may have been taken. Returns whether it changed.
CREATE FUNCTION sync_desertion(c channels, gone bigint[], actor bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    too_few CONSTANT boolean := CASE c.kind
        WHEN 'DIRECT' THEN 2 > (
            SELECT count(*) FROM participants
            WHERE channel_id = c.id AND account_id = ANY (c.direct_ids))
        ELSE NOT EXISTS (SELECT FROM participants WHERE channel_id = c.id) END;
BEGIN
    IF too_few THEN
        UPDATE channels SET deserted = true, archived = true,
            was_archived = CASE WHEN deserted THEN was_archived ELSE archived END,
            -- Of users who go at once, one has removed the others.
            last_user_id = (
                SELECT a.id FROM accounts a
                WHERE a.id = ANY (gone) AND a.kind = 'USER' AND c.kind <> 'DIRECT'
                ORDER BY a.id = (SELECT owner_id FROM accounts WHERE id = actor) DESC, a.id LIMIT 1)
        WHERE id = c.id;
    ELSIF NOT c.deserted THEN
        RETURN false;
    ELSIF c.kind = 'CHANNEL' AND c.membership = 'EXPLICIT' THEN
        UPDATE channels SET last_user_id = NULL WHERE id = c.id;
    ELSE
        UPDATE channels SET last_user_id = NULL, deserted = false, archived = was_archived
        WHERE id = c.id;
    END IF;
    RETURN true;
END $$;

-- The only writer of `participants`: makes it match `entitled`, and tells those concerned.
-- With `quietly`, only newcomers hear of it.
CREATE FUNCTION sync_participants(channel bigint, actor bigint, quietly boolean DEFAULT false)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    c channels;
    gone bigint[];
    come bigint[];
BEGIN
    SELECT * INTO c FROM channels WHERE id = channel FOR NO KEY UPDATE;
    WITH wanted AS MATERIALIZED (
        SELECT * FROM entitled(c)
    ), removed AS (
        DELETE FROM participants
        WHERE channel_id = channel AND account_id = ANY (ARRAY(
            SELECT account_id FROM participants WHERE channel_id = channel
            EXCEPT SELECT account_id FROM wanted))
        RETURNING account_id
    ), added AS (
        INSERT INTO participants (channel_id, account_id, overseer, addressed, subscribed, joined_at)
        SELECT channel, account_id, overseer,
            coalesce(account_id = ANY (c.direct_ids) OR account_id = c.agent_id, false),
            c.membership = 'TREE' AND account_id = c.anchor_id,
            CASE WHEN c.membership <> 'TREE' THEN clock() END
        FROM (
            SELECT account_id, overseer FROM wanted
            EXCEPT SELECT account_id, overseer FROM participants WHERE channel_id = channel) news
        ON CONFLICT (channel_id, account_id) DO UPDATE SET overseer = excluded.overseer
        RETURNING account_id)
    SELECT ARRAY(TABLE removed), ARRAY(TABLE added) INTO gone, come;
    IF gone = '{}' AND come = '{}' THEN
        RETURN false;
    END IF;

    PERFORM emit_channel_left(account, channel, actor) FROM unnest(gone) account;
    IF NOT sync_desertion(c, gone, actor) AND quietly THEN
        PERFORM emit_own_channel_changed(account, channel, actor) FROM unnest(come) account;
    ELSE
        PERFORM emit_channel_changed(channel, actor);
    END IF;
    PERFORM end_asks_after_leaving(channel, gone, actor), free_work_after_leaving(channel, gone);
    RETURN true;
END $$;

CREATE FUNCTION sync_channels(ids bigint[], actor bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- All channel locks come first, in one order, before any lock that ranks after them.
    PERFORM FROM channels WHERE id = ANY (ids) ORDER BY id FOR NO KEY UPDATE;
    PERFORM sync_participants(id, actor) FROM (SELECT DISTINCT unnest(ids) AS id ORDER BY 1) c;
END $$;

-- Takes agents of one owner, just retired, out of their channels. The owner leaves with her last
-- one, unless no other owner set takes part: then she becomes a member, or the history would be
-- lost to everybody. A TREE channel that loses its anchor keeps the others, as a list of members.
CREATE FUNCTION remove_retired(agents bigint[], owner bigint, actor bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    joined bigint[] := ARRAY(
        SELECT DISTINCT channel_id FROM participants WHERE account_id = ANY (agents));
BEGIN
    PERFORM FROM channels WHERE id = ANY (joined) ORDER BY id FOR NO KEY UPDATE;
    WITH loosened AS (
        UPDATE channels SET membership = 'EXPLICIT'
        WHERE membership = 'TREE' AND anchor_id = ANY (agents)
        RETURNING id
    ), staying AS (
        UPDATE participants SET joined_at = clock()
        WHERE channel_id IN (TABLE loosened) AND account_id <> ALL (agents)
        RETURNING channel_id, account_id)
    INSERT INTO memberships (channel_id, account_id) TABLE staying;

    WITH dropped AS (DELETE FROM memberships WHERE account_id = ANY (agents) RETURNING channel_id)
    INSERT INTO memberships (channel_id, account_id)
    SELECT DISTINCT channel_id, owner FROM dropped
    WHERE NOT EXISTS (
        SELECT FROM participants p
        WHERE p.channel_id = dropped.channel_id AND p.account_id <> ALL (agents || owner))
    ON CONFLICT DO NOTHING;
    PERFORM sync_channels(joined, actor);
END $$;

-- After a change of parent or approval: recomputes lineage and pause from these agents down,
-- then the TREE channels that they entered or left.
CREATE FUNCTION sync_subtrees(tops bigint[], actor bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    changed bigint[];
    anchors bigint[];
    any_paused boolean;
BEGIN
    WITH RECURSIVE tree AS (
        SELECT a.id, coalesce(parent.lineage, '{}') || a.id AS lineage,
            NOT a.approved OR coalesce(parent.paused, false) AS paused, a.lineage AS was
        FROM accounts a LEFT JOIN accounts parent ON parent.id = a.parent_id
        WHERE a.id = ANY (tops)
        UNION ALL
        SELECT child.id, tree.lineage || child.id, tree.paused OR NOT child.approved, child.lineage
        FROM tree
        CROSS JOIN LATERAL (
            SELECT * FROM accounts WHERE parent_id = tree.id AND retired_at IS NULL OFFSET 0) child
    ), updated AS (
        UPDATE accounts a SET lineage = tree.lineage, paused = tree.paused
        FROM tree
        WHERE a.id = tree.id AND (a.lineage, a.paused) <> (tree.lineage, tree.paused)
        RETURNING a.id, tree.lineage, tree.was, tree.paused)
    SELECT ARRAY(SELECT id FROM updated UNION SELECT unnest(tops)),
        ARRAY(SELECT DISTINCT unnest(lineage || was) FROM updated WHERE lineage <> was),
        EXISTS (SELECT FROM updated WHERE paused)
    INTO changed, anchors, any_paused;
    IF any_paused THEN
        PERFORM announce_access_ended(tops[1]);
    END IF;

    PERFORM sync_channels(
        ARRAY(SELECT id FROM channels WHERE membership = 'TREE' AND anchor_id = ANY (anchors)), actor);
    PERFORM emit_account_changed(id, actor), announce_presence(id, true)
    FROM unnest(changed) id;
END $$;
