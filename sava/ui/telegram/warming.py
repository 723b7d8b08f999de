"""Work that aiogram and matplotlib put off until first use, which would then stall the event loop or an alarm."""

from aiogram import methods, types
from aiogram.methods import Response

from sava.core.reply import Plot, Series
from sava.ui.plots import render


def warm_client() -> None:
    sent = "SendMessage EditMessageText EditMessageReplyMarkup EditMessageMedia SendPhoto SendDocument SendVoice"
    others = "GetMe GetUpdates GetFile AnswerCallbackQuery SendChatAction DeleteMessage SetMyCommands"
    for name in f"{sent} {others}".split():
        method = getattr(methods, name)
        method.model_rebuild()
        # Kept, since pydantic holds the classes that it makes here only weakly.
        _RESPONSES.append(Response[method.__returning__])  # type: ignore[name-defined]
        _RESPONSES[-1].model_rebuild()
    for part in (types.InlineKeyboardButton, types.InlineKeyboardMarkup, types.MessageEntity, types.InputMediaPhoto):
        part.model_rebuild()


def warm_plots() -> None:
    render(Plot(title="", series=(Series(label="", x=(0, 60), y=(0, 1)),), timezone="UTC"))


_RESPONSES: list[type[Response[object]]] = []
