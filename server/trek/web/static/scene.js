// What boards are drawn with. A board always draws a frame's final position; motion only leads up to it.
import { svg } from "./dom.js";

/** @typedef {{ x: number, y: number }} Point */
/**
 * Where a thing is at a time `t` of its frame, from 0 to 1.
 * @typedef {Point & { t: number, scale?: number, width?: number, turn?: number, opacity?: number, easing?: string }} Pose
 */
/**
 * @template View, Event, Options
 * @typedef {object} Scene
 * @property {import("./frames.js").Replay<View, Event, Options>} replay
 * @property {number} index
 * @property {import("./frames.js").Frame<View, Event>} frame
 * @property {boolean} narrow Whether the board may be as small as a phone's: its text then wants 20 units in 800.
 * @property {boolean} moving Whether the frame is played, rather than jumped to.
 * @property {(node: SVGElement, poses: Pose[]) => SVGElement} move Does nothing unless `moving`.
 */
/**
 * All that a game gives the player.
 * @template View, Event, Options
 * @typedef {object} Drawing
 * @property {(scene: Scene<View, Event, Options>) => { width: number, height: number, layers: SVGElement[] }} [board]
 * @property {(replay: import("./frames.js").Replay<View, Event, Options>, view: View, viewer: import("./words.js").Viewer) => void} [sheet] Fills in a page that has no board.
 * @property {(view: View, seat: number, secrets: Partial<View> | undefined) => Node[]} details For a seat's panel.
 * @property {(event: Event) => number} duration In milliseconds, at normal speed.
 */

/** @param {SVGElement} node @param {Pose[]} poses @param {number} duration */
export function animate(node, poses, duration) {
  const keyframes = poses.map(
    ({ t, x, y, scale = 1, width = 1, turn = 0, opacity = 1, easing }) => ({
      offset: t,
      transform: `translate(${x}px, ${y}px) rotate(${turn}deg) scale(${scale * width}, ${scale})`,
      opacity,
      easing: easing ?? "ease-in-out",
    }),
  );
  const held = [{ ...keyframes[0], offset: 0 }, ...keyframes, { ...keyframes.at(-1), offset: 1 }];
  node.animate(held, duration);
}

/** @param {Point} point @param {string} names Its classes. @param {import("./dom.js").Child[]} children */
export function group({ x, y }, names, ...children) {
  return svg("g", { class: names, transform: `translate(${x} ${y})` }, ...children);
}

/** One of the page's drawings. @param {string} id */
export function sprite(id, scale = 1, x = 0, y = 0, names = "") {
  return svg("use", {
    href: `#${id}`,
    class: names,
    transform: `translate(${x} ${y}) scale(${scale})`,
  });
}

/** @param {string | number} text @param {string} names */
export function label(text, names, x = 0, y = 0) {
  return svg("text", { class: names, x, y }, String(text));
}

/** A drawing to stand in a line of text. @param {string} id @param {number} size @param {string} title */
export function icon(id, size, title, names = "") {
  const viewBox = `${-size / 2} ${-size / 2} ${size} ${size}`;
  return svg("svg", { viewBox, class: names, role: "img", "aria-label": title }, sprite(id));
}

/** The text, cut to so many letters' width. @param {string} text @param {number} most */
export function clipped(text, most) {
  if (widthOf(text) <= most) return text;
  let width = widthOf("…");
  return `${[...text].filter((letter) => (width += widthOf(letter)) <= most).join("")}…`;
}

/** A seat's name cut likewise, and its last difference from similar ones last of all. @param {string[]} pieces @param {number} most */
export function clippedName(pieces, most) {
  if (pieces.length === 1 || widthOf(pieces.join("")) <= most)
    return clipped(pieces.join(""), most);
  const [difference = "", tail = ""] = pieces.slice(-2);
  const end = difference + clipped(tail, 0);
  // The earlier pieces are cut ever shorter, and then left out from the first on.
  for (let starts = pieces.slice(0, -2); starts.length; starts = starts.slice(1)) {
    for (let each = most; each > 3; each -= 0.5) {
      const text = starts.map((piece) => clipped(piece, each)).join("") + end;
      if (widthOf(text) <= most) return text;
    }
  }
  const letters = [...difference];
  while (letters.length && widthOf(`…${letters.join("")}`) > most) letters.shift();
  return `…${letters.join("")}`;
}

/** @param {string} text */
export function widthOf(text) {
  const of = (/** @type {string} */ c) =>
    c > "\u2e7f" || c === "…" ? 1.8 : /[A-Zmw]/.test(c) ? 1.4 : 1;
  return [...text].reduce((sum, c) => sum + of(c), 0);
}

/** Spots that wind down the board, left to right and back again. */
export class Winding {
  /** @param {number} columns @param {Point} first @param {Point} gap */
  constructor(columns, first, gap) {
    this.columns = columns;
    this.first = first;
    this.gap = gap;
  }

  /** @param {number} spot */
  rowOf(spot) {
    return Math.floor(spot / this.columns);
  }

  /** 1 where the way leads right, and -1 where it leads left. @param {number} spot */
  wayAt(spot) {
    return this.rowOf(spot) % 2 ? -1 : 1;
  }

  /** @param {number} spot @returns {Point} */
  at(spot) {
    const along = spot % this.columns;
    const column = this.wayAt(spot) > 0 ? along : this.columns - 1 - along;
    return {
      x: this.first.x + column * this.gap.x,
      y: this.first.y + this.rowOf(spot) * this.gap.y,
    };
  }

  /** SVG path data through the spots, with bends that reach so far out. @param {number} from @param {number} to @param {number} reach */
  path(from, to, reach) {
    let path = `M${this.at(from).x} ${this.at(from).y}`;
    for (let spot = from + 1; spot <= to; spot++) {
      const { x, y } = this.at(spot);
      const bend = `A${reach} ${this.gap.y / 2} 0 0 ${this.wayAt(spot) < 0 ? 1 : 0} `;
      path += `${spot % this.columns ? "L" : bend}${x} ${y}`;
    }
    return path;
  }
}

/** Points that look random, and are the same each time. @param {number} count @param {number} width @param {number} height */
export function scattered(count, width, height) {
  const noise = (/** @type {number} */ n) => Math.abs(Math.sin(n * 12.9898) * 43758.5453) % 1;
  return Array.from({ length: count }, (_, n) => ({
    x: Math.round(noise(2 * n + 1) * width),
    y: Math.round(noise(2 * n + 2) * height),
  }));
}
