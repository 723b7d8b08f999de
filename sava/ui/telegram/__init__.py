"""The Telegram bot. Its modules import aiogram, which takes seconds: load them only when a bot is configured."""
