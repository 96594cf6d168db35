"""The Bot API on loopback, as its documentation describes it."""

import asyncio
import contextlib
import itertools

from aiohttp import web
from aiohttp.test_utils import TestServer

TOKEN = "777:token-of-the-bot"
OWNER, GROUP = 42, -100123
BOT = {"id": 777, "is_bot": True, "first_name": "Bea", "username": "bea_bot"}


class TelegramPeer:
    def __init__(self):
        self.updates, self.calls, self.files = [], [], {}
        self.faults = {}  # by method: what its next calls get
        self.reads_groups, self.status = True, "member"
        self.group_username = "the_den"
        self._ids, self._news = itertools.count(1), asyncio.Event()
        app = web.Application()
        app.add_routes([web.post("/bot{token}/{method}", self._call), web.get("/file/bot{token}/{id}", self._file)])
        self._server = TestServer(app)

    async def __aenter__(self):
        await self._server.start_server()
        return self

    async def __aexit__(self, *error):
        await self._server.close()

    def config(self, **more):
        settings = {"api_url": str(self._server.make_url("")), "token": TOKEN, "owner_id": OWNER}
        settings |= {"allowed_chats": [GROUP], **more}
        return {f"skills.telegram.{key}": value for key, value in settings.items()}

    def push(self, **update):
        self.updates.append({"update_id": next(self._ids), **update})
        self._news.set()

    def write(self, text, user=OWNER, chat=None, kind="message", date=1772452800, **more):
        place = {"id": chat, "type": "supergroup", "title": "The Den"} if chat else {"id": user, "type": "private"}
        if chat and self.group_username:
            place["username"] = self.group_username
        sender = {"id": user, "is_bot": False, "first_name": f"User{user}"}
        message = {"message_id": next(self._ids), "date": date, "chat": place, "from": sender, **more}
        self.push(**{kind: message | ({"text": text} if text else {})})
        return message["message_id"]

    def refuse(self, method, code, description="", **parameters):
        self.faults.setdefault(method, []).append((code, description, parameters))

    def made(self, method):
        return [body for name, body in self.calls if name == method]

    async def _file(self, request):
        return web.Response(body=self.files[request.match_info["id"]])

    async def _body(self, request):
        if request.content_type != "multipart/form-data":
            return await request.json()
        form = await request.post()
        return {
            key: value if isinstance(value, str) else (value.filename, value.file.read()) for key, value in form.items()
        }

    async def _call(self, request):
        method, body = request.match_info["method"], await self._body(request)
        fault = self.faults[method].pop(0) if self.faults.get(method) else None
        if request.match_info["token"] != TOKEN:
            fault = (401, "Unauthorized", {})
        elif len(body.get("text", "").encode("utf-16-le")) > 2 * 4096:
            fault = (400, "Bad Request: message is too long", {})
        if fault == "drop":
            request.transport.abort()
        if fault in ("drop", "stall"):
            await asyncio.Event().wait()
        if fault:
            code, description, parameters = fault
            refusal = {"ok": False, "error_code": code, "description": description, "parameters": parameters}
            return web.json_response(refusal, status=code)
        self.calls.append((method, body))
        results = {
            "getMe": BOT | {"can_read_all_group_messages": self.reads_groups},
            "getFile": {"file_path": body.get("file_id")},
            "getChatMember": {"status": self.status},
            "sendMessage": {"message_id": next(self._ids)},
        }
        result = await self._poll(body) if method == "getUpdates" else results.get(method, True)
        return web.json_response({"ok": True, "result": result})

    async def _poll(self, body):
        self.updates = [update for update in self.updates if update["update_id"] >= body.get("offset", 0)]
        if not self.updates:
            self._news.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), body["timeout"])
        return self.updates[:100]
