"""Lists every way in that a database holds, so that a restore can say which ones it changed."""

from dataclasses import dataclass

from crewline.store.database import Db
from crewline.store.records import reader


@dataclass(frozen=True)
class Access:
    holder: str  # @handle, or an organization's name
    kind: str
    id: str  # of the credential, destination, account, organization, group or channel
    description: str


@dataclass(frozen=True)
class AccessReport:
    still_ended: list[Access]
    works_again: list[Access]


# It must also run on replaced tables, so it reads only what revision 0002 has. The first column
# is equal in two databases only for the same access. Channels and groups go by id and not by name,
# since the operator need not be able to see them.
_LISTED = """
    WITH held (account_id, identity, kind, id, description) AS (
        SELECT account_id, secret_hash::text, kind, id, CASE kind
            WHEN 'KEY' THEN 'API key ' || id || coalesce(' (' || label || ')', '')
            WHEN 'SESSION' THEN 'sign-in' ELSE 'sign-in link' END
        FROM {schema}.credentials WHERE expires_at IS NULL OR expires_at > now()
        UNION ALL
        SELECT id, password_hash, 'PASSWORD', id, 'password as it was in the backup'
        FROM {schema}.accounts WHERE password_hash IS NOT NULL
        UNION ALL
        SELECT account_id, id::text, 'WEBHOOK', id, 'webhook to ' || origin FROM {schema}.webhooks
        UNION ALL
        SELECT id, '', 'AGENT', id, 'back from retirement (needs a new key)'
        FROM {schema}.accounts WHERE kind = 'AGENT' AND retired_at IS NULL
        UNION ALL
        SELECT id, '', 'APPROVAL', id, 'approval to run'
        FROM {schema}.accounts WHERE kind = 'AGENT' AND approved
        UNION ALL
        SELECT account_id, o.id::text, place.role, o.id, lower(place.role) || ' of ' || o.name
        FROM {schema}.organization_members m
        JOIN {schema}.organizations o ON o.id = m.organization_id
        JOIN (VALUES ('MEMBER'), ('ADMIN')) place (role) ON m.role IN (place.role, 'ADMIN')
        UNION ALL
        SELECT account_id, channel_id::text, 'CHANNEL', channel_id,
            'place in channel ' || channel_id
        FROM {schema}.participants
        UNION ALL
        SELECT owner_id, id::text, 'GROUP', id, 'sharing of group ' || id
        FROM {schema}.channel_groups WHERE visibility = 'SHARED'
    )
    SELECT (a.id, a.created_at, held.kind, identity)::text AS identity,
        '@' || a.handle AS holder, held.kind, held.id::text, description
    FROM held JOIN {schema}.accounts a ON a.id = held.account_id
    UNION ALL
    SELECT (d.id, d.created_at)::text, o.name, 'REPOSITORY', d.id::text, 'link to ' || repository
    FROM {schema}.linked_repositories link JOIN {schema}.destinations d USING (id)
    JOIN {schema}.organizations o ON o.id = link.organization_id
    ORDER BY holder, kind, id
"""
CREDENTIAL_KINDS = {"KEY", "SESSION", "CODE", "PASSWORD", "WEBHOOK", "REPOSITORY"}


async def listed(db: Db, schema: str) -> dict[str, Access]:
    records = await db.rows(_LISTED.format(schema=schema))
    read = reader(Access)
    return {record["identity"]: read(record) for record in records}
