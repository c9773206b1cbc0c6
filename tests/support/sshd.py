"""Another machine: a real sshd on loopback. Import the fixture `far`, and mark the test `real_hosts`.

The test owns the port and starts `sshd -i` for each connection, so it can count connections and cut them.
The `ssh` on PATH is the system's, with a config of the test's. Neither side reads the real `~/.ssh`.
"""

import contextlib
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.stories.forge.works import Works
from tests.support import repos

SSHD = "/usr/sbin/sshd"
ALIAS = "runner"
FORGE_TUI = f"{shlex.quote(sys.executable)} -P -m forge_tui"


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    draft.write_text(f"#!/bin/sh\n{text}\n")
    draft.chmod(0o755)
    draft.replace(path)


class FarMachine:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir()
        shutil.copy(Path.home() / ".gitconfig", self.home)
        self.works = Works(self.home)
        self.program = folder / "far-bin" / "forge-tui"
        self.install()
        self.connections, self._servers, self._up, self._lock = [], [], True, threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._configure()
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def install(self, script=f'exec {FORGE_TUI} "$@"'):
        """Make this the far side's `forge-tui`."""
        write_script(self.program, script)

    def project(self, name, *stages, **options):
        """A configured project in the far home, which is listed on neither side."""
        return self.works.adopt(repos.new_repo(self.home / name)).configure(*stages, **options)

    def cut(self):
        """Break every connection, and accept none until `mend`."""
        with self._lock:
            self._up = False
            for connection in self.connections:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self._up = True

    def close(self):
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        for each in (self._listener, *self.connections):
            each.close()
        for server in self._servers:
            server.kill()
            server.wait()
        self.works.close()

    def _accept(self):
        argv = [SSHD, "-i", "-f", self.folder / "sshd_config", "-E", self.folder / "sshd.log"]
        with contextlib.suppress(OSError):
            while connection := self._listener.accept()[0]:
                with self._lock:
                    if self._up:
                        self.connections.append(connection)
                        self._servers.append(subprocess.Popen(argv, stdin=connection, stdout=connection))
                    else:
                        connection.close()

    def _configure(self):
        folder = self.folder
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        programs = [shutil.which(name) for name in ("git", "tmux", "sh")]
        path = os.pathsep.join([str(self.program.parent), *(str(Path(it).parent) for it in programs)])
        (folder / "sshd_config").write_text(
            f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nStrictModes no\nUsePAM no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\n"
            f'SetEnv "HOME={self.home}" "PATH={path}" LANG=C.UTF-8 GIT_CONFIG_NOSYSTEM=1\n'
        )
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {(folder / 'host.pub').read_text()}")
        (folder / "ssh_config").write_text(
            f"Host {ALIAS}\nHostName 127.0.0.1\nPort {self.port}\n"
            f"Host *\nIdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile none\n"
            "KexAlgorithms curve25519-sha256\n"
        )
        write_script(folder / "bin" / "ssh", f'exec {shutil.which("ssh")} -F {folder}/ssh_config "$@"')


@pytest.fixture
def far(tmp_path_factory, monkeypatch):
    if not Path(SSHD).exists():
        problem = "sshd is missing. Run: make test-hosts"
        pytest.fail(problem) if os.environ.get("CI") == "true" else pytest.skip(problem)
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # As root, sshd needs the empty folder that its service makes.
    it = FarMachine(tmp_path_factory.mktemp("far"))
    monkeypatch.setenv("PATH", f"{it.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    yield it
    it.close()
