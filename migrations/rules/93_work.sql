-- store/fleet/work_items.py describes work items. The caller of a function here that writes must
-- hold the lock of the item's channel.

CREATE FUNCTION is_ready(item work_items) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN item.state = 'OPEN' AND item.unfinished_before = 0;

CREATE VIEW work_item_rows AS
SELECT id, channel_id, title, description, state, is_ready(w) AS ready,
    profile(created_by_id) AS created_by, profile(assignee_id) AS assignee, note, created_at,
    updated_at
FROM work_items w;

-- When a holder that stays silent loses what it has held since `since`. Null for a user, who has
-- no presence. After an outage, agents get time to come back.
CREATE FUNCTION hold_ends_at(holder bigint, since timestamptz, silence_limit interval)
RETURNS timestamptz LANGUAGE sql STABLE
RETURN (
    SELECT greatest(greatest(last_seen_at, since) + silence_limit,
        (SELECT max(at) FROM last_start) + least(silence_limit, interval '90 seconds'))
    FROM presences WHERE agent_id = holder);

-- The oldest ready item that is the account's or nobody's: two steps into one index.
CREATE FUNCTION next_ready_item(account bigint, channel bigint) RETURNS bigint
LANGUAGE sql STABLE
RETURN (
    SELECT min(next.id) FROM unnest(ARRAY[account, 0]) whose, LATERAL (
        -- The array keeps the assignee in the sort order, which only that index can then supply.
        SELECT id FROM work_items
        WHERE channel_id = channel AND coalesce(assignee_id, 0) = ANY (ARRAY[whose])
            AND state = 'OPEN' AND unfinished_before = 0
        ORDER BY coalesce(assignee_id, 0), id LIMIT 1) next);

-- Every item that comes after this one, however indirectly.
CREATE FUNCTION items_after(item bigint) RETURNS SETOF bigint LANGUAGE sql STABLE AS $$
    WITH RECURSIVE later (id) AS (
        SELECT item_id FROM work_dependencies WHERE after_id = item
        UNION
        SELECT next.item_id FROM later, LATERAL (
            SELECT item_id FROM work_dependencies WHERE after_id = later.id OFFSET 0) next)
    TABLE later
$$;

-- Posts a change in the topic `work`. It skips tell_participants(), so it fills no inbox.
CREATE FUNCTION post_work_line(item work_items, change work_changes, author bigint, note_words text)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    whom CONSTANT text := '@' || (profile(change.assignee_id)).handle;
    post new_post;
    stored stored_post;
BEGIN
    post.author_id := author;
    post.by_agent := change.actor_id IS NULL OR (profile(author)).kind = 'AGENT';
    post.channel_id := item.channel_id;
    post.topic_name := 'work';
    post.topic_key := 'work';
    post.streaming := false;
    post.words := item.title_words || coalesce(note_words, '')::tsvector;
    post.text := format(CASE change.kind
        WHEN 'CREATED' THEN 'Added work item %s' || coalesce(' for ' || whom, '')
        WHEN 'DONE' THEN 'Finished work item %s'
        WHEN 'HANDED_OVER' THEN 'Handed work item %s over to ' || whom
        WHEN 'REASSIGNED' THEN 'Reassigned work item %s to ' || coalesce(whom, 'nobody')
        WHEN 'REOPENED' THEN 'Reopened work item %s' || coalesce(' for ' || whom, '')
        WHEN 'FREED' THEN 'The server freed work item %s'
        ELSE initcap(change.kind) || ' work item %s'
    END, item.id) || ': ' || item.title || coalesce(E'\n\n' || change.note, '');
    stored := (store_messages(ARRAY[post], ARRAY[item.channel_id]))[1];
    PERFORM emit_message_posted(item.channel_id, stored.message_id, change.actor_id);
    IF stored.in_archived_topic THEN
        PERFORM bring_back_topic(item.channel_id, stored.topic_id, stored.author_id);
    END IF;
    RETURN stored.message_id;
END $$;

-- Gives WORK items to those of the recipients who take part. Returns who they were.
CREATE FUNCTION tell_of_work(recipients bigint[], item work_items, line bigint, sender bigint,
    says text, offer boolean DEFAULT false, guard_limit integer DEFAULT NULL)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    told CONSTANT bigint[] := ARRAY(
        SELECT account_id FROM participants
        WHERE channel_id = item.channel_id AND account_id = ANY (recipients));
    sentence CONSTANT text := format('Work item %s %s: %s', item.id, says, item.title);
BEGIN
    IF told = '{}' THEN
        RETURN told;
    ELSIF guard_limit IS NULL THEN
        INSERT INTO inbox_items (account_id, reason, from_id, channel_id, message_id, created_at,
            state, notice, work_item_id, is_offer)
        SELECT unnest(told), 'WORK', sender, item.channel_id, line, clock(), 'UNREAD', sentence,
            item.id, offer;
        PERFORM announce_inboxes(told, sender);
    ELSE
        PERFORM put_items(items_for(told, 'WORK', sender, item.channel_id, line, NULL), guard_limit);
        UPDATE inbox_items SET notice = sentence, work_item_id = item.id, is_offer = offer
        WHERE message_id = line AND reason = 'WORK' AND work_item_id IS NULL;
    END IF;
    RETURN told;
END $$;

-- Tells a ready item's assignee, or without one the channel's subscribers, but not `skipped`.
CREATE FUNCTION offer_work(item work_items, line bigint, sender bigint, skipped bigint[],
    guard_limit integer)
RETURNS bigint[] LANGUAGE sql
RETURN tell_of_work(
    ARRAY(
        SELECT item.assignee_id
        UNION
        SELECT account_id FROM participants
        WHERE item.assignee_id IS NULL AND channel_id = item.channel_id AND (addressed OR subscribed)
        EXCEPT SELECT unnest(skipped)),
    item, line, sender,
    CASE WHEN item.assignee_id IS NULL THEN 'is ready for anyone to claim'
        ELSE 'is ready for you to claim' END,
    true, guard_limit);

CREATE FUNCTION withdraw_offers(item bigint, actor bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    owners bigint[];
BEGIN
    WITH withdrawn AS (
        UPDATE inbox_items SET state = 'WITHDRAWN'
        WHERE work_item_id = item AND is_offer AND state IN ('UNREAD', 'HELD', 'SET_ASIDE')
        RETURNING account_id)
    SELECT ARRAY(TABLE withdrawn) INTO owners;
    PERFORM announce_inboxes(owners, actor);
END $$;

-- After an item is done. Whoever finished it is offered the next ones too, which wakes it.
CREATE FUNCTION advance_later_items(done bigint, line bigint, actor bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    later work_items;
BEGIN
    FOR later IN
        WITH counted AS (
            UPDATE work_items SET unfinished_before = unfinished_before - 1
            WHERE id = ANY (ARRAY(SELECT item_id FROM work_dependencies WHERE after_id = done))
            RETURNING *)
        SELECT * FROM counted WHERE state = 'OPEN' AND unfinished_before = 0 ORDER BY id
    LOOP
        UPDATE work_items SET updated_at = clock() WHERE id = later.id;
        PERFORM emit_work_item_changed(later.channel_id, later.id, actor),
            offer_work(later, line, actor, '{}', NULL);
    END LOOP;
END $$;

-- After an item has ended: tells its creator and, unless it is done, those of the items that it
-- now holds up. Each gets one inbox item. Returns who was told.
CREATE FUNCTION tell_of_ending(item work_items, line bigint, actor bigint) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    ending CONSTANT text := CASE item.state
        WHEN 'DONE' THEN 'is done' WHEN 'FAILED' THEN 'has failed' ELSE 'was cancelled' END;
    held_up bigint[] := '{}';
BEGIN
    IF item.state <> 'DONE' THEN
        held_up := tell_of_work(
            ARRAY(
                SELECT DISTINCT created_by_id FROM work_items
                WHERE id = ANY (ARRAY(SELECT items_after(item.id))) AND state = 'OPEN'
                    AND created_by_id <> actor),
            item, line, actor, ending || ', so your items after it cannot start');
    END IF;
    RETURN held_up || tell_of_work(
        ARRAY(SELECT item.created_by_id EXCEPT SELECT unnest(held_up || actor)),
        item, line, actor, ending);
END $$;

-- All that follows from a change to an item's row, which was `former` before: its history, its
-- event, its line in the channel and the inbox items.
CREATE FUNCTION record_work_change(former work_items, what text, actor bigint, remark text,
    note_words text, guard_limit integer)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    -- The server has no account, so what it frees is posted in the former holder's name.
    sender CONSTANT bigint := CASE what WHEN 'FREED' THEN former.assignee_id ELSE actor END;
    item work_items;
    change work_changes;
    line bigint;
    told bigint[] := ARRAY[sender];
BEGIN
    SELECT * INTO item FROM work_items WHERE id = former.id;
    INSERT INTO work_changes
        (item_id, channel_id, actor_id, former_assignee_id, assignee_id, at, kind, note)
    VALUES (item.id, item.channel_id, actor, former.assignee_id, item.assignee_id, clock(), what,
        remark)
    RETURNING * INTO change;
    PERFORM emit_work_item_changed(item.channel_id, item.id, actor);
    line := post_work_line(item, change, sender, note_words);
    IF what = 'EDITED' AND is_ready(item) = is_ready(former) THEN
        RETURN;
    END IF;

    PERFORM withdraw_offers(item.id, actor);
    IF is_ready(item) THEN
        -- Passing one item round and round is a loop. Handing on many different ones is not.
        told := told || offer_work(item, line, sender, told, CASE WHEN EXISTS (
            SELECT FROM work_changes WHERE item_id = item.id OFFSET 10) THEN guard_limit END);
    ELSIF item.state IN ('DONE', 'FAILED', 'CANCELLED') THEN
        told := told || tell_of_ending(item, line, sender);
    END IF;
    IF what = 'DONE' THEN
        PERFORM advance_later_items(item.id, line, actor);
    ELSIF what = 'FREED' AND item.created_by_id <> ALL (told) THEN
        PERFORM tell_of_work(ARRAY[item.created_by_id], item, line, sender, 'has lost its assignee');
    ELSIF former.state = 'CLAIMED' AND former.assignee_id <> ALL (told) THEN
        PERFORM tell_of_work(ARRAY[former.assignee_id], item, line, sender,
            'is no longer yours, so stop work on it');
    END IF;
END $$;

-- Takes an item from its assignee. `why` goes on from the assignee's handle.
CREATE FUNCTION free_work_item(item work_items, why text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE work_items SET state = 'OPEN', assignee_id = NULL, updated_at = clock()
    WHERE id = item.id;
    PERFORM record_work_change(item, 'FREED', NULL,
        format('@%s %s.', (profile(item.assignee_id)).handle, why), NULL, NULL);
END $$;

CREATE FUNCTION free_work_after_leaving(channel bigint, gone bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM free_work_item(w, CASE WHEN (profile(assignee_id)).retired_at IS NULL
        THEN 'left the channel' ELSE 'was retired' END)
    FROM work_items w
    WHERE assignee_id = ANY (gone) AND state IN ('OPEN', 'CLAIMED') AND channel_id = channel
    ORDER BY id;
END $$;

-- For retention. One that failed or was cancelled stays while another comes after it.
CREATE FUNCTION expired_work_items(channel bigint, cutoff timestamptz, size integer)
RETURNS bigint[] LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT id FROM work_items w
    WHERE channel_id = channel AND state IN ('DONE', 'FAILED', 'CANCELLED') AND updated_at <= cutoff
        AND (state = 'DONE' OR NOT EXISTS (SELECT FROM work_dependencies WHERE after_id = w.id))
    ORDER BY updated_at LIMIT size);
