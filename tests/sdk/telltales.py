"""The source of a TypeScript and a Go bot that report what their SDK tells them."""

# Each prints a line of JSON for every call that it gets, and fails in a game called "fail".
TYPESCRIPT = """
import { run } from "./trekbot/src/index.js";
import type { End, Game, OutsideEnd, OutsideGame, OutsideTurn, Turn } from "./trekbot/src/index.js";

// It compiles only while a `Turn` is of one of the two built-in games.
const seatsIn = (turn: Turn) =>
  (turn.game === "tricky-trek" ? turn.view.lions : turn.view.ships).map(() => 0).length;

const tell = (kind: string, game_id: string, more = {}) =>
  console.log(JSON.stringify({ kind, game_id, ...more }));

type State = { turns: number };

await run({
  maxGames: Number(process.env.MAX_GAMES),
  start(game: Game | OutsideGame) {
    tell("start", game.gameId, game.outside ? { game: game.game, options: game.options } : {});
    return { turns: 0 };
  },
  choose(turn: Turn<State> | OutsideTurn<State, { order: string }>) {
    if (turn.outside) {
      tell("turn", turn.gameId, { view: turn.view, events: turn.events });
      return turn.step % 9 ? turn.legal[0] : turn.view.order;
    }
    if (turn.gameId === "fail") throw new Error("out of ideas");
    turn.state.turns++;
    const seats = seatsIn({ ...turn, state: undefined });
    tell("turn", turn.gameId, { step: turn.step, events: turn.events.length, seats });
    return turn.legal[turn.step % turn.legal.length];
  },
  async end({ gameId, outside, events, receipt, result, state }: End<State> | OutsideEnd<State>) {
    if (outside) return tell("end", gameId, { events });
    await new Promise((done) => setTimeout(done, 20));
    tell("end", gameId, { events: events.length, receipt, ranks: result.ranks, ...state });
  },
});
"""
GO = """
package main

import (
    "encoding/json"
    "os"
    "strconv"
    "time"

    "trekbot"
    "trekbot/trekv1"
)

type line = map[string]any

func tell(kind, id string, more line) {
    more["kind"], more["game_id"] = kind, id
    json.NewEncoder(os.Stdout).Encode(more)
}

func must(err error) {
    if err != nil {
        panic(err)
    }
}

func plain(events []*trekv1.Event) []any {
    all := make([]any, len(events))
    for i, event := range events {
        must(trekbot.ReadEvent(event, &all[i]))
    }
    return all
}

func main() {
    games, _ := strconv.Atoi(os.Getenv("MAX_GAMES"))
    trekbot.Bot[int]{
        MaxGames: uint32(games),
        Start: func(game *trekbot.Game[int]) {
            var options any
            if game.Outside() {
                must(game.ReadOptions(&options))
            }
            tell("start", game.ID, line{"game": game.Name, "options": options})
        },
        Choose: func(turn *trekbot.Turn[int]) string {
            if turn.Outside() {
                var view line
                must(turn.ReadView(&view))
                tell("turn", turn.ID, line{"view": view, "events": plain(turn.Events)})
                if turn.Step%9 == 0 {
                    return view["order"].(string)
                }
                return turn.Legal[0]
            }
            if turn.ID == "fail" {
                panic("out of ideas")
            }
            turn.State++
            seats := len(turn.View.GetEchoTango().GetShips())
            if turn.Name == trekbot.TrickyTrek {
                seats = len(turn.View.GetTrickyTrek().Lions)
            }
            tell("turn", turn.ID,
                line{"step": turn.Step, "events": len(turn.Events), "seats": seats})
            return turn.Legal[turn.Step%len(turn.Legal)]
        },
        End: func(end *trekbot.End[int]) {
            if end.Outside() {
                tell("end", end.ID, line{"events": plain(end.Events)})
                return
            }
            time.Sleep(20 * time.Millisecond)
            tell("end", end.ID, line{"events": len(end.Events), "receipt": end.Receipt,
                "ranks": end.Result.Ranks, "turns": end.State})
        },
    }.Run()
}
"""
TELLTALES = {"typescript": ("bot.ts", TYPESCRIPT), "go": ("main.go", GO)}
