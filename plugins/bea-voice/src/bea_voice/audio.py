"""Sound as arrays: mono float32, from -1 to 1."""

import io
import wave
from typing import TypeAlias

import numpy as np
import soxr
from numpy.typing import NDArray

import bea
from bea_voice.hooks import Sound

Samples: TypeAlias = NDArray[np.float32]

HEARING_RATE = 16_000
"""What Silero and Whisper take."""

_MAX_FILE_BYTES = 25_000_000
_MAX_FILE_SECONDS = 600
_CONTAINERS = "wav,ogg,matroska,webm,mp3,mov,mp4,m4a,flac,aac,aiff,amr,caf"  # no playlists: they name other files


def from_pcm(pcm: bytes, channels: int = 1) -> Samples:
    """Read 16-bit PCM and mix its channels. An incomplete last frame is left out."""
    whole_frames = len(pcm) // (2 * channels)
    frames = np.frombuffer(pcm, "<i2", whole_frames * channels).reshape(-1, channels)
    return np.asarray(frames.mean(axis=1, dtype=np.float32) / 32768, np.float32)


def to_pcm(samples: Samples, channels: int = 1) -> bytes:
    return np.repeat((np.clip(samples, -1, 1) * 32767).astype("<i2"), channels).tobytes()


def silence(frames: float) -> Samples:
    return np.zeros(round(frames), np.float32)


def resample(samples: Samples, rate: int, new_rate: int) -> Samples:
    return samples if rate == new_rate else np.asarray(soxr.resample(samples, rate, new_rate), np.float32)


def loudness(samples: Samples, step: int) -> Samples:
    """Measure each `step` samples, from 0 at -50 dB and below to 1 at -10 dB and above."""
    steps = np.pad(samples, (0, -len(samples) % step)).reshape(-1, step)
    decibels = 10 * np.log10(np.mean(steps**2, axis=1) + 1e-10)
    return np.asarray(np.clip((decibels + 50) / 40, 0, 1), np.float32)


def to_wav(samples: Samples, rate: int) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes(to_pcm(samples))
    return file.getvalue()


def decode(data: bytes, rate: int) -> Sound:
    """Read the sound of a file in any common container. It blocks."""
    import av

    if len(data) > _MAX_FILE_BYTES:
        raise bea.BeaError(f"An audio file may have {_MAX_FILE_BYTES // 10**6} MB. Send a shorter one.")
    pcm = bytearray()
    resampler = av.AudioResampler("s16", "mono", rate)
    try:
        with av.open(io.BytesIO(data), "r", options={"format_whitelist": _CONTAINERS}) as file:
            for frame in file.decode(file.streams.audio[0]):
                pcm += b"".join(piece.to_ndarray().tobytes() for piece in resampler.resample(frame))
                if len(pcm) > 2 * rate * _MAX_FILE_SECONDS:
                    raise bea.BeaError(f"An audio file may last {_MAX_FILE_SECONDS // 60} minutes. Send a shorter one.")
            pcm += b"".join(piece.to_ndarray().tobytes() for piece in resampler.resample(None))
    except (av.FFmpegError, IndexError, ValueError):
        raise bea.BeaError("That file holds no audio that can be read. Use WAV, Ogg, WebM, MP3, MP4 or FLAC.") from None
    return Sound(bytes(pcm), rate)
