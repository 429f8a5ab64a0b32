"""For the commands that run a user's protocol or mechanism in their own process."""

import sys
from contextlib import AbstractContextManager, redirect_stdout


def prints_aside() -> AbstractContextManager[object]:
    """What a plug-in prints, even as it is imported, goes to standard error, where it spoils no JSON."""
    return redirect_stdout(sys.stderr)
