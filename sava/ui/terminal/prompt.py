"""The line that a person types on: its history and its completion."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory

from sava.ui.terminal.client import Client, Stop, harmless, home_path


class Names(Completer):
    """Channels for the last word, and for the whole line what `phrases` gives."""

    def __init__(self, phrases: Callable[[], Sequence[str]]) -> None:
        self._phrases = phrases

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line, word = document.text_before_cursor, document.get_word_before_cursor(WORD=True)
        for phrase in self._phrases():
            if phrase.casefold().startswith(line.casefold()):
                yield Completion(harmless(phrase), -len(line))
        if word and not line.startswith("/"):
            with suppress(Stop):
                for channel in Client().call("GET", "/api/channels/complete", prefix=word):
                    yield Completion(
                        harmless(channel["name"]), -len(word), display_meta=harmless(channel["description"])
                    )


def prompt_session(phrases: Callable[[], Sequence[str]], toolbar: Callable[[], str]) -> PromptSession[str]:
    history = home_path() / "chat-history"
    history.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    history.touch(0o600)
    return PromptSession(
        "> ",
        history=FileHistory(history),
        completer=Names(phrases),
        complete_in_thread=True,
        complete_while_typing=False,
        bottom_toolbar=toolbar,
        refresh_interval=0.5,
        reserve_space_for_menu=5,
    )
