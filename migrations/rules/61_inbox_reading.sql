-- Reading an inbox at a cost that does not follow its size.
--
-- An account's unread items fall into queues: one for each reason and source, which is the channel
-- or, for an item without one, the sender. A queue is one stretch of the index inbox_items_unread,
-- oldest first, and shows or is hidden as a whole. So a read steps from queue to queue, and takes
-- only what it needs from each.

CREATE FUNCTION queued_items(account bigint, wanted text, source bigint) RETURNS SETOF inbox_items
LANGUAGE sql STABLE AS $$
    SELECT * FROM inbox_items
    WHERE account_id = account AND reason = wanted AND coalesce(channel_id, from_id) = source
        AND state = 'UNREAD'
$$;

-- The queues that an inbox shows.
CREATE FUNCTION inbox_queues(account bigint, reasons text[])
RETURNS TABLE (reason text, source_id bigint) LANGUAGE sql STABLE AS $$
    WITH RECURSIVE queues AS (
        SELECT DISTINCT unnest(reasons) AS reason, 0::bigint AS source_id, false AS shows
        UNION ALL
        SELECT queues.reason, next.source_id, inbox_shows(next.item)
        FROM queues, LATERAL (
            SELECT item, coalesce(channel_id, from_id) AS source_id FROM inbox_items item
            WHERE account_id = account AND item.reason = queues.reason AND state = 'UNREAD'
                AND coalesce(channel_id, from_id) > queues.source_id
            ORDER BY coalesce(channel_id, from_id), id LIMIT 1) next)
    SELECT reason, source_id FROM queues WHERE shows
$$;

-- A few unread items that include the oldest `size` past `after`. Those can be only in the `size`
-- queues that start earliest, so no others are read.
CREATE FUNCTION inbox_front(account bigint, reasons text[], after bigint, size integer)
RETURNS SETOF inbox_items LANGUAGE sql STABLE AS $$
    SELECT item.*
    FROM (
        SELECT queue.* FROM inbox_queues(account, reasons) queue, LATERAL (
            SELECT id FROM queued_items(account, queue.reason, queue.source_id)
            WHERE id > after ORDER BY id LIMIT 1) next
        ORDER BY next.id LIMIT size
    ) earliest, LATERAL (
        SELECT * FROM queued_items(account, earliest.reason, earliest.source_id)
        WHERE id > after ORDER BY id LIMIT size) item
$$;

-- Returns how many of the items the inbox still showed.
CREATE FUNCTION acknowledge_items(account bigint, reasons text[], ids bigint[]) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    queue record;
    in_queue integer;
    acknowledged integer := 0;
    -- PostgreSQL 15 narrows this index by a range of ids but not by a list.
    lowest CONSTANT bigint := min(id) FROM unnest(ids) id;
    highest CONSTANT bigint := max(id) FROM unnest(ids) id;
BEGIN
    FOR queue IN SELECT * FROM inbox_queues(account, reasons) LOOP
        UPDATE inbox_items SET state = 'ACKNOWLEDGED', acknowledged_at = clock()
        WHERE account_id = account AND reason = queue.reason AND state = 'UNREAD'
            AND coalesce(channel_id, from_id) = queue.source_id
            AND id BETWEEN lowest AND highest AND id = ANY (ids);
        GET DIAGNOSTICS in_queue = ROW_COUNT;
        acknowledged := acknowledged + in_queue;
        EXIT WHEN acknowledged = cardinality(ids);
    END LOOP;
    RETURN acknowledged;
END $$;

-- Whether an item tells its account of a message, and so is among that message's receipts.
CREATE FUNCTION is_receipt(reason text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN reason NOT IN ('ANSWER', 'LOOP_GUARD');

-- Who was told of a message, whether or not the items have been pruned.
CREATE VIEW receipts AS
SELECT message_id, id AS item_id, account_id, reason, state, acknowledged_at
FROM inbox_items WHERE is_receipt(reason)
UNION ALL
SELECT message_id, item_id, account_id, reason, state, acknowledged_at
FROM folded_receipts,
    unnest(item_ids, account_ids, acknowledged_ats) one (item_id, account_id, acknowledged_at);
