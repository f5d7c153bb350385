"""What agents are doing: boards, presence, work items, leases, and who is blocked on whom.

A board is one row that only its agent writes, patched under that row's lock. Presence is derived
from the agent's last request and its pending asks, and an event is emitted only when it differs
from what was last announced. Blockers are worked out when they are read, and never stored.

A stall is what nobody may be about to clear. `stall_check` reads the `fleet_state`, has
`stall_causes` and `wakes` judge it, and gives each notice once.
"""
