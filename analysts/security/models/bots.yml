# Chat bots: discord.py and Red, and python-telegram-bot.
routers:
  - {name: "{discord.ext,redbot.core}.commands.{command,group,hybrid_command} discord.ext.commands.Bot.command discord.app_commands.command", kind: message}
sources:
  - {name: "telegram.Update.{message,effective_message,callback_query}", kind: message}
