-- An upload. Its row is made before its bytes arrive, so that they count against the quota.
CREATE TABLE attachments (
    id bigint PRIMARY KEY DEFAULT nextval('ids'),
    uploader_id bigint NOT NULL,
    owner_id bigint NOT NULL,  -- the user whose quota it uses
    name text NOT NULL,
    size bigint NOT NULL,
    object_key text,  -- in the bucket. Null if the bytes are in `attachment_chunks`
    tag text,  -- a keyed hash of the name and the bytes. Null until all of them are stored
    media_type text,
    width integer,
    height integer,
    thumbnail bytea,
    message_id bigint,
    expires_at timestamptz,
    CHECK ((message_id IS NULL) <> (expires_at IS NULL))
);
CREATE INDEX attachments_by_owner ON attachments (owner_id) INCLUDE (size);
CREATE INDEX attachments_by_message ON attachments (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX attachments_by_expiry ON attachments (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE attachment_chunks (
    attachment_id bigint NOT NULL,
    ordinal integer NOT NULL,  -- from 0. All but the last hold 1 MiB
    content bytea NOT NULL,
    PRIMARY KEY (attachment_id, ordinal)
);
-- Compressing them would take most of an upload's time.
ALTER TABLE attachment_chunks ALTER content SET STORAGE EXTERNAL;

-- Attachments that are gone, and whose bytes are still to be removed.
CREATE TABLE discarded_attachments (
    id bigint PRIMARY KEY,
    object_key text
);
