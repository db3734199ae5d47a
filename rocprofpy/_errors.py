"""The one exception family. The command line prints these as a sentence, without a traceback."""


class RocprofpyError(Exception):
    """Something the user can put right. The message names the cause and the fix."""
