"""Starts the `anamnesis` command. Most of a short one's time is imports, so they come late."""

import atexit
import gc
import os
import sys


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Arguments, paths and pipes would all be garbled, and only a new interpreter can mend that.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Imports make objects that last, and collecting over them would take a third of their time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Its products are small, and its idle threads spin on the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] == ["hook"]:
        from anamnesis.integrations import hooks

        hooks.main(sys.argv[2:])
    else:
        from anamnesis import cli

        cli.main()


if __name__ == "__main__":
    main()
