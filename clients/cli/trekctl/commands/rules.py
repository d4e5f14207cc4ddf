from pathlib import Path

import click

from trek.client.calls import Client
from trek.client.login import Login
from trek.client.rules import download, listed
from trekctl.options import arena_options, json_option
from trekctl.output import note, say, say_json, say_table


@click.command()
@click.argument("game", required=False, metavar="[GAME|ID]")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="Default: GAME.py."
)
@arena_options
@json_option
def rules(game: str | None, output: Path | None, login: Login, as_json: bool) -> None:
    """List an arena's games, or download one's rules file.

    With a played game's ID, it gets the very rules that the game had. The file is saved and not
    run. It is a Python program, so read it before you name it with --game or --rules.

    \b
    Examples:
      trekctl rules
      trekctl rules high-card -o high_card.py
    """
    with Client(login) as client:
        if game is None and output is None:
            rows = listed(client)
            if as_json:
                say_json(rows)
            else:
                say_table(["Game", "Rules"], ([row.game, row.origin] for row in rows))
            return
        saved = download(client, game, output)
    if as_json:
        say_json(saved)
    else:
        say(f"Wrote {saved.path}, the rules of {saved.game}. SHA-256: {saved.digest}")
        note(f"Read it, and then try: trekctl check BOT --game {saved.path}")
