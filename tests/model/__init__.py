"""The model test of who sees what.

`world.py` states the rules in plain Python, and shares no code with the server. In each game,
random users and agents of two organizations change trees, groups, channels, members, messages,
attachments, reactions, asks and boards.

- Each call must be accepted or refused as the model says, and cost what it says. A refusal about a
  hidden target must equal the one about a missing target.
- After each accepted step, every account's live events must equal those of the `events` query and
  show only what it may see. A client that only applies them must hold the right state.
- For one account a step, and for all at the end, lists, counts, search and nested fields must give
  what the model says, and a client that was away must catch up to the same state.

Games are played one call at a time with the clock left alone, so they find no races or expiry.
"""
