"""Runs a program on a pseudo-terminal, which Node cannot open, and prints what its screen shows.

Standard input is typed in once the program has turned the echo off, as it does to ask for a secret,
or else once the screen shows the text in the variable TYPE_AFTER.
"""

import os
import pty
import select
import sys
import termios

secret = sys.stdin.buffer.read()
question = os.environ.get("TYPE_AFTER", "").encode()
screen = b""
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[1], sys.argv[1:])

while True:
    if secret and (question in screen if question else not termios.tcgetattr(terminal)[3] & termios.ECHO):
        os.write(terminal, secret + b"\n")
        secret = b""
    if select.select([terminal], [], [], 0.02)[0]:
        try:
            shown = os.read(terminal, 4096)
        except OSError:  # How Linux says that the program has ended.
            break
        if not shown:
            break
        screen += shown
        sys.stdout.buffer.write(shown)

sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
