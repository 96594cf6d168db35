"""Files, and the hosted transcribers."""

import base64
import io
import json
import re
import socket

import anyio
import av
import numpy as np
import pytest

import bea
from bea_voice.audio import resample, silence, to_wav

RATE = 16_000
LINE = "The train was late again."


def voice_note(samples, container):
    with av.open(data := io.BytesIO(), "w", container) as file:
        frame = av.AudioFrame.from_ndarray(resample(samples, RATE, 48_000)[None], "flt", "mono")
        frame.sample_rate, stream = 48_000, file.add_stream("libopus", 48_000, layout="mono")
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()


async def test_voice_notes_in_a_language_that_is_not_set(call, speech):
    async with call({"transcription.language": "auto"}, room=None) as call:
        heard = await call.voice.transcribe(voice_note(speech(LINE), "ogg"))
        assert re.search("train (was|is) late again", heard), heard  # the tiny model's tense depends on the processor
        long = np.concatenate([speech(LINE), silence(35 * RATE), speech("My sister is coming on Friday.")])
        heard = await call.voice.transcribe(voice_note(long, "webm"))
        assert "train" in heard
        assert "Friday" in heard


async def test_files_without_speech_and_files_past_the_limits(call):
    async with call(room=None) as call:
        for quiet in (np.random.default_rng(1).normal(0, 0.05, RATE), silence(0)):
            assert await call.voice.transcribe(to_wav(quiet, RATE)) == ""
        refusals = {
            b"": "no audio",
            b"just some text": "no audio",
            b"#EXTM3U\n#EXTINF:1,\nsong.wav\n": "no audio",
            bytes(25_000_001): "25 MB",
            to_wav(silence(601 * 8000), 8000): "10 minutes",
        }
        for data, why in refusals.items():
            with pytest.raises(bea.BeaError, match=why):
                await call.voice.transcribe(data)


@pytest.mark.parametrize("provider", ["groq", "openai", "openrouter"])
async def test_hosted_transcribers(call, server, speech, provider):
    settings = {"transcription.provider": provider, "transcription.url": server.url, "transcription.model": ""}
    server.answer = {"text": " Hello  there. [music]"}
    async with call(settings, room=None, environment={f"{provider.upper()}_API_KEY": "the-secret-key"}) as call:
        assert await call.voice.transcribe(to_wav(speech(LINE), RATE)) == "Hello there."
    ((path, headers, body),) = server.requests
    assert (path, headers["Authorization"]) == ("/audio/transcriptions", "Bearer the-secret-key")
    if provider == "openrouter":
        request = json.loads(body)
        assert (request["model"], request["language"]) == ("openai/whisper-large-v3-turbo", "en")
        assert base64.b64decode(request["input_audio"]["data"]).startswith(b"RIFF")
    else:
        assert all(part in body for part in (b'name="file"', b"RIFF", b"whisper-", b'name="language"\r\n\r\nen'))


@pytest.mark.parametrize(
    ("provider", "retired", "successor", "language_field"),
    [
        ("groq", "whisper-large-v3-turbo", "whisper-large-v3", "language"),
        ("openai", "whisper-1", "gpt-transcribe", "languages[]"),
    ],
)
async def test_a_retired_default_gives_way_once(call, server, speech, provider, retired, successor, language_field):
    settings = {"transcription.provider": provider, "transcription.url": server.url, "transcription.model": ""}
    server.answer = lambda body: 404 if retired.encode() in body else {"text": "Hello."}
    async with call(settings, room=None) as call:
        for _ in range(2):
            assert await call.voice.transcribe(to_wav(speech(LINE), RATE)) == "Hello."
        (notice,) = await call.her.until(lambda: call.notices)
    assert f"{retired} is no longer served, so she now uses {successor}." in notice
    assert len(server.requests) == 3
    assert f'name="{language_field}"\r\n\r\nen'.encode() in server.requests[-1][2]


async def test_a_model_that_the_owner_chose_is_never_swapped(call, server, speech):
    settings = {"transcription.provider": "openai", "transcription.url": server.url, "transcription.model": "whisper-1"}
    server.answer = 404
    async with call(settings, room=None) as call:
        await call.voice.transcribe(to_wav(speech(LINE), RATE))
        (notice,) = await call.her.until(lambda: call.notices)
    assert "whisper-1; skills.voice.transcription.model chooses another" in notice
    assert len(server.requests) == 1


async def test_while_a_provider_fails_no_sentence_is_lost_and_it_is_tried_again_later(call, server):
    async with call({"transcription.provider": "groq", "transcription.url": server.url}) as call:

        async def heard():
            count = len(call.heard)
            await call.say(LINE)
            await call.wait(1.6)
            return (await call.her.until(lambda: call.heard[count:], timeout=100))[0]

        server.answer = 429
        assert ["late" in await heard(), "late" in await heard(), len(server.requests)] == [True, True, 1]
        (notice,) = call.notices
        assert "rate-limited" in notice
        server.answer = {"text": "From the server."}
        await call.her.advance(20)
        assert await heard() == "from the server."


async def test_a_restart_ends_a_transcription_with_a_message(call, speech):
    async def transcribe():
        with pytest.raises(bea.BeaError, match="restarting"):
            await call.voice.transcribe(to_wav(speech(LINE), RATE))

    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        settings = {"transcription.provider": "groq", "transcription.url": url}
        async with call(settings, room=None) as call, anyio.create_task_group() as tasks:
            tasks.start_soon(transcribe)
            await anyio.wait_readable(mute)
            await call.her.configure({"skills.voice.enabled": False})


@pytest.mark.parametrize(
    ("settings", "cure"),
    [({"transcription.provider": "groq"}, "Set GROQ_API_KEY"), ({"transcription.model": "smol"}, "one of tiny")],
)
async def test_a_transcriber_that_is_not_set_up_names_the_cure(call, settings, cure):
    async with call(settings) as call:
        assert cure in call.notices[0]
