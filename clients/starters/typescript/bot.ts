// A bot for any trekctl game. What it prints shows up in `trekctl logs last`.

import type { EchoTangoView, OutsideTurn, TrickyTrekView, Turn } from "./trekbot/src/index.js";
import { run } from "./trekbot/src/index.js";

const ENERGY: Record<string, number> = { butterfly: 1, mouse: 2, rabbit: 3, pig: 4, deer: 5 };

/** Your thinking goes here: return one of `turn.legal`. */
function choose(turn: Turn | OutsideTurn): string {
  if (turn.outside) {
    // An outside game: read its view here, as in turn.view.hand. It is plain JSON.
    return turn.legal[0];
  }
  if (turn.game === "echo-tango") {
    return worthFighting(turn.view, turn.seat) ? "fight" : "retreat";
  }
  if (turn.legal.includes("forward")) return "forward";
  const score = (pick: string) => worth(pick, turn.view, turn.seat);
  return turn.legal.reduce((best, pick) => (score(pick) > score(best) ? pick : best));
}

/** How good a pick such as `mouse+pig` looks, if no other lion moved first. */
function worth(pick: string, view: TrickyTrekView, seat: number): number {
  const spent = pick.split("+").map((animal) => ENERGY[animal]);
  // The row runs from rear to front, with 0 for a lion. What we spend joins it at the front.
  const ahead = [...view.row.slice(view.lions[seat]).filter((prey) => prey > 0), ...spent];
  const leap = spent.reduce((sum, energy) => sum + energy);
  if (leap >= ahead.length) return 1000; // reaches the front, and wins
  return leap + 2 * ahead[leap - 1] - 8 * spent.length;
}

/** Each hit on a planet costs 1 population on average, which is 3 points. */
function worthFighting({ ships, planet }: EchoTangoView, seat: number): boolean {
  if (!planet) return false;
  const loot = 2 * planet.seeds + planet.livestock;
  return loot > 3 * planet.population && ships[seat].population > planet.population + 1;
}

await run({ choose });
