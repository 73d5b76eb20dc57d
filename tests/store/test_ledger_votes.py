def test_votes_follow_this_workspaces_feedback_and_anothers(project):
    project.memory("retry", "Retry once")
    project.memory("cache", "Warm the cache")
    mine, other = project.open(), project.open()
    memories = [mine.get("retry"), mine.get("cache")]
    mine.record_access(memories)
    assert mine.library.ledger.votes(memories) == [(0, 0), (0, 0)]
    other.feedback("retry", helpful=True)
    assert mine.library.ledger.votes(memories) == [(1, 0), (0, 0)]
    mine.feedback("cache", helpful=False)
    assert mine.library.ledger.votes(memories) == [(1, 0), (0, 1)]
