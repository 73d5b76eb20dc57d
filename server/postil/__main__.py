"""Where the `postil` command starts."""

import gc
import sys

from postil.store import walk_ahead


def start() -> None:
    # Importing and indexing make many objects and almost no cycles, so collect seldom.
    gc.set_threshold(100_000, 20, 20)
    arguments = sys.argv[1:]
    # These two follow each of an agent's tool calls, so they do without the command line's imports.
    if arguments[:-1] == ["hook", "--for"]:
        from postil.hooks import after_tool

        after_tool.main(arguments[-1], prepare=walk_ahead.start)
    if arguments == ["brief", "--for", "cursor", "--on", "next"]:
        from postil.hooks import briefing

        briefing.after_each_call("cursor")
        return
    # With `-`, a command first waits for its input, and the files may change meanwhile.
    if arguments[:1] in (["recall"], ["list"], ["show"]) and "-" not in arguments:
        walk_ahead.start()
    from postil.cli.main import main

    main()


if __name__ == "__main__":
    start()
