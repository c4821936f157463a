"""The entry point. A hook is reached without importing the command line, which costs more than the hook's work."""

import gc
import sys
import time

from cmem.imports import deferring


def main() -> None:
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    with deferring("urllib.parse", "quote_from_bytes"):  # saves a hook 4%
        import pathlib  # noqa: F401
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        began = time.time()
        try:
            from cmem import hook
        except Exception as error:  # a broken install must not block the agent either
            print(f"cmem: cannot start: {error}", file=sys.stderr)
            return
        hook.main(arguments[1:], began)
    elif arguments == ["job"]:
        from cmem import jobs

        jobs.main()
    else:
        from cmem.cli import entry

        entry.main(arguments)


if __name__ == "__main__":
    main()
