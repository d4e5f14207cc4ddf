// A view's JSON as something to read: fields, lists, grids, tables and text.
import { html } from "../dom.js";
import { mention } from "../words.js";

/** @import { Hints } from "./outside-seats.js" */
/** @import { AnyReplay } from "../frames.js" */
/** @typedef {Map<string, unknown>} Fields */

// So many values are laid out for one list of fields, and so deep. The rest is plain JSON.
const MOST_VALUES = 5000;
const DEEPEST = 5;
const MOST_LETTERS = 20_000;
// A longer list is run together.
const MOST_CHIPS = 16;
const WIDEST_CELL = 6;

/** Empty for anything but an object, which a log that is not verified may hold. @param {string | undefined} json @returns {Fields} */
export function readFields(json) {
  try {
    const value = JSON.parse(json || "{}");
    return new Map(isRecord(value) ? Object.entries(value) : []);
  } catch {
    return new Map();
  }
}

/** Takes the largest grid or text of several lines out of the fields, to stand as the board. @param {Fields} fields @param {Hints} [hints] */
export function figureOf(fields, hints) {
  const [best] = [...fields]
    .flatMap(([key, value]) => {
      const size = hints?.bySeat.has(key) ? undefined : sizeOf(value);
      return size && size.down > 2 ? { key, value, ...size } : [];
    })
    .sort((a, b) => b.across * b.down - a.across * a.down);
  if (!best) return undefined;
  fields.delete(best.key);
  const node = isGrid(best.value) ? grid(best.value) : block(linesOf(best.value) ?? []);
  node.title = best.key;
  // Its size in letters, from which the styles work out a font that fits.
  node.style.setProperty("--across", String(best.across));
  node.style.setProperty("--down", String(best.down));
  return node;
}

/** @param {AnyReplay} replay @param {Fields} fields @param {Hints} hints */
export function fieldList(replay, fields, hints) {
  const writer = new Writer(replay);
  const entries = [...fields];
  const isBySeat = (/** @type {[string, unknown]} */ [key, value]) =>
    hints.bySeat.has(key) && Array.isArray(value) && value.length === replay.players.length;
  const columns = entries.filter(isBySeat).filter(([, list]) => isFlat(list));
  const rows = entries
    .filter((entry) => !columns.includes(entry))
    .map(([key, value]) => {
      if (isBySeat([key, value])) return field(key, writer.seatTable([["", value]]));
      return field(key, hints.seat.has(key) ? writer.seat(value) : writer.value(value, 1));
    });
  const table = columns.length > 0 && html("div", { class: "wide" }, writer.seatTable(columns));
  const list = (/** @type {boolean} */ tall) => {
    const chosen = rows.filter((row) => row.matches(".tall") === tall);
    return chosen.length > 0 && html("dl", {}, ...chosen);
  };
  return html("div", { class: "view" }, list(false), table, list(true));
}

class Writer {
  #left = MOST_VALUES;

  /** @param {AnyReplay} replay */
  constructor(replay) {
    this.replay = replay;
  }

  /** @param {unknown} value @param {number} depth @returns {HTMLElement} */
  value(value, depth) {
    const lines = linesOf(value);
    if (lines) return block(lines);
    if (isScalar(value)) return text(spelt(value), value === null || value === "" ? "quiet" : "");
    const items = Object.values(/** @type {object} */ (value));
    if (!items.length) return text("none", "quiet");
    if (isFlat(value) && items.length > MOST_CHIPS) return text(items.map(spelt).join(", "), "run");
    const count = isGrid(value) ? value.flat().length : items.length;
    if (count > this.#left || depth > DEEPEST) return text(JSON.stringify(value), "run");
    this.#left -= count;
    if (isGrid(value)) return grid(value);
    if (isRecord(value)) {
      const rows = Object.entries(value).map(([k, each]) => field(k, this.#named(k, each, depth)));
      return html("dl", {}, ...rows);
    }
    if (isFlat(value)) return chips(items.map(spelt));
    const isPoint = (/** @type {unknown[]} */ each) => isFlat(each) && [2, 3].includes(each.length);
    if (items.every(isPoint)) return chips(items.map((point) => point.map(spelt).join(", ")));
    const keys = items.every(isRecord) ? [...new Set(items.flatMap(Object.keys))] : [];
    keys.sort((a, b) => Number(b === "seat") - Number(a === "seat"));
    if (keys.length && keys.length <= 10) return this.#records(keys, items, depth);
    const inner = items.map((each) => html("li", {}, this.value(each, depth + 1)));
    return html("ol", { class: "items" }, ...inner);
  }

  /** @param {unknown} value */
  seat(value) {
    const seat = [...this.replay.players.keys()].find((each) => each === value);
    return seat === undefined ? this.value(value, DEEPEST) : mention(this.replay, seat);
  }

  /** A row for each seat. @param {[string, unknown][]} columns */
  seatTable(columns) {
    const rows = this.replay.players.map((_, seat) => {
      const cells = columns.map(([, list]) => /** @type {unknown[]} */ (list)[seat]);
      const who = html("th", { scope: "row" }, mention(this.replay, seat));
      return html("tr", {}, who, ...cells.map((cell) => html("td", {}, this.value(cell, 2))));
    });
    const keys = columns.map(([key]) => key);
    return table(keys.some(Boolean) ? ["", ...keys] : [], rows);
  }

  /** @param {string[]} keys @param {Record<string, unknown>[]} records @param {number} depth */
  #records(keys, records, depth) {
    this.#left -= keys.length * records.length;
    const rows = records.map((record) => {
      const cell = (/** @type {string} */ key) =>
        html("td", {}, Object.hasOwn(record, key) && this.#named(key, record[key], depth));
      return html("tr", {}, ...keys.map(cell));
    });
    return table(keys, rows);
  }

  /** @param {string} key @param {unknown} value @param {number} depth */
  #named(key, value, depth) {
    return key === "seat" && isScalar(value) ? this.seat(value) : this.value(value, depth + 1);
  }
}

/** @param {string} key @param {HTMLElement} value */
function field(key, value) {
  const tall = value.matches("pre, table, dl, .items, .run");
  return html(
    "div",
    { class: tall ? "tall" : "" },
    html("dt", {}, label(key)),
    html("dd", {}, value),
  );
}

/** @param {string[]} keys @param {HTMLElement[]} rows */
function table(keys, rows) {
  const head = html("tr", {}, ...keys.map((key) => html("th", { scope: "col" }, label(key))));
  return html("table", {}, keys.length > 0 && html("thead", {}, head), html("tbody", {}, ...rows));
}

/** @param {unknown[][]} rows */
function grid(rows) {
  const cell = (/** @type {unknown} */ each) =>
    html("td", each && each !== "." ? {} : { class: "quiet" }, String(each ?? ""));
  const body = html("tbody", {}, ...rows.map((row) => html("tr", {}, ...row.map(cell))));
  return html("table", { class: "grid" }, body);
}

/** @param {string[]} items */
function chips(items) {
  return html("ol", { class: "chips" }, ...items.map((each) => html("li", {}, clipped(each))));
}

/** @param {string[]} lines */
function block(lines) {
  return html("pre", {}, clipped(lines.join("\n")));
}

/** @param {string} words @param {string} names */
function text(words, names) {
  return html("bdi", { class: words.length > 80 ? "run" : names }, clipped(words));
}

/** @param {string} words */
function clipped(words) {
  const more = words.length - MOST_LETTERS;
  if (more <= 0) return words;
  return `${words.slice(0, MOST_LETTERS)}… (${more.toLocaleString("en")} more characters)`;
}

/** @param {string} key */
function label(key) {
  return key.replaceAll("_", " ");
}

/** @param {unknown} scalar */
function spelt(scalar) {
  return scalar === null || scalar === "" ? "–" : String(scalar);
}

/** In ems, if it is a grid or a text of several lines. @param {unknown} value */
function sizeOf(value) {
  if (isGrid(value)) {
    const cells = value.flat();
    if (cells.length > MOST_VALUES) return undefined;
    const widest = Math.max(...cells.map((cell) => String(cell ?? "").length));
    const across = (cells.length / value.length) * Math.max(1.9, 0.65 * widest + 0.6);
    return { across, down: value.length * 1.9 };
  }
  const lines = linesOf(value);
  const widest = lines?.reduce((most, line) => Math.max(most, line.length), 0) ?? 0;
  return lines && { across: 0.61 * widest, down: 1.2 * lines.length };
}

/** Of a text with several, or of a list of rows that are as long as each other. @param {unknown} value @returns {string[] | undefined} */
function linesOf(value) {
  if (typeof value === "string")
    return value.trim().includes("\n")
      ? value.replace(/^\n+/, "").trimEnd().split("\n")
      : undefined;
  if (!Array.isArray(value) || value.length < 3) return undefined;
  const isRow = (/** @type {unknown} */ row) =>
    typeof row === "string" && row.length === value[0].length && row.length >= 3;
  // A hand of cards such as "R10" is no map, whose rows are wide or have blanks.
  const isMap = () => value[0].length > 8 || value.some((row) => /[.#_]|^ | $/.test(row));
  return typeof value[0] === "string" && value.every(isRow) && isMap() ? value : undefined;
}

/** @param {unknown} value @returns {value is unknown[][]} */
function isGrid(value) {
  if (!Array.isArray(value) || value.length < 2 || !isFlat(value[0])) return false;
  const width = value[0].length;
  const isCell = (/** @type {unknown} */ cell) => String(cell).length <= WIDEST_CELL;
  const isRow = (/** @type {unknown} */ row) =>
    Array.isArray(row) && row.length === width && isFlat(row) && row.every(isCell);
  // Many rows of two are a list of points.
  return (width > 2 || (width === 2 && value.length === 2)) && value.every(isRow);
}

/** @param {unknown} value */
function isFlat(value) {
  return Array.isArray(value) && value.every((each) => isScalar(each) && !linesOf(each));
}

/** @param {unknown} value */
function isScalar(value) {
  return value === null || typeof value !== "object";
}

/** @param {unknown} value @returns {value is Record<string, unknown>} */
function isRecord(value) {
  return !isScalar(value) && !Array.isArray(value);
}
