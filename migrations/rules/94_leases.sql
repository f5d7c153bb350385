-- store/fleet/leases.py describes leases.

-- A lease stops being live by itself, and its row is then removed under the lock of its scope.
CREATE VIEW lease_rows AS
SELECT l.id, l.organization_id, l.holder_id, holder, l.channel_id, l.scope, l.scope_key, l.paths,
    l.note, l.granted, l.behind_ids, l.created_at, expires_at,
    expires_at > clock() AND holder.retired_at IS NULL
        AND (l.channel_id IS NULL OR EXISTS (
            SELECT FROM participants
            WHERE account_id = l.holder_id AND channel_id = l.channel_id
                AND (joined_at IS NULL OR joined_at <= l.created_at)))
        AND EXISTS (
            SELECT FROM organization_members
            WHERE account_id = l.holder_id AND organization_id = l.organization_id) AS live
FROM leases l
JOIN profiles holder ON holder.id = l.holder_id
CROSS JOIN LATERAL (
    SELECT coalesce(
        least(CASE WHEN l.granted THEN l.renewed_at + l.duration END,
            hold_ends_at(l.holder_id, l.renewed_at, l.silence_limit)),
        l.renewed_at + interval '1 hour') AS expires_at
) ending;

-- Its holder's owner set sees a lease, and so do the participants of the channel that shares it.
CREATE FUNCTION sees_lease(viewer bigint, lease lease_rows) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM organization_members
        WHERE account_id = viewer AND organization_id = lease.organization_id
            AND owner_id = coalesce((lease.holder).owner_id, lease.holder_id)
    ) OR takes_part(viewer, lease.channel_id);
END $$;

CREATE FUNCTION announce_lease(lease leases, actor bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM emit_own_leases_changed(account, account, actor)
    FROM (SELECT DISTINCT unnest(ARRAY[id, owner_id]) FROM accounts WHERE id = lease.holder_id)
        hearer (account);
    IF lease.channel_id IS NOT NULL THEN
        PERFORM emit_shared_leases_changed(lease.channel_id, lease.channel_id, actor);
    END IF;
END $$;
