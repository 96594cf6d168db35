"""The parsers, against whatever a network may bring."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bea_discord.calls.opus import SAMPLE_BYTES, Decoder
from bea_discord.calls.protocol.packets import MODES, Cipher, UnreadableError, discovered_address
from bea_discord.calls.protocol.reorder import Reorderer
from bea_discord.calls.protocol.signalling import Credentials, Op, ProtocolError, Signalling
from bea_discord.text import roster

KEY = bytes(range(32))
quick = settings(max_examples=100, deadline=None, derandomize=True, database=None)
FIELDS = "heartbeat_interval ip port ssrc mode secret_key user_id user_ids transition_id protocol_version epoch"
values = st.none() | st.integers(-1, 2) | st.integers() | st.floats() | st.text(max_size=3) | st.just(list(KEY))
bodies = st.fixed_dictionaries({"modes": st.just(MODES), **dict.fromkeys(FIELDS.split(), st.just(1) | values)})
texts = st.builds(lambda op, data: json.dumps({"op": op, "d": data}), st.sampled_from(Op), bodies | values)
binaries = st.builds(lambda op, body: bytes([0, 1, op]) + body, st.sampled_from(Op), st.binary(max_size=200))


@pytest.mark.parametrize("mode", MODES)
@quick
@given(payload=st.binary(max_size=200), at=st.integers(0, 300), bit=st.integers(0, 7))
def test_a_packet_opens_whole_or_not_at_all(mode, payload, at, bit):
    cipher = Cipher(mode, KEY, 7)
    sealed = bytearray(cipher.seal(payload, 2**40))
    assert cipher.open(bytes(sealed)) == (7, 1, payload)
    sealed[at % len(sealed)] ^= 1 << bit
    with contextlib.suppress(UnreadableError):
        assert cipher.open(bytes(sealed)) is None


@quick
@given(st.sampled_from([b"", b"\x80\x78", b"\xbf\xf8", b"\0\2" + bytes(70)]), st.binary(max_size=120))
def test_noise_is_never_taken_for_audio(start, noise):
    assert discovered_address(start + noise) is None or len(start + noise) == 74
    for mode in MODES:
        with contextlib.suppress(UnreadableError):
            assert Cipher(mode, KEY, 7).open(start + noise) is None
    with contextlib.suppress(UnreadableError):
        assert len(Decoder().decode(noise)) % SAMPLE_BYTES == 0
    assert roster.parse(noise.decode("latin-1")) == {}


@quick
@given(st.lists(texts | binaries | st.binary(max_size=4) | st.text(max_size=9), max_size=8))
def test_no_message_from_the_gateway_makes_her_hear_or_speak_unencrypted_by_accident(messages):
    signalling = Signalling(Credentials(1, 2, 3, "session", "endpoint", "token"))
    for message in messages:
        with contextlib.suppress(ProtocolError):
            signalling.receive(message)
    told_to = (f'"op": {op},' for op in map(int, (Op.SESSION_DESCRIPTION, Op.PREPARE_TRANSITION, Op.PREPARE_EPOCH)))
    if not any(start in str(messages) for start in told_to):
        assert signalling.keys.encrypt(b"her voice") is None
        with pytest.raises(UnreadableError):
            signalling.keys.decrypt(4, b"their voice")


@quick
@given(st.integers(65_500, 65_535), st.lists(st.tuples(st.integers(0, 60), st.floats(0, 0.03))))
def test_packets_come_out_in_order_and_once(first, arrivals):
    order, now = Reorderer(), 0.0
    out = order.push(first, b"\0", now)
    for number, wait in arrivals:
        out += order.push((first + number) % 2**16, bytes([number]), now := now + wait)
    played = [frame[0] for frame in out + order.release(now + 1) if frame]
    assert played == sorted(set(played))
    assert played[-1] == max((number for number, _ in arrivals), default=0)
    assert order.deadline is None
