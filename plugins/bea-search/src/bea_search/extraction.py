"""A program: a page's bytes on stdin, its readable text on stdout. Its arguments are the kind and the charset."""

import sys

import trafilatura
from bs4 import UnicodeDammit


def main(kind: str, charset: str) -> None:
    text = UnicodeDammit(sys.stdin.buffer.read(), [charset], user_encodings=["utf-8"], is_html=True).unicode_markup
    if kind == "html":
        text = trafilatura.extract(text, include_comments=False, favor_recall=True, fast=True)
    sys.stdout.buffer.write((text or "").encode(errors="replace"))


if __name__ == "__main__":
    main(*sys.argv[1:])
