"""From a query to an answer, or to the briefing."""
