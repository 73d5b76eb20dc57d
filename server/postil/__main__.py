"""Where the `postil` command starts."""

import gc
import sys


def start() -> None:
    # Importing and indexing make many objects and almost no cycles, so collect seldom.
    gc.set_threshold(50_000, 20, 20)
    if sys.argv[1:-1] == ["hook", "--for"]:
        # This follows each of an agent's tool calls, so it does without the command line's imports.
        from postil.hooks import after_tool

        after_tool.main(sys.argv[-1])
    from postil.cli.main import main

    main()


if __name__ == "__main__":
    start()
