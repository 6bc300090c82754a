"""The pages of the manual that the site shows, as HTML."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from xbench.paths import data_root

SHOWN = ("method.md", "glossary.md")  # all on method.html, each under the anchor of its title


def manual_html(name: str) -> Markup:
    """A page of docs/, as a section of the site's method page."""
    return section_html((data_root() / "docs" / name).read_text(encoding="utf-8"))


def section_html(text: str) -> Markup:
    """Markdown of ours as HTML, with its headings one level down and GitHub's anchors on them."""
    markdown = MarkdownIt("commonmark").enable("table")
    tokens = markdown.parse(text)
    for at, token in enumerate(tokens):
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{int(token.tag[1]) + 1}"
        if token.type == "heading_open":
            token.attrSet("id", _anchor(tokens[at + 1].content))
        if token.children:
            token.children = list(_relinked(token.children))
    html = markdown.renderer.render(tokens, markdown.options, {})
    html = html.replace("<table>", '<div class="scroll"><table>')
    return Markup(html.replace("</table>", "</table></div>"))


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _relinked(tokens: Sequence[Token]) -> Iterator[Token]:
    """A link to a page that the site lacks becomes text, with the file's name as its tooltip."""
    tag = "a"
    for token in tokens:
        if token.type == "link_open":
            link = urlsplit(str(token.attrs["href"]))
            if link.scheme or not link.path:
                tag = "a"
            elif link.path in SHOWN:
                tag = "a"
                token.attrs = {"href": f"#{link.fragment or link.path.removesuffix('.md')}"}
            else:
                tag = "span"
                token.attrs = {"title": f"In xbench's manual: docs/{link.path}"}
        if token.type in ("link_open", "link_close"):
            token.tag = tag
        yield token
