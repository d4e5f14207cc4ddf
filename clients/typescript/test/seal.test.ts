import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { create } from "@bufbuild/protobuf";

import { AnswerSchema, CommitmentSchema, FaultKind } from "../src/gen/trek/v1/game_pb.js";
import { digest, Seal } from "../src/seal.js";

type Vector = Record<"game_id" | "action" | "salt" | "digest", string> &
  Record<"step" | "seat", number>;

const commitments = (...seals: Seal[]) =>
  seals.map(({ digest }, seat) => create(CommitmentSchema, { seat, digest }));
const answers = (...seals: Seal[]) =>
  seals.map(({ action, salt }, seat) => create(AnswerSchema, { seat, action, salt }));

function committed(): [Seal, Seal] {
  const [own, other] = [new Seal("g", 3, 0, "mouse"), new Seal("g", 3, 1, "pig")];
  own.checkCommitments(commitments(own, other));
  return [own, other];
}

test("digests match the shared vectors", () => {
  const path = new URL("../../../../tests/vectors/commitment.json", import.meta.url);
  const { cases } = JSON.parse(readFileSync(path, "utf8")) as { cases: Vector[] };
  assert.ok(cases.length > 0);
  for (const { game_id, step, seat, action, salt, digest: expected } of cases) {
    const found = digest(game_id, step, seat, action, Buffer.from(salt, "hex"));
    assert.equal(found.toString("hex"), expected);
  }
});

test("each seal has a fresh salt", () => {
  assert.notDeepEqual(committed()[0].salt, committed()[0].salt);
});

test("true reveals pass, and so does a false one that the host called a fault", () => {
  const [own, other] = committed();
  own.checkReveals(answers(own, other));
  const faulted = create(AnswerSchema, { seat: 1, fault: FaultKind.FALSE_REVEAL });
  own.checkReveals([...answers(own), faulted]);
});

test("a changed or dropped commitment is caught", () => {
  const [own, other] = committed();
  for (const listed of [commitments(other, other), []]) {
    assert.throws(() => {
      own.checkCommitments(listed);
    }, /game g, step 3: this bot's commitment/);
  }
});

test("a reveal that is changed, uncommitted or left out is caught", () => {
  const [own, other] = committed();
  const swapped = new Seal("g", 3, 1, "deer");
  own.checkCommitments(commitments(own, swapped)); // too late: the bot has revealed
  for (const [listed, error] of [
    [answers(own, swapped), /seat 1's reveal does not match/],
    [answers(other, other), /seat 0's reveal does not match/],
    [answers(own, other, new Seal("g", 3, 2, "pig")), /seat 2's reveal does not match/],
    [answers(own), /seat 1's reveal is left out/],
  ] as const) {
    assert.throws(() => {
      own.checkReveals(listed);
    }, error);
  }
});
