"""The real `bea`, with a PulseAudio of its own."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
import wave

import numpy as np
import pytest
from pulse_peer import LiveRoom, Pulse, until

from bea.testing import ModelServer, Process, run_bea, speak
from bea_voice.audio import from_pcm, silence, to_wav

RATE = 16_000
RECORD = ("parec", "--rate=16000", "--channels=1", "--format=s16le", "--latency-msec=100")
SETTINGS = {
    "engines": ["piper"],
    "buffer_ms": 200,
    "transcription": {"model": "openai/whisper-tiny", "language": "en"},
    "turns": {"judge": False, "silence_ms": 1000},
    "silences": {"fill": False},
}


@pytest.fixture
def pulse():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        yield Pulse(folder)


@pytest.fixture
def no_sound(tmp_path):
    """Variables under which the machine has no device, and a cache in which any download would show."""
    (tmp_path / "alsa.conf").write_text("pcm.absent { type hw card 99 }")
    caches = dict.fromkeys(("HF_HOME", "XDG_CACHE_HOME"), str(tmp_path / "cache"))
    return {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf"), "PULSE_SERVER": f"unix:{tmp_path}/none", **caches}


@pytest.mark.needs("pulseaudio")
async def test_a_conversation_through_the_microphone_and_the_loudspeaker(pulse, tmp_path, speech, call):
    home, recording = tmp_path / "home", tmp_path / "her.raw"
    question = np.concatenate([silence(RATE), speech("What is the weather like tomorrow?"), silence(RATE)])
    (tmp_path / "question.wav").write_bytes(to_wav(question, RATE))

    def recorded():
        return from_pcm(recording.read_bytes())

    with pulse.plugged_in(), ModelServer(lambda body: speak("It will be sunny. Take a hat to the garden.")) as model:
        model.configure(home, skills={"voice": SETTINGS})
        with Process(home, "--listen", plugins="voice", environment=pulse.variables) as bea:
            until(lambda: "Listening" in bea.log)
            with recording.open("wb") as file, pulse.running(*RECORD, "-d", "out.monitor", stdout=file):
                pulse.run("paplay", "-d", "mic", str(tmp_path / "question.wav"), check=True)
                bea.expect("speak")
                until(lambda: (np.abs(recorded()) > 0.02).sum() > 0.8 * RATE and not recorded()[-2 * RATE :].any())
            assert bea.finish() == 0
        assert "weather" in json.dumps(model.requests[-1]["messages"])
    async with call(room=None) as call:
        heard = await call.voice.transcribe(to_wav(recorded(), RATE))
    assert "sunny" in heard
    assert "garden" in heard


@pytest.mark.needs("pulseaudio")
def test_on_loudspeakers_she_hears_the_person_and_not_herself(pulse, tmp_path, speech):
    story = "Once upon a time there was a dragon who lived under a very tall mountain. Nobody ever came to see him. "
    answers = iter([speak(story), speak(story * 8), speak("Go ahead.")])
    settings = SETTINGS | {"transcription": {"language": "en"}, "buffer_ms": 100}

    def is_in_the_microphone():
        with pulse.running(*RECORD, "-d", "mic.monitor", stdout=subprocess.PIPE) as recorder:
            return np.abs(from_pcm(recorder.stdout.read(RATE // 2))).max() > 0.05

    with pulse.plugged_in(), LiveRoom(pulse).sounding() as room, ModelServer(lambda body: next(answers, None)) as model:
        model.configure(tmp_path, skills={"voice": settings})
        with Process(tmp_path, "--listen", plugins="voice", environment=pulse.variables) as bea:
            until(lambda: "Listening" in bea.log)
            bea.tell("Tell a story.")
            until(is_in_the_microphone)
            time.sleep(9)  # the story's length, and her patience
            assert len(model.requests) == 1

            bea.tell("Again.")
            until(is_in_the_microphone)
            room.say(speech("Hold on a moment, I have a question about the garden.", "en_US-john-medium"))
            until(lambda: "garden" in json.dumps(model.requests[-1]["messages"][-2:]), 30)
            assert "cut off" in json.dumps(model.requests[-1]["messages"])
            bea.kill()


@pytest.mark.needs("pulseaudio")
def test_unplugged_she_says_so_once_carries_on_and_takes_the_device_back(pulse, tmp_path):
    with ModelServer() as model, contextlib.ExitStack() as plug:
        plug.enter_context(pulse.plugged_in())
        model.configure(tmp_path, skills={"voice": SETTINGS | {"device": "PULSE"}})
        with Process(tmp_path, plugins="voice", environment=pulse.variables) as bea:
            until(lambda: pulse.run("pactl", "list", "short", "sink-inputs").stdout)
            assert not pulse.run("pactl", "list", "short", "source-outputs").stdout  # the microphone is off
            plug.close()
            until(lambda: "carries on in text" in bea.log)
            bea.tell("Hello?")
            assert bea.expect("speak")["text"] == "Hello there. Good to see you."
            with pulse.plugged_in():
                until(lambda: pulse.run("pactl", "list", "short", "sink-inputs").stdout)
                assert bea.log.count("carries on in text") == 1
                bea.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="only ALSA's devices can be hidden")
def test_with_no_device_nothing_is_downloaded_or_even_imported(no_sound, tmp_path):
    with ModelServer() as model:
        model.configure(home := tmp_path / "home")
        with Process(home, plugins="voice", environment=no_sound | {"PYTHONPROFILEIMPORTTIME": "1"}) as bea:

            def has_said_so():
                bea.tell("Hello?")
                bea.expect("turn")
                return "carries on in text" in bea.log

            until(has_said_so)
            has_said_so()
            assert bea.finish() == 0
            assert bea.log.count("carries on in text") == 1
            assert "bea_voice.settings" in bea.log
            assert not any(name in bea.log for name in ("bea_voice.room", "onnxruntime", "huggingface"))
        refused = run_bea(home, "voice", "say", "Hello", plugins="voice", environment=no_sound)
    assert (refused.returncode, "bea voice devices" in refused.stderr) == (1, True)
    assert not list((tmp_path / "cache").rglob("*.onnx*"))


@pytest.mark.needs("pulseaudio")
def test_the_commands(pulse, tmp_path):
    def bea(*arguments):
        return run_bea(tmp_path, *arguments, plugins="voice", environment=pulse.variables)

    (tmp_path / "config.json").write_text(json.dumps({"skills": {"voice": SETTINGS}}))
    with pulse.plugged_in():
        assert "pulse (ALSA)" in bea("voice", "devices").stdout
        tried = bea("voice", "test")
        assert all(part in tried.stdout for part in ("piper made", "played through", "voice is")), tried
    assert "kokoro\taf_heart" in bea("voice", "voices", "Kokoro").stdout
    assert bea("voice", "say", "Hello", "--mood", "HAPPY", "-o", tmp_path / "hello.wav").returncode == 0
    with wave.open(str(tmp_path / "hello.wav")) as file:
        assert file.getnframes() > 4000


async def test_the_doctor_names_what_is_not_set_up(call):
    settings = {"engines": ["pipper", "orpheus"], "transcription.provider": "openai"}
    async with call(settings, room=None) as call:
        findings = str(await call.her.skill("voice").doctor(call.her.host_of("voice")))
    assert all(part in findings for part in ("pipper", "ORPHEUS_ENDPOINT", "OPENAI_API_KEY"))


def test_her_log_is_not_lost_while_the_sound_system_starts(no_sound, tmp_path):
    slow_library = "import os, time\nos.dup2(os.open(os.devnull, os.O_WRONLY), 2)\nopen(__file__ + '.begun', 'w')\n"
    (tmp_path / "sounddevice.py").write_text(slow_library + "time.sleep(60)")
    with ModelServer(lambda body: 401) as model:
        model.configure(home := tmp_path / "home")
        with Process(home, plugins="voice", environment=no_sound | {"PYTHONPATH": str(tmp_path)}) as bea:
            until((tmp_path / "sounddevice.py.begun").exists)
            bea.tell("Hello?")
            bea.expect("error")
            until(lambda: "openai_compat" in bea.log, 10)
