"""Who gets in."""

import hmac
import secrets

import bea
from bea_telegram.settings import TelegramSettings
from bea_telegram.updates import Chat, Move, Post, Sender


class Access:
    """This decides which chats she hears and which are private, and pairs her with her owner."""

    def __init__(self, settings: TelegramSettings, host: bea.Host) -> None:
        self._host = host
        self.owner_id = int(settings.owner_id) if settings.owner_id.strip() else None
        self._allowed = {_plain(name) for name in settings.allowed_chats}
        self._private = {_plain(name) for name in settings.private_chats}
        self._public = {_plain(name) for name in settings.public_chats}
        self._new_ids: dict[int, int] = {}
        self._pairing_code = "" if self.owner_id or self._allowed else secrets.token_hex(6)

    async def load(self) -> None:
        self._new_ids = await self._host.storage.read(lambda db: dict(db.execute("SELECT * FROM telegram_moves")))

    async def note_move(self, move: Move) -> None:
        """A group keeps its place in the owner's lists under its old id."""
        query = "INSERT OR REPLACE INTO telegram_moves VALUES (?, ?)"
        await self._host.storage.write(lambda db: db.execute(query, [move.old, move.new]))
        self._new_ids[move.old] = move.new

    def current(self, chat: Chat) -> Chat:
        """Give the chat under its new id, if it has moved."""
        return Chat(self._new_ids[chat.id]) if chat.id in self._new_ids else chat

    def admits(self, chat: Chat, sender: Sender | None = None) -> bool:
        is_owners = chat.id == self.owner_id or (sender is not None and sender.id == self.owner_id)
        return is_owners or bool(self._allowed & {"*", *self._names(chat)})

    def is_private(self, chat: Chat) -> bool:
        """Only those who are invited can read a group that has no username."""
        names = self._names(chat)
        if chat.is_direct or self._private & names:
            return True
        return not (chat.username or self._public & names)

    def invite_owner(self, username: str) -> None:
        if self._pairing_code:
            name = self._host.config.persona.name
            link = f"https://t.me/{username}?start={self._pairing_code}"
            self._host.notify(
                f"To pair {name} with your Telegram, open {link} or send @{username} the code {self._pairing_code}"
            )

    async def turn_away(self, post: Post) -> None:
        """Tell the owner that a stranger wrote. While she has no owner, pair with whoever sends the code."""
        persona = self._host.config.persona
        if not self._pairing_code:
            where = "a direct chat" if post.chat.is_direct else f"the group {bea.quote(post.chat.title)}"
            cure = f"To let it in, add {post.chat.id} to skills.telegram.allowed_chats."
            self._host.notify(
                f"{persona.name} ignores {where} on Telegram. {cure}", key=f"stranger {post.chat.is_direct}"
            )
        elif post.chat.is_direct and self._is_pairing_code(post.text):
            self._pairing_code = ""
            self.owner_id = post.sender.id
            self._host.post(post.chat.conversation, f"Paired. You are {persona.possessive} owner here.")
            await self._host.owner.save({"skills.telegram.owner_id": str(post.sender.id)})

    def _is_pairing_code(self, text: str) -> bool:
        return hmac.compare_digest(text.removeprefix("/start").strip().lower().encode(), self._pairing_code.encode())

    def _names(self, chat: Chat) -> set[str]:
        """Give all that the owner's lists may call the chat: its id, its earlier ids and its username."""
        names = {str(old) for old, new in self._new_ids.items() if new == chat.id}
        names.add(str(chat.id))
        if chat.username:
            names.add(chat.username.lower())
        return names


def _plain(name: str) -> str:
    return name.strip().lower().removeprefix("telegram:").rpartition("t.me/")[2].removeprefix("@")
