"""Read the values that a page's scripts get, for the checks of fixes in templates."""

import json
import re
from html.parser import HTMLParser

STRING = r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""


class Page(HTMLParser):
    """A page's scripts and handlers, its other attributes, its tags and its text."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.scripts: list[str] = []
        self.attributes: dict[str, str | None] = {}
        self.tags: list[str] = []
        self.text = ""
        self.feed(source)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.attributes.update(attrs)
        self.scripts += [value or "" for name, value in attrs if name == "onclick"]

    def handle_data(self, data: str) -> None:
        if self.cdata_elem == "script":
            self.scripts.append(data)
        else:
            self.text += data

    def argument(self, function: str) -> object:
        """Give the value that a script's only statement passes, or None if it is not one value."""
        for script in self.scripts:
            call = re.fullmatch(function + r"\((.*)\);?", script.strip())
            if call:
                parsed = re.fullmatch(rf"JSON\.parse\({STRING}\)", call[1])
                if parsed:
                    return json.loads(unquoted(parsed[1]))
                if re.fullmatch(STRING, call[1]):
                    return unquoted(call[1])
                if call[1].startswith("{"):
                    return json.loads(call[1])
        return None


def unquoted(literal: str) -> str:
    return str(json.loads('"' + re.sub(r'(?<!\\)"', r"\"", literal[1:-1]) + '"'))
