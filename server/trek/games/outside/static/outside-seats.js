// Which of a view's fields are about seats. Nothing declares it, so the whole game must bear it out.
import { readFields } from "./outside-fields.js";

/** The names of the fields that hold a value for each seat, and of those that hold a seat. @typedef {{ bySeat: Set<string>, seat: Set<string> }} Hints */

const SAMPLES = 24;
const A_SEAT =
  /^((current|next|active|last)_)?(seat|player|turn|mover|winner|dealer|leader|owner)$|^to_(move|play|act)$/;
// Such a list may be as long as the table by chance.
const NOT_BY_SEAT =
  /(^|_)(board|grid|map|dice|roll|size|shape|pos|position|xy|at|range|deck|pile|piles|heaps|ball|goal|target|move|rows|columns|cells|units|pieces)$/;

/** @type {WeakMap<object, Hints>} */
const known = new WeakMap();

/** @param {import("./outside.js").Replay} replay @returns {Hints} */
export function seatHints(replay) {
  const hints = known.get(replay) ?? findHints(replay);
  known.set(replay, hints);
  return hints;
}

/** @param {import("./outside.js").Replay} replay */
function findHints({ frames, players }) {
  // An odd stride, and the first few in a row, so as not to keep step with the turns.
  const stride = Math.ceil(frames.length / SAMPLES) | 1;
  const views = frames
    .filter((_, at) => at < 4 || at % stride === 0 || at === frames.length - 1)
    .map((frame) => readFields(frame.view.public));
  const keys = [...new Set(views.flatMap((view) => [...view.keys()]))];
  /** @param {string} key @param {(value: unknown) => boolean} fits */
  const always = (key, fits) =>
    views.every((view) => (view.get(key) ?? null) === null || fits(view.get(key)));
  const isBySeat = (/** @type {unknown} */ value) =>
    Array.isArray(value) &&
    value.length === players.length &&
    value.every((each, seat) => (each?.seat ?? seat) === seat);
  const isRow = (/** @type {unknown} */ row) =>
    Array.isArray(row) &&
    row.length === players.length &&
    !row.some((cell) => cell instanceof Object);
  const isSquare = (/** @type {unknown} */ value) =>
    players.length > 2 && Array.isArray(value) && value.every(isRow);
  const bySeat = keys.filter((key) => always(key, isBySeat) && !always(key, isSquare));
  const isSeat = (/** @type {unknown} */ value) =>
    Number.isInteger(value) && Number(value) < players.length;
  return {
    bySeat: new Set(bySeat.filter((key) => !NOT_BY_SEAT.test(key))),
    seat: new Set(keys.filter((key) => A_SEAT.test(key) && always(key, isSeat))),
  };
}
