export type { Bot, EchoTangoTurn, End, Game, TrickyTrekTurn, Turn } from "./bot.js";
export type { OutsideEnd, OutsideGame, OutsideTurn } from "./bot.js";
export type { Connection } from "./connection.js";
export { TrekError } from "./errors.js";
export { play, run } from "./play.js";

export type { JsonObject, JsonValue } from "@bufbuild/protobuf";
export type * from "./gen/trek/v1/echo_tango_pb.js";
export type * from "./gen/trek/v1/tricky_trek_pb.js";
export type { Clock, Event, Fault, Forfeit, Result } from "./gen/trek/v1/game_pb.js";
export { Ending, FaultKind } from "./gen/trek/v1/game_pb.js";
