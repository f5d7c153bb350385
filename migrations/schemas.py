"""Crewline's schemas, handled so that a role needs only to own them.

Creating or renaming a schema takes CREATE on the database, even with IF NOT EXISTS. So a schema
is made only if it is missing, and it is its contents that are dropped or moved.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from crewline.core.errors import StartupError
from crewline.migrations.connecting import Driver

TABLES = "crewline"
RULES = "crewline_rules"
REPLACED = "crewline_replaced"  # empty, except during a restore

# One at a time, since each may take others with it. A table comes before its own sequences.
_CONTENTS = """
    SELECT replace(type, 'statistics object', 'statistics') || ' ' || identity
    FROM (
        SELECT classid, objid FROM pg_depend
        LEFT JOIN pg_class ON (classid, objid) = ('pg_class'::regclass, pg_class.oid)
        WHERE (refclassid, refobjid, deptype)
            = ('pg_namespace'::regclass, to_regnamespace('{schema}'), 'n')
        ORDER BY relkind IS NOT DISTINCT FROM 'S', objid LIMIT 1
    ) first, pg_identify_object(classid, objid, 0)
"""


async def provide(driver: Driver, *names: str) -> bool:
    """Creates those that are missing. Returns whether any was."""
    absent = await driver.fetchval(
        "SELECT ARRAY(SELECT name FROM unnest($1::text[]) name WHERE to_regnamespace(name) ISNULL)",
        [TABLES, RULES, REPLACED],
    )
    if not (needed := [name for name in names if name in absent]):
        return False
    if not await driver.fetchval("SELECT has_database_privilege(current_database(), 'CREATE')"):
        role = await driver.fetchval("SELECT quote_ident(current_user)")
        statements = " ".join(f"CREATE SCHEMA {name} AUTHORIZATION {role};" for name in absent)
        raise StartupError(
            f"The role {role} may not create the schema {needed[0]}. Grant it CREATE on the"
            f" database, or have the database's owner run: {statements}"
        )
    await driver.execute("".join(f"CREATE SCHEMA {name};" for name in needed))
    return True


async def drop_rules(driver: Driver) -> None:
    await provide(driver, TABLES, RULES)
    await _empty(driver, RULES)
    await driver.execute(f"COMMENT ON SCHEMA {RULES} IS NULL")


@asynccontextmanager
async def tables_replaced(driver: Driver) -> AsyncIterator[None]:
    """In a transaction: the tables wait in `crewline_replaced` during the block, and then go."""
    if await _holds_anything(driver, REPLACED):
        raise StartupError(f"A restore needs the schema {REPLACED} empty. Nothing was changed.")
    await drop_rules(driver)
    is_temporary = await _holds_anything(driver, TABLES) and await provide(driver, REPLACED)
    await _take_out(driver, TABLES, f"ALTER %s SET SCHEMA {REPLACED}")
    yield
    if is_temporary:
        await driver.execute(f"DROP SCHEMA {REPLACED} CASCADE")
    else:
        await _empty(driver, REPLACED)


async def _holds_anything(driver: Driver, schema: str) -> bool:
    return await driver.fetchval(_CONTENTS.format(schema=schema)) is not None


async def _empty(driver: Driver, schema: str) -> None:
    await _take_out(driver, schema, "DROP %s CASCADE")


async def _take_out(driver: Driver, schema: str, statement: str) -> None:
    await driver.execute(f"""
        DO $$ DECLARE one text; BEGIN LOOP
            one := ({_CONTENTS.format(schema=schema)});
            EXIT WHEN one IS NULL;
            EXECUTE format('{statement}', one);
        END LOOP; END $$
    """)
