import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bea._core.config import prompt_updates, prompts
from bea._core.config.home import Home


@pytest.mark.parametrize(
    ("mine", "result", "beside"),
    [
        ("a\nb\nc", "a\nb\nC\n", False),
        ("\ufeffA\r\nb\r\nc\r\n", "A\nb\nC\n", False),
        ("a\nb\nmine", "a\nb\nmine", True),
    ],
)
def test_a_new_prompt_is_merged_with_the_owners_edits(tmp_path, monkeypatch, mine, result, beside):
    soul = Home(tmp_path).prompts / "soul.md"
    monkeypatch.setattr(prompts, "packaged", lambda name: "a\nb\nc")
    prompts.write_default(soul)
    soul.write_bytes(mine.encode())
    monkeypatch.setattr(prompts, "packaged", lambda name: "a\nb\nC")
    monkeypatch.setattr(prompt_updates, "packaged", prompts.packaged)
    assert len(list(prompt_updates.bring_up_to_date(Home(tmp_path)))) == 1
    assert (soul.read_text(), soul.with_name("soul.md.new").exists()) == (result, beside)
    assert list(prompt_updates.bring_up_to_date(Home(tmp_path))) == []


lines = st.lists(st.sampled_from("abc"), max_size=8)


@settings(derandomize=True, deadline=None, database=None)
@given(lines, lines)
def test_a_change_on_one_side_or_on_both_alike_is_kept(old, new):
    assert (
        prompt_updates.merge(old, old, new)
        == prompt_updates.merge(old, new, old)
        == prompt_updates.merge(old, new, new)
        == new
    )
