"""The built-in games' rules, as the manual gives them."""

import re
from pathlib import Path


def rules_from_manual(name: str) -> str:
    """A game's page up to the end of its rules; the rest is for those who write bots."""
    package = Path(__file__).parent
    # A wheel ships the page inside this package; an editable install finds the checkout's.
    shipped = package / "docs" / f"{name}.md"
    page = shipped if shipped.exists() else package.parents[2] / "docs" / shipped.name
    return re.split(r"^## (?!Rules$)", page.read_text(encoding="utf-8"), flags=re.MULTILINE)[0]
