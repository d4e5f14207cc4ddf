// An outside game's messages as plain JSON, the same as a JSON-lines bot reads.

import type { JsonObject } from "@bufbuild/protobuf";

import { TrekError } from "./errors.js";
import { type Event, FaultKind } from "./gen/trek/v1/game_pb.js";

export function parsed(text: string): JsonObject {
  try {
    return JSON.parse(text) as JsonObject;
  } catch {
    throw new TrekError("the host sent an outside game's JSON that does not parse");
  }
}

/** A kind of event that this SDK does not know is an empty object. */
export function plainEvent({ kind }: Event): JsonObject {
  switch (kind.case) {
    case "json":
      return parsed(kind.value);
    case "fault":
      return { fault: { seat: kind.value.seat, kind: nameOf(kind.value.kind) } };
    case "forfeit":
      return { forfeit: { seat: kind.value.seat, cause: nameOf(kind.value.cause) } };
    default:
      return {};
  }
}

function nameOf(fault: FaultKind): string | null {
  return fault in FaultKind ? FaultKind[fault].toLowerCase() : null;
}
