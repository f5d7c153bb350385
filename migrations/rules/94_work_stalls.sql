-- What the check for stalls needs to know of work items.

-- An item that was freed from a silent holder still counts as its own, until the holder is back or
-- somebody sees to the item. Otherwise the stall would end while the work still lay undone.
CREATE VIEW unfinished_claims AS
SELECT agent_id,
    (SELECT max(at) FROM work_changes WHERE item_id = held.id AND kind = 'CLAIMED') AS claimed_at
FROM (
    SELECT assignee_id AS agent_id, id FROM work_items WHERE state = 'CLAIMED'
    UNION ALL
    SELECT former_assignee_id, item_id FROM work_changes freed
    WHERE kind = 'FREED'
        AND at > (SELECT last_seen_at FROM presences WHERE agent_id = former_assignee_id)
        AND id = (SELECT max(id) FROM work_changes WHERE item_id = freed.item_id)
        AND takes_part(former_assignee_id, channel_id)
) held;

CREATE FUNCTION ready_work_since(account bigint) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT min(updated_at) FROM work_items
        WHERE assignee_id = account AND state = 'OPEN' AND unfinished_before = 0);
END $$;

CREATE FUNCTION last_ended_work_at(account bigint) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT max(updated_at) FROM work_items
        WHERE assignee_id = account AND state IN ('DONE', 'FAILED'));
END $$;

-- When an item last stopped being the account's, without its having finished or failed it.
CREATE FUNCTION last_lost_work_at(account bigint) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT max(at) FROM work_changes
        WHERE former_assignee_id = account
            AND kind IN ('RELEASED', 'HANDED_OVER', 'REASSIGNED', 'CANCELLED'));
END $$;
