"""A small history with one fix that says why."""

PROXY = """\
def forward(request):
    headers = pick(request, ["Range", "Accept"])
    return send(request.url, headers)
"""
TITLE = "proxy: stop forwarding the user agent"
REASON = f"""{TITLE}

Some hosts refuse browsers that they do not know, because they take them for
scrapers. The proxy must therefore never pass that header on, otherwise images fail.

Signed-off-by: Someone <someone@example.com>
"""
QUESTION = "why is the user agent not forwarded"


def commit_fix(project):
    """Commit the fix among a few commits without a reason, and return its hash."""
    project.write("web/proxy.py", PROXY.replace('"Accept"', '"Accept", "User-Agent"'))
    project.commit("Add the media proxy", "2026-01-01T10:00:00Z")
    project.write("web/proxy.py", PROXY)
    fix = project.commit(REASON, "2026-03-01T09:12:00Z")
    project.write("feeds.py", "def parse(text):\n    return text.split()\n")
    project.commit("Parse feeds", "2026-04-01T10:00:00Z")
    return fix
