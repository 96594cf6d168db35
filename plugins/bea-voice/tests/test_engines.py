"""The pool, and each engine."""

import io
import json
import shutil
import subprocess
import tarfile

import aiohttp.web
import anyio
import av
import edge_tts
import numpy as np
import pytest
from huggingface_hub import hf_hub_download

import bea
import bea_voice
from bea.testing import MovableClock
from bea_voice.audio import to_pcm, to_wav
from bea_voice.languages import language_of

QUIET = {"listens": False}
TONE = (0.3 * np.sin(np.arange(4800) / 8)).astype(np.float32)


class Beeper(bea_voice.SpeechEngine):
    def __init__(self, name, languages=("en",)):
        self.name, self.languages, self.asked, self.broken = name, languages, [], False

    def speaks(self, language):
        return language in self.languages

    async def synthesize(self, text, delivery):
        self.asked.append(text)
        if self.broken:
            raise RuntimeError(f"out of beeps for {text!r}")
        return bea_voice.Sound(to_pcm(TONE), 24_000)


async def say(call, text, mood="neutral"):
    count = len(call.events("voice.end"))
    await call.her.host.say(text, mood)
    await call.until("voice.end", count + 1)


async def test_a_failing_engine_rests_while_the_next_speaks(call):
    first, second = Beeper("first"), Beeper("second")
    async with call({"engines": ["First", "second"]}, room=QUIET, engines=[first, second]) as call:
        first.broken = True
        await say(call, "One. Two.")
        assert (first.asked, second.asked) == (["One."], ["One.", "Two."])
        (notice,) = call.notices
        assert "out of beeps" in notice
        first.broken = False
        await call.her.advance(61)
        await say(call, "Three.")
        assert first.asked[-1] == "Three."


async def test_each_clause_goes_to_an_engine_for_its_language(call, server):
    english, italian = Beeper("english"), Beeper("italian", ["it"])
    server.answer = to_wav(TONE, 44_100)
    settings = {"engines": ["english", "italian"], "melotts.url": server.url}
    async with call(settings, room=QUIET, engines=[english, italian]) as call:
        await say(call, "It is a lovely day today. Oggi è proprio una bella giornata. 안녕하세요. Привет, друзья.")
        assert english.asked == ["It is a lovely day today."]
        assert italian.asked == ["Oggi è proprio una bella giornata."]
        assert [json.loads(body)["input"] for _, _, body in server.requests] == ["안녕하세요."]
        (notice,) = call.notices
        assert "`ru`" in notice


async def test_an_engines_error_does_not_quote_a_private_line(call):
    broken = Beeper("broken")
    broken.broken = True
    async with call({"engines": ["broken"]}, room=QUIET | {"private": True}, engines=[broken]) as call:
        await call.her.host.say('Your PIN\'s "4711".', room="call:1")
        await call.until("voice.end")
        assert "out of beeps" in call.notices[0]
        assert "4711" not in str(call.notices)


@pytest.mark.parametrize(("language", "code"), [("English", "en"), ("Italiano", "it"), ("pirate speak", "en")])
async def test_her_language_may_be_given_by_name(call, language, code):
    engine = Beeper("only", [code])
    async with call({"engines": ["only"]}, room=QUIET, engines=[engine], core={"language": language}) as call:
        await say(call, "Okay.")
        assert engine.asked == ["Okay."]


async def test_a_piper_voice_of_the_owners_is_found_from_their_home_or_its_name_is_refused(call, tmp_path, monkeypatch):
    for ending in ("", ".json"):
        file = hf_hub_download("rhasspy/piper-voices", f"en/en_US/john/medium/en_US-john-medium.onnx{ending}")
        shutil.copyfile(file, tmp_path / f"en_US-mine.onnx{ending}")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    async with call({"engines": ["piper"], "piper.voices": ["~/en_US-mine.onnx"]}, room=None) as call:
        await call.voice.pool.warm()
        assert (await call.voice.pool.say("Hello.", "neutral", 60)).engine == "piper"
        with pytest.raises(bea.ConfigError, match=r"en_US-glados\.onnx"):
            await call.her.configure({"skills.voice.piper.voices": ["voices/glados.onnx"]})


async def test_korean_has_a_route_by_default(call):
    async with call({"engines": ["kokoro", "piper"]}, room=None) as call:
        engines = await call.voice.pool.engines()
        assert [name for name in ("kokoro", "piper") if engines[name].speaks("ko")] == ["piper"]


@pytest.mark.parametrize(
    ("text", "expected", "language"),
    [
        ("Okay!", "it", "it"),
        ("今日はいい天気ですね。", "en", "ja"),
        ("今天天气很好。", "en", "zh"),
        ("了解。", "ja", "ja"),
        ("Minecraft 좋아해요!", "en", "ko"),
        ("Hello!", "ko", "en"),
        ("Das ist wirklich eine gute Idee.", "en", "de"),
    ],
)
def test_languages(text, expected, language):
    assert language_of(text, expected) == language


async def test_a_speech_server_gets_the_mood_as_speed_and_its_key_is_kept(call, server):
    server.answer = to_wav(TONE, 22_050)
    settings = {"engines": ["server"], "server.url": f"{server.url}/v1/", "server.key": "sk-very-secret-key"}
    async with call(settings, room=QUIET) as call:
        await say(call, "Oh no.", "sad")
        ((path, headers, body),) = server.requests
        assert (path, headers["Authorization"]) == ("/v1/audio/speech", "Bearer sk-very-secret-key")
        wanted = {"model": "tts-1", "voice": "nova", "input": "Oh no.", "speed": 0.88, "response_format": "wav"}
        assert json.loads(body) == wanted
        assert call.played[call.room].max() == pytest.approx(0.3 * 0.75, abs=0.02)

        server.answer = 401
        await say(call, "Again.")
        assert "Check its key" in call.notices[0]
        assert "secret" not in str(call.notices)
        assert call.her.spoken[-1] == "Again."


async def test_orpheus(call, server):
    server.answer = to_pcm(TONE)
    environment = {"ORPHEUS_ENDPOINT": f"{server.url}/predict", "ORPHEUS_API_KEY": "baseten-key"}
    async with call({"engine": "orpheus"}, room=QUIET, environment=environment) as call:
        await say(call, "Hello.")
        ((_, headers, body),) = server.requests
        assert (headers["Authorization"], json.loads(body)["prompt"]) == ("Api-Key baseten-key", "Hello.")
        assert call.played[call.room].any()


async def test_edge_through_its_own_client(call, monkeypatch):
    with av.open(mp3 := io.BytesIO(), "w", "mp3") as file:
        frame = av.AudioFrame.from_ndarray(TONE[None], "flt", "mono")
        frame.sample_rate, stream = 24_000, file.add_stream("mp3", 24_000, layout="mono")
        file.mux([*stream.encode(frame), *stream.encode(None)])
    documents = []

    async def read_aloud(request):
        await (socket := aiohttp.web.WebSocketResponse()).prepare(request)
        async for message in socket:
            if "Path:ssml" in message.data:
                documents.append(message.data)
                head = b"Content-Type:audio/mpeg\r\nPath:audio\r\n"
                head = b"X-RequestId:1\r\n" + head
                await socket.send_bytes(len(head).to_bytes(2) + head + mp3.getvalue())
                await socket.send_str("Path:turn.end\r\n\r\n{}")
        return socket

    await (runner := aiohttp.web.ServerRunner(aiohttp.web.Server(read_aloud))).setup()
    await aiohttp.web.TCPSite(runner, "127.0.0.1", 0).start()
    monkeypatch.setattr(edge_tts.communicate, "WSS_URL", f"ws://127.0.0.1:{runner.addresses[0][1]}/?test=1")
    try:
        async with call({"engines": ["edge"]}, room=None) as call:
            await call.voice.pool.engines()
            happy = await call.voice.pool.say("Tom & <Jerry>", "happy", 60)
            await call.voice.pool.say("안녕하세요.", "neutral", 60)
    finally:
        await runner.cleanup()
    assert happy.samples.max() > 0.2
    assert all(part in documents[0] for part in ("Tom &amp; &lt;Jerry&gt;", "rate='+16%'", "pitch='+11Hz'"))
    assert "SunHi" in documents[1]


async def test_piper_speaks_where_kokoro_cannot_be_had_and_mood_shapes_it(call, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 8)
    async with call({"engines": ["kokoro", "piper"], "kokoro.voice": "nobody"}, room=QUIET) as call:
        await call.her.until(lambda: call.voice.audible, timeout=110)
        assert "bea voice voices kokoro" in call.notices[0]
        line = "The train was late again, so I walked all the way home through the park."
        sad, surprised = [await call.voice.pool.say(line, mood, 60) for mood in ("sad", "surprised")]
        assert sad.engine == "piper"
        assert sad.rate < surprised.rate  # played slower, it is lower
        assert np.abs(sad.samples).max() < np.abs(surprised.samples).max()


@pytest.mark.needs("npm")  # where Kokoro's makers also ship its voices
async def test_kokoro_is_understood(call, tmp_path):
    await anyio.run_process([shutil.which("npm"), "pack", "kokoro-js@1.2.1"], cwd=tmp_path, stdin=subprocess.DEVNULL)
    with tarfile.open(tmp_path / "kokoro-js-1.2.1.tgz") as package:
        style = np.frombuffer(package.extractfile("package/voices/af_heart.bin").read(), np.float32)
    np.savez(tmp_path / "voices.npz", af_heart=style.reshape(-1, 1, 256))
    model = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx")
    settings = {"engines": ["kokoro"], "kokoro.model": model, "kokoro.voices_file": tmp_path / "voices.npz"}
    async with call(settings, room=None) as call:
        await call.voice.pool.warm()
        speech = await call.voice.pool.say("Good morning.", "neutral", 60)
        assert "good morning" in (await call.voice.transcribe(to_wav(speech.samples, speech.rate))).lower()


async def test_a_kokoro_that_cannot_keep_up_gives_way(call, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 8)

    class Slow(Beeper):
        async def synthesize(self, text, delivery):
            await clock.sleep(2)
            return bea_voice.Sound(to_pcm(np.tile(TONE, 10)), 24_000)

    quick, clock = Beeper("quick"), MovableClock()
    async with call({"engines": ["kokoro", "quick"]}, room=QUIET, engines=[Slow("kokoro"), quick], clock=clock) as call:
        await call.her.until(lambda: call.notices, advancing=1)
        assert "cannot keep up" in call.notices[0]
        await say(call, "Hello.")
        assert quick.asked == ["Hello."]


async def test_she_talks_on_while_a_voice_loads(call):
    class Late(Beeper):
        async def load(self):
            await loaded.wait()

    loaded, late = anyio.Event(), Late("late")
    async with call({"engines": ["late"]}, room=QUIET, engines=[late]) as call:
        await call.her.advance(30)
        await say(call, "One.")
        assert (call.her.spoken, call.voice.audible) == (["One."], False)
        assert "still loading" in call.notices[0]
        loaded.set()
        await say(call, "Two.")
        assert late.asked == ["Two."]


async def test_a_misspelt_engine_is_named(call):
    async with call({"engines": ["pipper"]}, room=None) as call:
        with pytest.raises(bea.BeaError, match="no engine pipper"):
            await call.voice.pool.say("Hello.", "neutral", 0)
