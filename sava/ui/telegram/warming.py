"""Work that aiogram and matplotlib put off until first use, which would then stall the event loop or an alarm."""

from aiogram import methods, types
from aiogram.methods import Response

from sava.core.reply import Plot, Series
from sava.ui.plots import render
from sava.ui.telegram.line import GetRawUpdates

_RESPONSES: list[type[Response[object]]] = []


def warm_client() -> None:
    sent = "SendMessage EditMessageText EditMessageReplyMarkup EditMessageMedia SendPhoto SendDocument SendVoice"
    others = "GetMe GetFile AnswerCallbackQuery SendChatAction DeleteMessage SetMyCommands"
    for method in (GetRawUpdates, *(getattr(methods, name) for name in f"{sent} {others}".split())):
        method.model_rebuild()
        # Kept, since pydantic holds the classes that it makes here only weakly.
        _RESPONSES.append(Response[method.__returning__])  # type: ignore[name-defined]
        _RESPONSES[-1].model_rebuild()
    buttons = types.InlineKeyboardButton, types.InlineKeyboardMarkup
    for part in (*buttons, types.MessageEntity, types.InputMediaPhoto, types.Update):
        part.model_rebuild()


def warm_plots() -> None:
    render(Plot(title="", series=(Series(label="", x=(0, 60), y=(0, 1)),), timezone="UTC"))
