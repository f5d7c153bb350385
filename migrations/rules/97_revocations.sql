-- Triggers fill `revocations`, so that no way of ending access can forget to.

CREATE FUNCTION password_fingerprint(password_hash text) RETURNS bytea LANGUAGE sql STABLE
RETURN sha256(convert_to(password_hash, 'UTF8'));

-- With the time, since another server may have used the same id.
CREATE FUNCTION destination_fingerprint(id bigint, created_at timestamptz) RETURNS bytea
LANGUAGE sql STABLE RETURN sha256(int8send(id) || timestamptz_send(created_at));

CREATE FUNCTION record_revocation() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    ended bytea;
BEGIN
    CASE TG_TABLE_NAME
        WHEN 'credentials' THEN ended := OLD.secret_hash;
        WHEN 'destinations' THEN ended := destination_fingerprint(OLD.id, OLD.created_at);
        WHEN 'accounts' THEN ended := password_fingerprint(OLD.password_hash);
    END CASE;
    INSERT INTO revocations VALUES (ended) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER record_revocation AFTER DELETE ON credentials FOR EACH ROW
WHEN (OLD.expires_at IS NULL OR OLD.expires_at > clock()) EXECUTE FUNCTION record_revocation();

CREATE TRIGGER record_revocation AFTER DELETE ON destinations FOR EACH ROW
EXECUTE FUNCTION record_revocation();

CREATE TRIGGER record_revocation AFTER UPDATE OF password_hash ON accounts FOR EACH ROW
WHEN (OLD.password_hash <> NEW.password_hash) EXECUTE FUNCTION record_revocation();
