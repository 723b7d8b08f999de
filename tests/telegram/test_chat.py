"""`sava chat` on a real terminal, signed in from another folder."""

import fcntl
import os
import pty
import struct
import termios
import threading
from contextlib import suppress

import pytest

from sava.core.reply import Proposal
from tests.support.installation import Installation, eventually
from tests.support.notices import issue, notice
from tests.support.people import code_for


class Terminal:
    def __init__(self, installation):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 50, 120, 0, 0))
        self.process, self._output = installation.start("chat", stdin=slave, stdout=slave, stderr=slave), b""
        self._seen = 0
        os.close(slave)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with suppress(OSError), os.fdopen(self._master, "rb", buffering=0) as screen:
            while part := screen.read(65536):
                self._output += part

    def types(self, keys):
        os.write(self._master, keys.encode())

    def shows(self, words):
        """Wait for the words, and forget all before them."""
        eventually(lambda: words.encode() in self._output[self._seen :])
        self._seen = self._output.index(words.encode(), self._seen) + len(words.encode())

    def answers(self, keys, words):
        self.shows("\x1b[?2004h")  # the prompt is ready
        self.types(keys + "\r")
        self.shows(words)


@pytest.fixture
def chat(site, person, tmp_path):
    anna, remote = person(), Installation(tmp_path, env={"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"})
    remote.run("login", site.status["web"], "--code", code_for(site, anna.name))
    terminal = Terminal(remote)
    yield terminal, anna
    terminal.process.kill()
    terminal.process.wait()


def test_it_draws_the_orbit_recalls_a_line_and_completes_a_channel(chat):
    terminal, _ = chat
    terminal.answers("show the orbit", "┤")
    terminal.answers("\x1b[A", "┤")
    terminal.shows("\x1b[?2004h")
    terminal.types("read BI-LA3:PK5-fastAvY:M")
    terminal.shows("M")
    terminal.types("\t")
    terminal.shows("ea")
    terminal.types("\r")
    terminal.shows("BI-LA3:PK5-fastAvY:Mea = ")
    terminal.shows("\x1b[?2004h")
    terminal.types("\x04")
    assert terminal.process.wait(30) == 0


def test_notices_and_other_interfaces_appear_while_the_prompt_waits(site, chat):
    terminal, anna = chat
    terminal.answers("raise MG-LA1:CL1:HKICK by 0.01", "Confirm?")
    other = Proposal.model_validate(site.ask("raise MG-LA1:CL1:HKICK by 0.02")["proposal"])
    issue(site, notice([anna.name], "PK3 drifts", urgent=True, proposal=other))
    terminal.shows("PK3 drifts")
    terminal.shows(f"/reject {other.id}")
    terminal.answers("yes", "To confirm a notice's proposal")
    terminal.answers(f"/confirm {other.id}", "Done")
    anna.asks("log: seen from the tunnel")
    terminal.shows("telegram> log: seen from the tunnel")
    terminal.shows("Logged")
