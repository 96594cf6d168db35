"""VTube Studio on loopback, as its API document describes it."""

import contextlib
import json
import secrets
import time

import anyio
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

PARAMETERS = "MouthOpen MouthSmile FaceAngleX FaceAngleY FaceAngleZ EyeOpenLeft EyeOpenRight".split()
PARAMETERS += "EyeLeftX EyeLeftY EyeRightX EyeRightY".split()


class RefusalError(Exception):
    pass


class VTubePeer:
    def __init__(self, now=time.time):
        self.model = "Hana"
        self.expressions = dict.fromkeys(("BigSmile", "EyesCry", "exp_03", "Hat"), False)
        self.hotkeys = {"Waving": "TriggerAnimation", "Costume": "ChangeVTSModel", "Motion 7": "TriggerAnimation"}
        self.tokens, self.questions, self.allows = set(), 0, True
        self.answered = anyio.Event()
        """Replace it with one that is not set, and the owner takes their time."""
        self.answered.set()
        self.injected, self.triggered = [], []
        self.delay = 0
        self.held_by_another_plugin = False
        self.port = 0
        self._now = now

    async def __aenter__(self):
        self._server = await serve(self._serve, "127.0.0.1", self.port)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *error):
        self.answered.set()
        self._server.close()
        await self._server.wait_closed()

    def config(self, **more):
        settings = {"avatar_backend": "vtube_studio", "caption_backend": "off", "vts_port": self.port, **more}
        return {f"skills.stage.{key}": value for key, value in settings.items()}

    @property
    def worn(self):
        return {name for name, active in self.expressions.items() if active}

    def value(self, parameter):
        return self.injected[-1][1].get(parameter) if self.injected else None

    async def _serve(self, socket):
        session = {}
        with contextlib.suppress(ConnectionClosed):
            async for message in socket:
                request = json.loads(message)
                kind = request["messageType"].removesuffix("Request")
                try:
                    if (request["apiName"], request["apiVersion"]) != ("VTubeStudioPublicAPI", "1.0"):
                        raise RefusalError(3)
                    reply = {
                        "messageType": f"{kind}Response",
                        "data": await self._answer(kind, request["data"], session),
                    }
                except RefusalError as refusal:
                    reply = {"messageType": "APIError", "data": {"errorID": refusal.args[0], "message": "Refused."}}
                await anyio.sleep(self.delay)
                await socket.send(json.dumps({**request, **reply}))

    async def _answer(self, kind, data, session):
        if kind.startswith("Authentication"):
            return await self._authenticate(kind, data, session)
        if session.get("token") not in self.tokens:
            raise RefusalError(50 if session else 8)
        about = {"modelLoaded": True, "modelName": self.model}
        match kind:
            case "ExpressionState":
                listed = [{"name": n, "file": f"{n}.exp3.json", "active": on} for n, on in self.expressions.items()]
                return {**about, "expressions": listed}
            case "HotkeysInCurrentModel":
                listed = [{"name": name, "type": type, "hotkeyID": f"id-{name}"} for name, type in self.hotkeys.items()]
                return {**about, "availableHotkeys": listed}
            case "InputParameterList":
                return {**about, "customParameters": [], "defaultParameters": [{"name": name} for name in PARAMETERS]}
            case "ExpressionActivation":
                if (name := data["expressionFile"].removesuffix(".exp3.json")) not in self.expressions:
                    raise RefusalError(651)
                self.expressions[name] = data["active"]
            case "HotkeyTrigger":
                if (name := data["hotkeyID"].removeprefix("id-")) not in self.hotkeys:
                    raise RefusalError(202)
                self.triggered.append(name)
            case "InjectParameterData":
                values = {each["id"]: each["value"] for each in data["parameterValues"]}
                if not values or not values.keys() <= set(PARAMETERS) or self.held_by_another_plugin:
                    raise RefusalError(454 if self.held_by_another_plugin else 453 if values else 450)
                self.injected.append((self._now(), values))
            case _:
                raise RefusalError(7)
        return {}

    async def _authenticate(self, kind, data, session):
        if not all(3 <= len(data[name]) <= 32 for name in ("pluginName", "pluginDeveloper")):
            raise RefusalError(52)
        if kind == "Authentication":
            session["token"] = data["authenticationToken"]
            return {"authenticated": session["token"] in self.tokens}
        self.questions += 1
        await self.answered.wait()
        if not self.allows:
            raise RefusalError(50)
        self.tokens.add(token := secrets.token_hex(32))
        return {"authenticationToken": token}
