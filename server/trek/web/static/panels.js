// The words round the board: seats, the story so far, the answers of a step, and the result.
import { find, html, item } from "./dom.js";
import { actorOf } from "./frames.js";
import { icon } from "./scene.js";

/** @import { AnyReplay, AnyFrame, Answer } from "./frames.js" */
/** Whose secrets are shown. @typedef {number | "all" | "public"} Viewer */

// A long game's story is shown this many frames at a time.
const CHAPTER = 600;
const PLACES = ["1st", "2nd", "3rd"];

/** @param {AnyReplay} replay @param {number} seat */
function mention(replay, seat) {
  const name = replay.players[seat] ?? "";
  return html(
    "span",
    { class: `mention seat-${seat}` },
    icon(`seat-${seat}`, 24, `Seat ${seat}`, "badge"),
    html("bdi", { class: "name", title: name }, name),
  );
}

/** @param {AnyReplay} replay @param {AnyFrame} frame */
function lines(replay, frame) {
  return frame.lines.map((parts) => {
    const nodes = parts.map((part) => (typeof part === "number" ? mention(replay, part) : part));
    return html("span", { class: "line" }, ...nodes, " ");
  });
}

/** @param {AnyFrame} frame */
function mood({ event }) {
  return event.fault || event.forfeit ? "fault" : "";
}

/** @param {number} rank */
function medal(rank) {
  return html("span", { class: `rank rank-${rank}` }, PLACES[rank - 1] ?? `${rank}th`);
}

/** @param {Viewer} viewer @param {number} seat */
function sees(viewer, seat) {
  return viewer === "all" || viewer === seat;
}

/** @param {AnyReplay} replay @param {AnyFrame} frame */
export function showCaption(replay, frame) {
  find("#heading", HTMLElement).textContent = frame.heading;
  const caption = find("#caption", HTMLElement);
  caption.className = mood(frame);
  caption.replaceChildren(...lines(replay, frame));
}

/**
 * @param {AnyReplay} replay @param {number} index @param {Viewer} viewer
 * @param {import("./scene.js").Drawing<unknown, unknown, unknown>} drawing
 */
export function showSeats(replay, index, viewer, drawing) {
  const frame = item(replay.frames, index);
  const past = replay.frames.slice(0, index + 1);
  document.querySelectorAll("#seats > li").forEach((panel, seat) => {
    panel.classList.toggle("acting", actorOf(frame) === seat);
    panel.classList.toggle("viewing", viewer === seat);
    const score = frame.scores[seat];
    find(".standing", HTMLElement, panel).replaceChildren(
      score === undefined ? "" : html("span", { class: "score", title: "Score" }, String(score)),
      medal(item(frame.ranks, seat)),
    );
    const faults = past.filter(({ event }) => event.fault?.seat === seat).length;
    const forfeited = past.some(({ event }) => event.forfeit?.seat === seat);
    const trouble = forfeited ? "forfeited" : `${faults} fault${faults === 1 ? "" : "s"}`;
    find(".details", HTMLElement, panel).replaceChildren(
      ...drawing.details(frame.view, seat, sees(viewer, seat) ? frame.secrets[seat] : undefined),
      faults ? html("span", { class: "tag bad" }, trouble) : "",
    );
  });
}

/** Each entry has the index of its frame as `data-frame`. @param {AnyReplay} replay @param {number} index */
export function showLog(replay, index) {
  const log = find("#log", HTMLElement);
  const first = index - (index % CHAPTER);
  if (log.dataset.first !== String(first)) log.replaceChildren();
  log.dataset.first = String(first);
  const end = Math.min(first + CHAPTER, replay.frames.length);
  for (let at = first + log.children.length; at < end; at++) {
    const frame = item(replay.frames, at);
    const begins = frame.heading !== replay.frames[at - 1]?.heading;
    const heading = begins && html("h3", {}, frame.heading);
    log.append(
      html("li", { "data-frame": at, class: mood(frame) }, heading, ...lines(replay, frame)),
    );
  }
  log.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const entry = find(`[data-frame="${index}"]`, HTMLElement, log);
  entry.setAttribute("aria-current", "step");
  log.scrollTop = entry.offsetTop - Math.max(0, log.clientHeight - entry.offsetHeight) * 0.75;
}

/** @param {AnyReplay} replay @param {AnyFrame} frame @param {Viewer} viewer */
export function showAnswers(replay, frame, viewer) {
  const section = find("#answers", HTMLElement);
  const answers = frame.step === null ? undefined : replay.decisions[frame.step];
  section.hidden = !answers?.length;
  const rows = (answers ?? []).map((answer) => {
    const open = sees(viewer, answer.seat);
    return html(
      "li",
      {},
      mention(replay, answer.seat),
      html("span", { class: "quiet" }, `${(answer.think_us / 1000).toFixed(1)} ms`),
      ...(open || !frame.event.sealed ? choices(answer, open) : ["sealed"]),
    );
  });
  section.replaceChildren(html("h2", {}, `Answers at step ${frame.step}`), html("ol", {}, ...rows));
}

/** A seat's legal actions would give its secrets away. @param {Answer} answer @param {boolean} open */
function choices({ action, fault, legal }, open) {
  const chosen = fault ? undefined : action;
  const actions = legal
    .filter((each) => open || each === chosen)
    .map((each) => html("code", { class: each === chosen ? "chosen" : "" }, each));
  if (!fault) return actions;
  const given = action ? [html("code", {}, `“${action}”`)] : [];
  return [html("span", { class: "tag bad" }, fault.replace("_", " ")), ...given, ...actions];
}

/** @param {AnyReplay} replay @param {AnyFrame} frame */
export function showResult(replay, { event, ranks, scores }) {
  const result = find("#result", HTMLElement);
  result.hidden = !event.ended;
  if (result.hidden) return;
  const seats = [...ranks.keys()].sort((a, b) => item(ranks, a) - item(ranks, b));
  const alone = ranks.filter((rank) => rank === 1).length === 1;
  const title = alone ? [mention(replay, item(seats, 0)), " wins"] : ["First place is shared"];
  const places = seats.map((seat) =>
    html("li", {}, medal(item(ranks, seat)), " ", mention(replay, seat), ` ${scores[seat] ?? ""}`),
  );
  result.replaceChildren(html("h2", {}, ...title), html("ol", {}, ...places));
}
