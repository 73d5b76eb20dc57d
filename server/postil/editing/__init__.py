"""A memory file that is open in an editor: completion, backlinks and renaming."""
