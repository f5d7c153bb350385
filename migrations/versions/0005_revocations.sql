-- Hashes of ended credentials, replaced passwords and deleted destinations. Only a restore reads
-- them: that a row is missing does not tell whether it was ended or never reached this database.
CREATE TABLE revocations (fingerprint bytea PRIMARY KEY);

-- What was revoked before this time is not in `revocations`. Empty when nothing was.
CREATE TABLE revocations_start (started_at timestamptz NOT NULL);
INSERT INTO revocations_start SELECT now() FROM server_secret;
