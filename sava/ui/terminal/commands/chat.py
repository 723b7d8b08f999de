"""Talk with SAVA."""

import sys
from argparse import Namespace


def run(args: Namespace) -> None:
    from sava.ui.terminal.conversation import Conversation

    conversation = Conversation()
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        for line in sys.stdin:
            conversation.say(line.strip())
        return
    import threading

    from prompt_toolkit.patch_stdout import patch_stdout

    from sava.ui.terminal.prompt import prompt_session

    session = prompt_session(conversation.phrases, conversation.toolbar)
    print("SAVA. Ask in Russian or English. `help` gives examples; Ctrl-C stops your run.")
    threading.Thread(target=conversation.follow, daemon=True).start()
    while True:
        try:
            with patch_stdout(raw=True):  # notices appear above the line that is being typed
                text = session.prompt().strip()
            if text == "/quit":
                return
            conversation.say(text)
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
