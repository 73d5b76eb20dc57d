"""The reasons in git's history. Commits are not memories, but memories are made from them."""
