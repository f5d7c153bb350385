-- store/pruning.py says what is pruned and why. Each function is one small step, skips rows that
-- others have locked, and returns whether more may be due.

-- Handled items go a day after they came. Their receipts stay, many to a row.
CREATE FUNCTION prune_inbox_items(size integer) RETURNS boolean LANGUAGE sql AS $$
    WITH pruned AS (
        DELETE FROM inbox_items WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM inbox_items
            WHERE (state = 'WITHDRAWN' OR state = 'ACKNOWLEDGED' AND reason <> 'LOOP_GUARD')
                AND created_at <= clock() - interval '1 day'
            ORDER BY created_at LIMIT size FOR UPDATE SKIP LOCKED))
        RETURNING *
    ), folded AS (
        INSERT INTO folded_receipts
            (message_id, reason, state, item_ids, account_ids, acknowledged_ats)
        SELECT message_id, reason, state, array_agg(id ORDER BY id),
            array_agg(account_id ORDER BY id), array_agg(acknowledged_at ORDER BY id)
        FROM pruned WHERE message_id IS NOT NULL AND is_receipt(reason)
        GROUP BY message_id, reason, state)
    SELECT count(*) = size FROM pruned
$$;

-- The loop guard looks back one hour, but holds until it is released.
CREATE FUNCTION prune_loop_counts(size integer) RETURNS boolean LANGUAGE sql AS $$
    WITH pruned AS (
        DELETE FROM loop_counts WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM loop_counts
            WHERE NOT holding AND recent[1] <= clock() - interval '1 hour'
            LIMIT size FOR UPDATE SKIP LOCKED))
        RETURNING true)
    SELECT count(*) = size FROM pruned
$$;

-- For a day, a late answer is still told that its challenge has expired.
CREATE FUNCTION prune_challenges(size integer) RETURNS boolean LANGUAGE sql AS $$
    WITH pruned AS (
        DELETE FROM challenges WHERE id = ANY (ARRAY(
            SELECT id FROM challenges WHERE expires_at <= clock() - interval '1 day'
            LIMIT size FOR UPDATE SKIP LOCKED))
        RETURNING true)
    SELECT count(*) = size FROM pruned
$$;
