"""The front end for coding agents' hooks: the briefing at the start, and memories after a tool call."""
