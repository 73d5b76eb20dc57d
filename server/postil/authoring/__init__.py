"""Creating, changing, forgetting and importing memories."""
