import pytest
import wcwidth
from hypothesis import given, settings
from hypothesis import strategies as st

from bea_obs.settings import Settings
from bea_obs.show.captions import Captions, spoken, typed

FAMILY = "👨‍👩‍👧‍👦"
SMALL = {"text_line_width": 10, "text_lines": 2, "text_font_size": 60, "text_min_font_size": 40, "text_font_step": 10}


def pages(*clauses, **changes):
    captions = Captions(Settings(**{**SMALL, **changes}))
    for clause in clauses:
        captions.add(typed(clause, max(0, captions.end), 0.01), may_wait=True)
    return captions.pages


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        (["Hello there you"], [("Hello\nthere you", 60)]),
        (["Hello there, my friend"], [("Hello there,\nmy friend", 50)]),
        (["one two three four five six seven eight"], [("one two three\nfour five six", 40), ("seven eight", 40)]),
        (["Hi. ", "You. ", "Next page now."], [("Hi. You.", 60), ("Next page\nnow.", 60)]),
        (["今日は天気、いいね。"], [("今日は天気、\nいいね。", 50)]),
        ([FAMILY * 6], [(f"{FAMILY * 5}\n{FAMILY}", 60)]),
        (["**Do** `it`\n\n2*3 [x](http://a.b)"], [("Do it 2*3\nx", 60)]),
        ([" \n"], []),
    ],
)
def test_wrapping_shrinking_and_paging(clauses, expected):
    assert [(page.wrapped.text, page.size) for page in pages(*clauses)] == expected


def test_with_no_voice_a_page_stays_its_time():
    assert [page.start for page in pages("word " * 18, text_min_duration=2)] == pytest.approx([0, 2, 4])


def test_a_voice_is_never_kept_waiting_and_a_page_just_shown_stays():
    captions = Captions(Settings(**SMALL))
    captions.add(spoken("Hi. ", 0, 0.5, [(0, 4)], 0.03), may_wait=False)
    captions.add(
        spoken("Wonderful to see you", 0.5, 1, [(0, 10), (0.1, 13), (0.5, 17), (0.8, 20)], 0.03), may_wait=False
    )
    assert captions.page_at(0.599).at(0.599)[0].split() == ["Hi.", "Wonderful"]
    assert captions.page_at(1.29).at(1.29)[0].split() == ["Hi.", "Wonderful", "to", "see"]


LETTERS = st.sampled_from([*"ab -.,\n\t漢。한ก\u00a0\u3000\u200b\x1b", "e\u0301", FAMILY, "🇯🇵", "👍🏽"])


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(LETTERS, max_size=40).map("".join), max_size=4))
def test_nothing_is_lost_nothing_overflows_and_no_emoji_is_split(clauses):
    laid = pages(*clauses)
    visible = "".join(page.wrapped.text for page in laid)
    assert "".join(visible.split()) == "".join("".join(clauses).replace("\x1b", "").split())
    times = [time for page in laid for time in page.wrapped.times]
    assert times == pytest.approx(sorted(times))
    for page in laid:
        lines = page.wrapped.text.split("\n")
        assert len(lines) <= 2
        assert all(wcwidth.width(line) <= 600 // page.size for line in lines)
        for time in page.wrapped.times:
            assert page.at(time)[0].count("👨") == page.at(time)[0].count(FAMILY)
