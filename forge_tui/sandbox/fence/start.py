"""Starts a sandbox together with its proxy. This file is run by path, under `python -I -S`, twice.

    start.py outside bwrap ... -- python start.py inside PORTS COMMAND...

Outside, it forks the proxy and becomes bubblewrap. Inside, it listens on the private loopback, hands those
sockets to the proxy and becomes the command. So the proxy has no address that anything else could reach,
needs no daemon, and ends with its sandbox.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    import socket
else:
    # Their public wrappers would triple the time that this program takes.
    import _signal as signal
    import _socket as socket

POLICY = "FORGE_FENCE"
"""The variable that holds the proxy's policy. It has credentials, and never enters the sandbox."""
IMPORTS = "FORGE_FENCE_IMPORTS"
"""The variable that names the folders from which the proxy imports."""
_LINK = "FORGE_FENCE_LINK"
_MOST_LISTENERS = 200


def outside(bubblewrap: str, *arguments: str) -> None:
    env = _environment()
    policy, imports = env.pop(POLICY), env.pop(IMPORTS)
    ours, theirs = (end.detach() for end in socket.socketpair())
    ended, alive = os.pipe()
    # Two forks, since a child of bubblewrap would be taken for the command.
    if child := os.fork():
        os.waitpid(child, 0)
    else:
        try:
            if not os.fork():
                os.close(theirs)
                os.close(alive)
                _become_proxy(ours, ended, policy, imports)
        finally:
            os._exit(0)
    os.set_inheritable(theirs, True)
    os.set_inheritable(alive, True)
    _become([bubblewrap, "--sync-fd", str(alive), *arguments], {**env, _LINK: str(theirs)})


def inside(places: str, *command: str) -> None:
    """`places` are the addresses to listen on, each as ADDRESS/PORT, with commas between them."""
    env, listeners = _environment(), []
    for address, _, port in (place.partition("/") for place in places.split(",")[:_MOST_LISTENERS]):
        try:
            listener = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
            listener.bind((address, int(port)))
        except OSError:
            continue  # A port below 1024, or no IPv6. That host is still reached through the proxy.
        listener.listen(512)
        listeners.append(listener)
    link = socket.socket(fileno=int(env.pop(_LINK)))
    numbers = b"".join(each.fileno().to_bytes(4, sys.byteorder) for each in listeners)
    link.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, numbers)])
    link.close()
    _become(list(command), env)


def _become_proxy(link: int, ended: int, policy: str, imports: str) -> None:
    import select

    os.setsid()
    os.chdir("/")
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    _, parcels, _, _ = socket.socket(fileno=link).recvmsg(1, socket.CMSG_SPACE(4 * _MOST_LISTENERS))
    listeners = [number for _, _, numbers in parcels for number in memoryview(numbers).cast("i")]
    # Most commands never connect, so the proxy is loaded when one first does.
    if ended not in select.select([ended, *listeners], [], [])[0]:
        sys.path += imports.split(os.pathsep)
        from forge_tui.sandbox.fence.proxy import serve

        serve(listeners, ended, policy)


def _environment() -> dict[str, str]:
    """The environment as it was given. Python adds a locale to its own."""
    with open("/proc/self/environ", "rb") as file:  # noqa: PTH123 (pathlib would double the start-up time)
        entries = [entry.partition("=") for entry in os.fsdecode(file.read()).split("\0")]
    return {name: value for name, _, value in entries if name}


def _become(argv: list[str], env: dict[str, str]) -> None:
    # Python ignores these two, and that would outlast the exec.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        print(f"forge-tui: cannot run {argv[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)


if __name__ == "__main__":
    (outside if sys.argv[1] == "outside" else inside)(*sys.argv[2:])
