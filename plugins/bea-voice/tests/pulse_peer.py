"""A PulseAudio of its own: one null sink is the room's loudspeaker, another its microphone."""

import contextlib
import os
import subprocess
import sys
import threading
import time

import numpy as np

from bea_voice.audio import from_pcm, to_pcm

RATE = 16_000
_BLOCK = RATE // 100
_FORMAT = (f"--rate={RATE}", "--channels=1", "--format=s16le", "--latency-msec=20")


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Pulse:
    def __init__(self, folder):
        self.socket = f"{folder}/socket"
        self.variables = {"PULSE_SERVER": f"unix:{self.socket}", "PULSE_SINK": "out", "PULSE_SOURCE": "mic.monitor"}
        self._environment = os.environ | self.variables | {"HOME": folder, "XDG_RUNTIME_DIR": folder}

    @contextlib.contextmanager
    def running(self, *command, **options):
        with subprocess.Popen(command, env=self._environment, stderr=subprocess.DEVNULL, **options) as process:
            try:
                yield process
            finally:
                process.terminate()

    @contextlib.contextmanager
    def plugged_in(self):
        modules = [f"module-null-sink sink_name={name} norewinds=1" for name in ("out", "mic")]
        modules.append(f"module-native-protocol-unix auth-anonymous=1 socket={self.socket}")
        with self.running("pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={module}" for module in modules)):
            until(lambda: self.run("pactl", "info").returncode == 0)
            yield

    def run(self, *command, **options):
        return subprocess.run(command, env=self._environment, capture_output=True, timeout=60, **options)


class LiveRoom:
    """The microphone hears the loudspeaker 8 dB down and over 60 ms late, half of it as reverberation of 0.35 s."""

    def __init__(self, pulse):
        self._pulse = pulse

    @contextlib.contextmanager
    def sounding(self):
        running, into_the_microphone = self._pulse.running, ("pacat", "-d", "mic", *_FORMAT)
        with (
            running("parec", "-d", "out.monitor", *_FORMAT, stdout=subprocess.PIPE) as loudspeaker,
            running(*into_the_microphone, stdin=subprocess.PIPE) as echo,
            running(sys.executable, __file__, stdin=loudspeaker.stdout, stdout=echo.stdin),
            running(*into_the_microphone, stdin=subprocess.PIPE, bufsize=0) as self._person,
        ):
            yield self

    def say(self, samples):
        """Returns when it began."""
        threading.Thread(target=self._write, args=[to_pcm(samples)], daemon=True).start()
        return time.perf_counter()

    def _write(self, pcm):
        with contextlib.suppress(OSError, ValueError):
            self._person.stdin.write(pcm)


def _reverberate():
    """In a process of its own, so that the delay holds still."""
    tail = np.random.default_rng(2).normal(size=4000) * np.exp(-np.arange(4000) / 800)
    path = np.concatenate([np.zeros(960), [1], np.zeros(60), tail / np.linalg.norm(tail)])
    path *= 0.4 / np.linalg.norm(path)
    past = np.zeros(len(path) + _BLOCK - 1)
    os.set_blocking(0, False)
    sys.stdin.buffer.read()  # what came while Python started
    os.set_blocking(0, True)
    while len(played := from_pcm(sys.stdin.buffer.read(2 * _BLOCK))) == _BLOCK:
        past = np.concatenate([past[_BLOCK:], played])
        os.write(1, to_pcm(np.convolve(past, path, "valid")))


if __name__ == "__main__":
    _reverberate()
