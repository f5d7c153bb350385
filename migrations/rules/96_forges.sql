-- A ref is always looked up among the links of its own organization.

-- Both are null for a tracker key.
CREATE FUNCTION ref_repository(ref text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN nullif(split_part(ref, '#', 1), ref);

CREATE FUNCTION ref_number(ref text) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN nullif(split_part(ref, '#', 2), '')::bigint;

CREATE FUNCTION refs_in(tasks jsonb, halt jsonb) RETURNS SETOF text LANGUAGE sql IMMUTABLE AS $$
    SELECT jsonb_array_elements_text(jsonb_path_query_array(tasks, '$[*].all_refs[*]'))
    UNION ALL
    SELECT halt ->> 'ref'
$$;

CREATE VIEW linked_boards AS
SELECT link.id AS link_id, link.repository, b.agent_id, b.tasks, b.halt
FROM linked_repositories link
JOIN organization_members m USING (organization_id)
JOIN boards b ON b.agent_id = m.account_id
JOIN accounts agent ON agent.id = b.agent_id
WHERE agent.retired_at IS NULL;

CREATE FUNCTION agents_naming(link bigint, number bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
    SELECT agent_id FROM linked_boards, concat(repository, '#', number) ref
    WHERE link_id = link AND (halt ->> 'ref' = ref
        OR tasks @> jsonb_build_array(jsonb_build_object('all_refs', jsonb_build_array(ref))))
$$;

CREATE FUNCTION watch_new_refs() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    organization bigint;
BEGIN
    SELECT organization_id INTO organization FROM accounts agent
    WHERE id = NEW.agent_id
        AND EXISTS (SELECT FROM linked_repositories WHERE organization_id = agent.organization_id);
    IF FOUND THEN
        PERFORM enqueue(link.id, 'REF', ref_number(ref))
        FROM (SELECT refs_in(NEW.tasks, NEW.halt) EXCEPT SELECT refs_in(OLD.tasks, OLD.halt)) n (ref)
        JOIN linked_repositories link
            ON link.organization_id = organization AND link.repository = ref_repository(ref)
        ORDER BY ref;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER watch_new_refs AFTER UPDATE OF tasks, halt ON boards FOR EACH ROW
EXECUTE FUNCTION watch_new_refs();

CREATE FUNCTION start_mirror() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    mirroring bigint;
BEGIN
    SELECT d.id INTO mirroring
    FROM channels c
    JOIN linked_repositories link USING (organization_id)
    JOIN destinations d ON d.id = link.id
    WHERE c.id = NEW.channel_id AND link.repository = ref_repository(NEW.ref) AND link.mirror_asks
    FOR KEY SHARE OF d;
    IF FOUND THEN
        NEW.mirror_state := 'PENDING';
        INSERT INTO ask_mirrors (ask_id, link_id, number)
        VALUES (NEW.id, mirroring, ref_number(NEW.ref));
        PERFORM enqueue(mirroring, 'MIRROR', NEW.id);
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER start_mirror BEFORE INSERT ON asks FOR EACH ROW
WHEN (NEW.ref IS NOT NULL) EXECUTE FUNCTION start_mirror();

CREATE FUNCTION update_mirror() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue(link_id, 'MIRROR', ask_id) FROM ask_mirrors WHERE ask_id = NEW.id;
    RETURN NULL;
END $$;

-- Deleting a message rewrites the questions of its asks, so this sees that too.
CREATE TRIGGER update_mirror AFTER UPDATE OF state, questions ON asks FOR EACH ROW
WHEN (NEW.mirror_state <> 'NONE') EXECUTE FUNCTION update_mirror();

CREATE FUNCTION set_mirror_state(ask bigint, new_state text, url text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    changed asks;
BEGIN
    UPDATE asks SET mirror_state = new_state, mirror_url = coalesce(url, mirror_url)
    WHERE id = ask AND mirror_state <> new_state
    RETURNING * INTO changed;
    IF FOUND THEN
        PERFORM emit_message_updated(changed.channel_id, changed.message_id, NULL);
    END IF;
END $$;
