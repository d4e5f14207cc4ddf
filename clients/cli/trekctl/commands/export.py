import sys
from pathlib import Path

import click

from trek.errors import InputError
from trek.log.export import export_lines
from trekctl.output import note
from trekctl.source import Source, source_options


@click.command()
@click.argument("game", metavar="ID")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Default: stdout.")
@source_options
def export(game: str, output: Path | None, source: Source) -> None:
    """Write a game to a file.

    The file holds an event a line as JSON, and verifies and replays with no database. A name
    that ends in .html gives a viewer that plays offline.

    \b
    Examples:
      trekctl export last -o game.jsonl
      trekctl export k3f9 -o game.html
    """
    with source.log(game) as links:
        if output is not None and output.suffix.lower() in (".html", ".htm"):
            from trek.web.offline import single_file

            text = single_file(links)
        else:
            text = "".join(export_lines(links))
    if output is None or str(output) == "-":
        sys.stdout.write(text)
        return
    _write(output, text)
    note(f"Wrote {output}")


def _write(path: Path, text: str) -> None:
    try:
        if path.is_file():
            with path.open("rb") as old:
                if old.read(15) == b"SQLite format 3" or path.name.endswith(("-wal", "-shm")):
                    raise InputError(f"{path}: is a database; name another file with -o")
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
