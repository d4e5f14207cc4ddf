// Any outside game: its drawing or the likeliest board in its view, beside the view's other fields.
import { find, html } from "../dom.js";
import { start } from "../start.js";
import { mention, sees } from "../words.js";
import { fieldList, figureOf, readFields } from "./outside-fields.js";
import { seatHints } from "./outside-seats.js";
import { picture } from "./outside-shapes.js";

/**
 * As trek/web/outside_frames.py sends it. Views and shapes are JSON text, read when they are shown.
 * @typedef {object} View
 * @property {string} public
 * @property {string} shapes Empty if nothing is drawn.
 * @property {{ fields?: string, shapes?: string }[]} own By seat: where its view differs.
 * @property {(string | null)[]} moves By seat: the step's actions, unless they are secret.
 * @property {string | null} [move] Among a seat's secrets.
 * @property {string[]} notes What is left out, and why.
 */
/** @typedef {{ played?: { lines: number } }} Event */
/** @typedef {import("../frames.js").Replay<View, Event, unknown>} Replay */

// In characters of JSON. A game whose views are all so short is shown in larger letters.
const SPARSE = 120;

/** @param {Replay} replay @param {View} view @param {import("../words.js").Viewer} viewer */
function sheet(replay, view, viewer) {
  const hints = seatHints(replay);
  const fields = readFields(view.public);
  const owns = view.own.map((own, seat) => readFields(sees(viewer, seat) ? own.fields : ""));
  const own = typeof viewer === "number" ? owns[viewer] : undefined;
  for (const key of own?.keys() ?? []) fields.delete(key);

  const shapes = (typeof viewer === "number" && view.own[viewer]?.shapes) || view.shapes;
  const board = shapes
    ? picture(replay, shapes)
    : (own && figureOf(own)) || figureOf(fields, hints);
  const figure = find("#figure", HTMLElement);
  figure.hidden = !board;
  figure.replaceChildren(board ?? "");

  const secrets = owns.flatMap((each, seat) => {
    const title = html("h3", {}, mention(replay, seat), " sees");
    const list = fieldList(replay, each, hints);
    return each.size ? html("section", { class: `own seat-${seat}` }, title, list) : [];
  });
  const shared = fields.size ? [fieldList(replay, fields, hints)] : [];
  const notes = view.notes.map((note) => html("p", { class: "note" }, note.replaceAll("`", "")));
  // A seat's own view is what was asked for, and a drawing already shows the public one.
  const parts = own || shapes ? [...secrets, ...shared] : [...shared, ...secrets];
  if (!board && !parts.length) parts.push(html("p", { class: "quiet" }, "Nothing is public here."));
  const beside = find("#fields", HTMLElement);
  beside.hidden = !notes.length && !parts.length;
  beside.classList.toggle("sparse", replay.players.length < 5 && replay.frames.every(isSparse));
  beside.replaceChildren(...notes, ...parts);
}

/** @param {{ view: View }} frame */
function isSparse({ view }) {
  return (
    view.own.reduce((sum, own) => sum + (own.fields?.length ?? 0), view.public.length) < SPARSE
  );
}

/** @param {View} view @param {number} seat @param {Partial<View> | undefined} secrets */
function details(view, seat, secrets) {
  const move = secrets?.move ?? view.moves[seat];
  return move ? [html("span", { class: "move", title: move }, "plays ", html("b", {}, move))] : [];
}

/** @param {Event} event */
function duration({ played }) {
  return 700 + 300 * Math.min(played?.lines ?? 2, 5);
}

start("outside", { sheet, details, duration });
