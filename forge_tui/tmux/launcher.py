"""Becomes a role's agent. tmux runs this file by path, under `python -I -S`, as the pane's process.

The command comes in a private file, since tmux limits the size of its arguments and `ps` shows them.
"""

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # `signal` imports `enum`, which doubles the time that this program takes.


def main(path: str) -> int:
    with open(path, "rb") as file:  # noqa: PTH123 (pathlib would double the start-up time)
        argv, cwd, env, nice = marshal.load(file)
    os.unlink(path)  # noqa: PTH108
    # Ignored and blocked signals survive exec, and Python itself ignores SIGPIPE.
    for number in signal.valid_signals():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    attempt = "lower the priority"
    try:
        if nice:
            os.nice(nice)
        attempt = f"enter {cwd!r}"
        os.chdir(cwd)
        attempt = f"run {argv[0]!r}"
        os.execvpe(argv[0], argv, env)
    except (OSError, ValueError) as error:
        print(f"forge-tui: cannot {attempt}: {getattr(error, 'strerror', error)}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
