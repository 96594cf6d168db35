"""Her requests against the rules that chat templates enforce."""

from itertools import pairwise

import pytest

import bea
from bea.llm import Message, ModelError

COMPLAINT = "Jinja Exception: Conversation roles must alternate user/assistant/user/assistant/..."
each_template_wire = pytest.mark.parametrize("spec", ["openai_compat:big", "local:studio", "ollama:q"])


def any_template(body):
    roles = [message["role"] for message in body["messages"]]
    return COMPLAINT if any(a == b != "tool" for a, b in pairwise(roles)) else None


def users_take_every_other_place(messages):
    return all((message["role"] == "user") == (place % 2 == 0) for place, message in enumerate(messages))


def mistral_template(body):
    """Calls and results are not counted, and an assistant message may not be empty."""
    counted = [m for m in body["messages"][1:] if m["role"] != "tool" and not m.get("tool_calls")]
    is_valid = users_take_every_other_place(counted) and all(message["content"] for message in counted)
    return None if is_valid else COMPLAINT


def gemma_template(body):
    return None if users_take_every_other_place(body["messages"][1:]) else COMPLAINT


@each_template_wire
@pytest.mark.parametrize(("template", "refusals"), [(any_template, 0), (mistral_template, 1), (gemma_template, 2)])
async def test_a_conversation_passes_the_template_and_its_start_never_changes(
    spec, template, refusals, connect, server
):
    server.rules.append(template)
    caller = await connect(spec)
    window = [Message("user", "recap"), Message("user", "frame 1")]
    window += caller.replayed(await caller.ask(*window))
    window += caller.replayed(await caller.ask(*window))  # a second step, so the briefing follows a result
    window += [Message("user", "frame 2"), Message("assistant"), Message("user", "frame 3")]
    window += caller.replayed(await caller.ask(*window))
    await caller.ask(*window, Message("user", "frame 4"))

    accepted = [received.raw for received in server.received if not template(received.body)]
    assert (len(accepted), len(server.received)) == (4, 4 + refusals)
    for earlier, later in pairwise(accepted):
        before_briefing = earlier.partition(b"[RIGHT NOW]")[0]
        assert later.startswith(before_briefing.removesuffix(b"\\n\\n").removesuffix(b'{"role":"user","content":"'))
    last = accepted[-1]
    assert (last.count(b"[RIGHT NOW]"), last.count(b"Hello.")) == (1, 3)
    places = [last.index(text) for text in (b"recap", b"frame 1", b"frame 2", b"frame 3", b"frame 4", b"[RIGHT NOW]")]
    assert places == sorted(places)


async def test_the_responses_protocol_joins_them_too(connect, server):
    caller = await connect("openai_compat:big", openai_compat_api="responses")
    await caller.ask(Message("user", "recap"), Message("user", "frame"))
    assert server.body["input"][1:] == [{"role": "user", "content": "recap\n\nframe\n\n[RIGHT NOW] Noon"}]


async def test_joined_messages_keep_their_images(connect, server):
    caller = await connect("openai_compat:big")
    await caller.ask(Message("user", "look", (bea.Image("image/png", b"png"),)), Message("user", "well?"))
    text, image = server.body["messages"][1]["content"]
    assert (text["text"], image["type"]) == ("look\n\nwell?\n\n[RIGHT NOW] Noon", "image_url")


async def test_a_template_that_nothing_satisfies_is_reported(connect, server, foreign_step):
    caller = await connect("openai_compat:big")
    for _ in range(3):
        server.answers({"error": {"message": COMPLAINT}}, 500)
    with pytest.raises(ModelError, match="roles must alternate"):
        await caller.ask(Message("user", "hi"), *foreign_step("a"))
    assert len(server.received) == 3
