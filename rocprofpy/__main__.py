"""The entry point, which gives the slowest imports of `run` a head start."""

import os
import sys

from rocprofpy.commands._results_process import ResultsProcess


def main() -> None:
    words = sys.argv[1:]
    will_profile = (
        "--" in words
        and words[0].startswith(("run", "-"))
        and {"--dry-run", "--attachable"}.isdisjoint(words)
    )
    results = ResultsProcess() if will_profile else None
    from rocprofpy.cli import main as command_line

    try:
        command_line(prog_name="rocprofpy", obj=results)
    except SystemExit as ending:
        if results and isinstance(ending.code, int):
            results.close()
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(ending.code)  # nothing is left to do, and taking Python apart is slow
        raise


if __name__ == "__main__":
    main()
