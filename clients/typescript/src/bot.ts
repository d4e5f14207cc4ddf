// What a bot's author sees.

import type { JsonObject } from "@bufbuild/protobuf";

import type { EchoTangoOptions, EchoTangoView } from "./gen/trek/v1/echo_tango_pb.js";
import type { Clock, Event, Result } from "./gen/trek/v1/game_pb.js";
import type { TrickyTrekOptions, TrickyTrekView } from "./gen/trek/v1/tricky_trek_pb.js";

/**
 * Within one game the calls come in order and never overlap. Each may be async.
 * To read an outside game, widen the parameters: `choose(turn: Turn | OutsideTurn)`.
 */
export interface Bot<State = undefined> {
  /** Returns one of `turn.legal`, or any other action that an outside game allows. */
  choose(turn: Turn<State>): string | Promise<string>;
  /** Called once a game. What it returns is the `state` of that game's turns and end. */
  start?(game: Game): State | Promise<State>;
  /** Called once a game, with its result and receipt. */
  end?(end: End<State>): void | Promise<void>;
  /** How many games to take at once; 1 if left out. Their clocks run together. */
  maxGames?: number;
}

interface Seating<Name, Options> {
  /** Testing this tells the compiler the types of `options` and `view`. Test `outside` first. */
  readonly game: Name;
  readonly gameId: string;
  /** This bot's seat, from 0. */
  readonly seat: number;
  /** Names, by seat. */
  readonly players: readonly string[];
  readonly options: Options;
  readonly clock: Clock;
  /** Lets a bot be random yet repeatable. It tells nothing of the dice. */
  readonly botSeed: number;
}

interface Decision<View, State, Told = Event> {
  readonly step: number;
  /** The actions allowed. The first is played for a seat that faults. */
  readonly legal: readonly string[];
  readonly view: View;
  /** What happened in public since the last call. Each event is given once. */
  readonly events: readonly Told[];
  /** The time for this answer. */
  readonly timeMs: number;
  /** What is left of the bank, which pays for any time beyond `timeMs`. */
  readonly bankMs: number;
  /** When `timeMs` runs out, on the scale of `performance.now()`. */
  readonly deadline: number;
  readonly state: State;
}

interface Outcome<State, Told = Event> {
  readonly result: Result;
  /** What happened in public since the last turn. */
  readonly events: readonly Told[];
  /** The final hash of the game's log, in hex, for `trekctl verify ID --head RECEIPT`. */
  readonly receipt: string;
  readonly state: State;
}

interface BuiltIn {
  readonly outside?: false;
}

type TrickyTrek = Seating<"tricky-trek", TrickyTrekOptions> & BuiltIn;
type EchoTango = Seating<"echo-tango", EchoTangoOptions> & BuiltIn;

/** A built-in game in which the bot has a seat. */
export type Game = TrickyTrek | EchoTango;

export type TrickyTrekTurn<State = undefined> = TrickyTrek & Decision<TrickyTrekView, State>;
export type EchoTangoTurn<State = undefined> = EchoTango & Decision<EchoTangoView, State>;

/** A decision that the bot must make. */
export type Turn<State = undefined> = TrickyTrekTurn<State> | EchoTangoTurn<State>;

/** A finished game. */
export type End<State = undefined> = Game & Outcome<State>;

// These stay out of the unions above, so that a bot for the built-in games need not rule them out.

/** A game that does not come with trekctl. Its options, views and events are plain JSON. */
export type OutsideGame = Seating<string, JsonObject> & { readonly outside: true };

/** `View` is what the game's rules promise. Nothing checks it. */
export type OutsideTurn<State = undefined, View = JsonObject> = OutsideGame &
  Decision<View, State, JsonObject>;

export type OutsideEnd<State = undefined> = OutsideGame & Outcome<State, JsonObject>;
