"""Commands that show what agents are doing: their boards and their presence. They only read."""
