"""Opus as Discord wants it: 48 kHz stereo, in frames of 20 ms."""

from typing import Literal

import av

from bea_discord.calls.protocol.packets import UnreadableError

RATE, CHANNELS = 48_000, 2
FRAME_SAMPLES = 960
FRAME_SECONDS = FRAME_SAMPLES / RATE
SAMPLE_BYTES = 2 * CHANNELS
FRAME_BYTES = FRAME_SAMPLES * SAMPLE_BYTES


class Encoder:
    """This turns one frame of PCM at a time into Opus."""

    def __init__(self) -> None:
        self._codec = _open("w")
        self._codec.bit_rate = 64_000
        self._codec.options = {"compression_level": "5"}
        self._codec.open()
        self._samples = 0

    def encode(self, pcm: bytes) -> bytes:
        frame = av.AudioFrame(format="s16", layout="stereo", samples=FRAME_SAMPLES)
        frame.planes[0].update(pcm)
        frame.sample_rate = RATE
        frame.pts = self._samples
        self._samples += FRAME_SAMPLES
        return b"".join(map(bytes, self._codec.encode(frame)))


class Decoder:
    """This turns one person's Opus frames into PCM."""

    def __init__(self) -> None:
        self._codec = _open("r")

    def decode(self, opus: bytes) -> bytes:
        if not opus:  # it would tell the codec that the stream is over
            return b""
        try:
            frames = self._codec.decode(av.Packet(opus))
        except av.FFmpegError:
            raise UnreadableError from None
        return b"".join(bytes(frame.planes[0])[: frame.samples * SAMPLE_BYTES] for frame in frames)


def _open(mode: Literal["r", "w"]) -> av.AudioCodecContext:
    codec = av.Codec("libopus", mode).create("audio")
    codec.sample_rate = RATE
    codec.layout = "stereo"
    codec.format = "s16"
    return codec
