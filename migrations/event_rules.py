"""The SQL functions that are generated from the declarations in `core/event_kinds.py`."""

from crewline.core.event_kinds import EventKind

_INSERT = "INSERT INTO pending_events (kind, audience, scope_id, subject_id, actor_id, occurred_at)"


def event_rules() -> str:
    return "\n".join([*map(_emit_functions, EventKind), _predicates()])


def _emit_functions(kind: EventKind) -> str:
    """`emit_x([scope,] subject, actor)`, for one event and for arrays of them."""
    names = ["subject", "actor"] if kind.is_own_scope else ["scope", "subject", "actor"]
    values = f"'{kind.stored_as}', '{kind.audience}', {names[0]}, subject, actor, clock()"
    return f"""
        CREATE FUNCTION {kind.emit_function}({", ".join(f"{name} bigint" for name in names)})
        RETURNS void LANGUAGE plpgsql AS $$ BEGIN {_INSERT} VALUES ({values}); END $$;

        CREATE FUNCTION {kind.emit_function}({", ".join(f"{name}s bigint[]" for name in names)})
        RETURNS void LANGUAGE plpgsql AS $$ BEGIN
            {_INSERT} SELECT {values}
            FROM unnest({", ".join(f"{name}s" for name in names)}) given ({", ".join(names)});
        END $$;
    """


def _predicates() -> str:
    merging = ", ".join(f"'{kind.stored_as}'" for kind in EventKind if kind.merges)
    conditions = "\n".join(
        f"WHEN kind = '{kind.stored_as}' AND audience = '{kind.audience}' THEN {kind.holds_while}"
        for kind in EventKind
        if kind.holds_while != "true"
    )
    return f"""
        CREATE FUNCTION event_merges(kind text) RETURNS boolean LANGUAGE sql IMMUTABLE
        RETURN kind IN ({merging});

        CREATE FUNCTION event_holds(kind text, audience text, scope bigint, subject bigint)
        RETURNS boolean LANGUAGE sql STABLE RETURN CASE {conditions} ELSE true END;
    """
