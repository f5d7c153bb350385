-- store/messages/attachments.py describes the life of an attachment.

-- Gives a new message its author's uploads.
CREATE FUNCTION post_attachments(message bigint, author bigint, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    posted integer;
BEGIN
    UPDATE attachments SET message_id = message, expires_at = NULL
    WHERE id = ANY (ids) AND uploader_id = author AND expires_at > clock();
    GET DIAGNOSTICS posted = ROW_COUNT;
    IF posted = cardinality(ids) THEN
        RETURN;
    ELSIF EXISTS (
        SELECT FROM attachments WHERE id = ANY (ids) AND uploader_id = author AND message_id <> message
    ) THEN
        PERFORM refuse('FAILED_PRECONDITION',
            'An attachment is already in another message. Upload it again to post it again.');
    END IF;
    PERFORM refuse_as_missing('An attachment (an upload expires if it is not posted)');
END $$;

-- Nobody can reach them after this. Their bytes go later, since that can take too long for a
-- transaction that holds a channel.
CREATE FUNCTION discard_attachments(ids bigint[]) RETURNS void LANGUAGE sql AS $$
    WITH gone AS (DELETE FROM attachments WHERE id = ANY (ids) RETURNING id, object_key)
    INSERT INTO discarded_attachments TABLE gone
$$;

CREATE FUNCTION discard_attachments_of(message_ids bigint[]) RETURNS void LANGUAGE sql
RETURN discard_attachments(ARRAY(SELECT id FROM attachments WHERE message_id = ANY (message_ids)));

-- A step of pruning.
CREATE FUNCTION prune_uploads(most integer) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    expired CONSTANT bigint[] := ARRAY(
        SELECT id FROM attachments WHERE expires_at <= clock() LIMIT most FOR UPDATE SKIP LOCKED);
BEGIN
    PERFORM discard_attachments(expired);
    RETURN cardinality(expired) = most;
END $$;
