"""The current state of one workspace's memories, kept fresh, and look-ups in it."""
