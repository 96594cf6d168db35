"""The voice gateway, version 8: give it each message that arrives, and send what it puts in its outbox."""

import enum
import json
from collections import deque
from typing import Any, NamedTuple

import attrs

from bea_discord.calls.protocol.keys import VERSION, Keys
from bea_discord.calls.protocol.packets import MODES, Cipher

_MISSED_HEARTBEATS = 2
_MAX_BAD_COMMITS = 5


class Op(enum.IntEnum):
    """These are the opcodes of the voice gateway."""

    IDENTIFY = 0
    SELECT_PROTOCOL = 1
    READY = 2
    HEARTBEAT = 3
    SESSION_DESCRIPTION = 4
    SPEAKING = 5
    HEARTBEAT_ACK = 6
    RESUME = 7
    HELLO = 8
    RESUMED = 9
    CLIENTS_CONNECT = 11
    CLIENT_DISCONNECT = 13
    PREPARE_TRANSITION = 21
    EXECUTE_TRANSITION = 22
    TRANSITION_READY = 23
    PREPARE_EPOCH = 24
    EXTERNAL_SENDER = 25
    KEY_PACKAGE = 26
    PROPOSALS = 27
    COMMIT_WELCOME = 28
    ANNOUNCE_COMMIT = 29
    WELCOME = 30
    INVALID_COMMIT_WELCOME = 31


class ProtocolError(Exception):
    """This session cannot go on. A new one may."""


@attrs.frozen
class Credentials:
    """What the main gateway gives for one stay in one channel."""

    guild: int
    channel: int
    user: int
    session: str
    endpoint: str
    token: str = attrs.field(repr=False)


class MediaServer(NamedTuple):
    """This says where her audio goes, under which id, and with which cipher."""

    address: tuple[str, int]
    ssrc: int
    mode: str


class Signalling:
    """This is the state of a session with the voice gateway. It outlives a socket, so that the next one can resume.

    Attributes:
        server: where to discover her address, once that is known.
        cipher: there once the session is set up.
        speakers: users, by the SSRC of their audio.
        live: whether the server has accepted this socket.
    """

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._present = {credentials.user}
        self._last_seq = -1
        self._unanswered = 0
        self._bad_commits = 0
        self.outbox: deque[str | bytes] = deque()
        self.keys = Keys(credentials.user, credentials.channel)
        self.heartbeat_seconds: float | None = None
        self.server: MediaServer | None = None
        self.cipher: Cipher | None = None
        self.speakers: dict[int, int] = {}
        self.live = False

    def opened(self) -> None:
        credentials = self._credentials
        self.heartbeat_seconds = None
        self._unanswered = 0
        self.live = False
        proof = {"server_id": str(credentials.guild), "session_id": credentials.session, "token": credentials.token}
        if self.cipher:
            self.outbox.appendleft(_json(Op.RESUME, **proof, seq_ack=self._last_seq))
        else:
            self._send(Op.IDENTIFY, **proof, user_id=str(credentials.user), max_dave_protocol_version=VERSION)

    def beat(self, nonce: int) -> bool:
        """False if the last ones went unanswered, so that the socket is dead."""
        if self._unanswered >= _MISSED_HEARTBEATS:
            return False
        self._unanswered += 1
        self._send(Op.HEARTBEAT, t=nonce, seq_ack=self._last_seq)
        return True

    def discovered(self, address: str, port: int) -> None:
        assert self.server
        self._send(
            Op.SELECT_PROTOCOL, protocol="udp", data={"address": address, "port": port, "mode": self.server.mode}
        )

    def receive(self, message: str | bytes) -> None:
        """Raises ProtocolError."""
        try:
            if isinstance(message, bytes):
                self._last_seq = int.from_bytes(message[:2])
                self._on_binary(message[2], message[3:])
            else:
                payload = json.loads(message)
                self._last_seq = int(payload.get("seq", self._last_seq))
                self._on_json(payload["op"], payload.get("d"))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            raise ProtocolError(f"The voice server sent something unreadable ({type(error).__name__}).") from error

    def _on_json(self, op: int, data: Any) -> None:
        match op:
            case Op.HELLO:
                self.heartbeat_seconds = max(0.05, data["heartbeat_interval"] / 1000)
            case Op.HEARTBEAT_ACK:
                self._unanswered = 0
            case Op.READY:
                modes = [mode for mode in MODES if mode in data["modes"]]
                if not modes:
                    raise ProtocolError("The voice server offers no known cipher. Update Bea.")
                self.server = MediaServer((str(data["ip"]), int(data["port"])), int(data["ssrc"]), modes[0])
            case Op.SESSION_DESCRIPTION if self.server:
                self.cipher = Cipher(data["mode"], bytes(list(data["secret_key"])), self.server.ssrc)
                self.live = True
                self._send_key_package(self.keys.begin(data.get("dave_protocol_version", 0)))
                self._send(Op.SPEAKING, speaking=1, delay=0, ssrc=self.server.ssrc)  # audio before this is refused
            case Op.RESUMED:
                self.live = True
            case Op.SPEAKING:
                user = int(data["user_id"])
                self._forget_audio_of(user)
                self.speakers[int(data["ssrc"])] = user
            case Op.CLIENTS_CONNECT:
                self._present.update(map(int, data["user_ids"]))
            case Op.CLIENT_DISCONNECT:
                user = int(data["user_id"])
                self._forget_audio_of(user)
                self._present.discard(user)
            case Op.PREPARE_TRANSITION:
                self._prepare(data["transition_id"], data["protocol_version"])
            case Op.EXECUTE_TRANSITION:
                self.keys.execute(data["transition_id"])
            case Op.PREPARE_EPOCH if data["epoch"] == 1:
                self._send_key_package(self.keys.begin(data["protocol_version"]))

    def _on_binary(self, op: int, body: bytes) -> None:
        match op:
            case Op.EXTERNAL_SENDER:
                self.keys.trust(body)
            case Op.PROPOSALS:
                try:
                    commit = self.keys.commit_to(body[1:], revoke=body[0] == 1, present=self._present)
                except ValueError:
                    return  # she has no group yet, or it adds someone who is not here
                if commit:
                    self.outbox.append(bytes([Op.COMMIT_WELCOME]) + commit)
            case Op.ANNOUNCE_COMMIT | Op.WELCOME:
                self._change_keys(op, int.from_bytes(body[:2]), body[2:])

    def _change_keys(self, op: int, transition: int, body: bytes) -> None:
        try:
            if op == Op.WELCOME:
                self.keys.enter(body, self._present)
            elif not self.keys.follow(body):
                return
        except ValueError:
            self._bad_commits += 1
            if self._bad_commits >= _MAX_BAD_COMMITS:
                raise ProtocolError("No keys could be agreed with the others in the call.") from None
            self._send(Op.INVALID_COMMIT_WELCOME, transition_id=transition)  # asks to be removed and added again
            self._send_key_package(self.keys.begin_again())
        else:
            self._bad_commits = 0
            self._prepare(transition)

    def _prepare(self, transition: int, version: int | None = None) -> None:
        self.keys.prepare(transition, version)
        if transition:
            self._send(Op.TRANSITION_READY, transition_id=transition)

    def _forget_audio_of(self, user: int) -> None:
        self.speakers = {ssrc: other for ssrc, other in self.speakers.items() if other != user}

    def _send_key_package(self, key_package: bytes | None) -> None:
        if key_package:  # bare, as Discord's own libdave makes it, though the whitepaper shows an MLSMessage
            self.outbox.append(bytes([Op.KEY_PACKAGE]) + key_package)

    def _send(self, op: Op, **data: Any) -> None:
        self.outbox.append(_json(op, **data))


def _json(op: Op, **data: Any) -> str:
    return json.dumps({"op": op, "d": data})
