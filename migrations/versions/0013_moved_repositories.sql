ALTER TABLE linked_repositories
    ADD COLUMN moved_to text,  -- owner/name since a renaming or a transfer
    ADD COLUMN unreadable text[] NOT NULL DEFAULT '{}';  -- sources of checks that refuse the token

-- More is now read from each reply than was kept of these.
UPDATE forge_refs SET replies = '{}';
