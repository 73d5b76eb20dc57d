from datetime import timedelta


def test_the_last_day_is_the_latest_with_any_work(project):
    workspace = project.open()
    present = workspace.clock()
    for days, text in ((9, "Too old"), (5, "Earlier"), (3, "Drained the queue"), (0, "Began the retry")):
        workspace.checkpoint(text, created=present - timedelta(days=days), next=f"After {days}")

    def titles(standup):
        return [hit.memory.title for projects in standup.days.values() for hit in projects["shop"]]

    day = workspace.standup()
    assert titles(day) == ["Drained the queue", "Began the retry"]
    assert day.first_day == (present - timedelta(days=3)).astimezone().date()
    assert day.next_steps == {"shop": "After 0"} and day.incomplete is None
    assert titles(workspace.standup("week")) == ["Earlier", "Drained the queue", "Began the retry"]
