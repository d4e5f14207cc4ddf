"""Shows a game in Jupyter, as the viewer does."""

from html import escape

from trek.match.chain import Link
from trek.web.offline import single_file


def viewer_html(links: list[Link]) -> str:
    """In a frame, which keeps the notebook's keys, styles and cookies apart from the viewer's."""
    return (
        '<iframe title="Replay" sandbox="allow-scripts" allow="fullscreen" '
        f'style="width:100%;height:760px;border:0" srcdoc="{escape(single_file(links))}"></iframe>'
    )
