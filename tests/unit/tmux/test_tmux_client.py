import os
import queue
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from forge_tui import process
from forge_tui.tmux.client import Client, TmuxError
from tests.support.waiting import wait_for

UI = """
import pathlib, sys, time
from forge_tui.tmux import client, orphans, server
if sys.argv[2] == "no-pdeathsig":
    orphans.die_with_parent = tuple
link = client.Client(server.Server(pathlib.Path(sys.argv[1])), output=lambda pane: None)
link._dirty = lambda *args, **options: None  # Never pause: the worst moment to stall.
print(flush=True)
time.sleep(200)
"""


def test_a_large_paste_arrives_whole_and_cannot_close_its_brackets(rig):
    typed = rig.record("a")
    text = "-x = 1; $HOME ~ #{pid} \"'\\ 한글\n" * 3000
    rig.client.paste(rig.pane("a").id, text + "\x1b[201~;")
    expected = b"\x1b[200~" + text.replace("\n", "\r").encode() + b";\x1b[201~"
    wait_for(lambda: len(typed()) >= len(expected))
    assert typed() == expected


def test_copy_mode_swallows_nothing(rig):
    typed, pane = rig.record("a"), rig.pane("a").id
    data = bytes(range(256)) * 4
    for send, what in ((rig.client.keys, ";"), (rig.client.paste, "p"), (rig.client.send_bytes, data)):
        subprocess.run(["tmux", "-S", rig.server.socket, "copy-mode", "-t", pane], check=True, timeout=30)
        assert rig.pane("a").in_mode
        send(pane, what)
    wait_for(lambda: typed() == b";\x1b[200~p\x1b[201~" + data, typed)


def test_a_dead_or_missing_pane_is_an_error_that_spares_the_server(rig):
    rig.run("a", "true")
    wait_for(lambda: rig.pane("a").dead)
    client = rig.client
    for pane in (rig.pane("a").id, "%99"):
        with pytest.raises(TmuxError):
            client.paste(pane, "x")
    assert list(client.panes()) == ["a"]


def test_threads_get_their_own_replies_even_if_a_pane_imitates_tmux(rig):
    for name in "abcd":
        rig.sh(name, f"echo '%end 1 1 1'; echo {name}{name}; cat")
        rig.sees(name, name * 2)
    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(rig.text, "abcd" * 10))
    assert [text.split("\n")[:2] for text in texts] == [["%end 1 1 1", name * 2] for name in "abcd" * 10]


def test_each_capture_rearms_the_signal_of_a_client_whose_thread_has_ended(rig):
    rig.run("a", "cat")
    pane, signals = rig.pane("a").id, queue.Queue()
    with ThreadPoolExecutor(1) as pool:
        client = pool.submit(Client, rig.server, output=signals.put).result()
    with client:
        for letter in "xyz":
            client.keys(pane, letter)
            assert signals.get(timeout=45) == pane
            client.capture(pane)


@pytest.mark.parametrize("guard", ["pdeathsig", "no-pdeathsig"])
def test_a_stopped_or_killed_ui_does_not_freeze_a_flooding_pane(rig, guard):
    rig.server.start()
    count = rig.folder / "count"
    count.touch()

    def floods():
        before = count.stat().st_size
        wait_for(lambda: count.stat().st_size > before + 8, "another 800 kB of output")

    with subprocess.Popen([sys.executable, "-c", UI, rig.server.socket, guard], stdout=subprocess.PIPE) as ui:
        try:
            ui.stdout.readline()
            clients = psutil.Process(ui.pid).children()
            os.kill(ui.pid, signal.SIGSTOP)
            rig.sh("a", "while :; do yes 0123456789abcdefghi | head -n 5000; echo >> count; done")
            floods()
        finally:
            ui.kill()
    if guard == "no-pdeathsig" or sys.platform != "linux":
        Client(rig.server).close()
    assert len(clients) == 2
    wait_for(lambda: not any(process.birth(client.pid) for client in clients), "the clients to end")
    floods()
