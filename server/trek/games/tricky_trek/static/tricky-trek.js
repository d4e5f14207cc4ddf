// Tricky Trek: the row winds down the board, and the round's picks lie below it in moving order.
import { html, item, svg } from "../dom.js";
import { Winding, clippedName, group, icon, label, scattered, sprite } from "../scene.js";
import { start } from "../start.js";

/** @import { Point, Pose } from "../scene.js" */
/** @typedef {{ seat: number, animals: number[] }} Pick */
/** @typedef {{ seat: number, spent: number[], backward: boolean, ate: number }} Move */
/** @typedef {{ row: number[], lions: number[], stomach: number[], pending: Pick[] }} View */
/** @typedef {{ picks?: { picks: Pick[] }, move?: Move }} Event */
/** @typedef {import("../scene.js").Scene<View, Event, unknown>} Scene */
/** @typedef {{ trail: Winding, width: number, height: number, card: number }} Layout */

const ANIMALS = ["lion", "butterfly", "mouse", "rabbit", "pig", "deer"];
// The longest that a row can be.
const SPOTS = 36;
const HERE = { x: 0, y: 0 };
/** @type {Layout} */
const WIDE = {
  trail: new Winding(9, { x: 118, y: 104 }, { x: 108, y: 118 }),
  width: 1100,
  height: 680,
  card: 170,
};
/** @type {Layout} */
const NARROW = {
  trail: new Winding(8, { x: 80, y: 62 }, { x: 91.5, y: 96 }),
  width: 800,
  height: 660,
  card: 158,
};
// When a move's stages end: the picks are put down, the lion has leapt, it has eaten.
const [PUT, LEAPT, EATEN] = [0.22, 0.66, 0.8];

/** @param {Scene} scene */
function board(scene) {
  const layout = scene.narrow ? NARROW : WIDE;
  const hand = handOf(scene, layout);
  return {
    ...layout,
    layers: [meadow(layout), cards(scene, layout, hand), row(scene, layout, hand)],
  };
}

/** @param {Layout} layout */
function meadow({ trail, width, height }) {
  const reach = trail.first.x / 3;
  const d = trail.path(0, SPOTS - 1, reach);
  const tufts = scattered(46, width, height - 170).map(({ x, y }) =>
    sprite("tuft", 1, x, y + 16, "tuft"),
  );
  const bends = Array.from(
    { length: trail.rowOf(SPOTS - 1) },
    (_, n) => (n + 1) * trail.columns - 1,
  );
  const arrows = bends.map((spot) => {
    const { x, y } = trail.at(spot);
    const middle = `M${x + (reach + 10) * trail.wayAt(spot) - 9} ${y + trail.gap.y / 2 - 4}`;
    return svg("path", { class: "arrow", d: `${middle}l9 9 9-9` });
  });
  const path = ["trail verge", "trail"].map((names) => svg("path", { class: names, d }));
  return svg("g", {}, ...tufts, ...path, ...arrows);
}

/** Its number is the same size whatever the animal's. @param {number} energy */
function prey(energy, size = 1) {
  const at = { x: 29 * size, y: 27 * size };
  const worth = group(at, "energy", svg("circle", { r: 12 }), label(energy, ""));
  return [sprite(`animal-${energy}`, 0.88 * size, 0, -4 * size), worth];
}

/** @param {number} seat @param {boolean} crowned */
function lion(seat, crowned) {
  return [
    sprite("lion", 1, 0, -5),
    sprite(`seat-${seat}`, 1.7, 31, 29),
    crowned && sprite("crown", 1, 0, -53),
  ];
}

/** @param {Scene} scene @param {Layout} layout @param {Hand} hand */
function row(scene, layout, hand) {
  const { view, event, ranks } = scene.frame;
  const pieces = view.row.map((energy, spot) => {
    const seat = view.lions.indexOf(spot);
    const shadow = svg("ellipse", { class: "shadow", cy: 33, rx: 30, ry: 8 });
    const parts = energy ? prey(energy) : lion(seat, !!event.ended && ranks[seat] === 1);
    const piece = group(
      layout.trail.at(spot),
      energy ? "piece" : `piece seat-${seat}`,
      shadow,
      ...parts,
    );
    Object.assign(piece.dataset, { spot }, energy ? { energy } : { seat });
    return piece;
  });
  const front = layout.trail.at(view.row.length - 1);
  const way = layout.trail.wayAt(view.row.length - 1);
  const flagAt = { x: front.x + 52 * way, y: front.y + 16 };
  const flag = group(flagAt, "", svg("use", { href: "#flag", transform: `scale(${way} 1)` }));
  const ghosts = event.move && scene.moving ? leap(scene, layout, hand, event.move, pieces) : [];
  if (event.move)
    scene.move(flag, [
      { t: 0.85, ...flagAt, opacity: 0 },
      { t: 1, ...flagAt },
    ]);
  const lions = view.lions.map((spot) => item(pieces, spot));
  const mover = event.move && item(lions, event.move.seat);
  // A later child is drawn on top, and one that is listed twice stays in its last place.
  return svg("g", { id: "row" }, flag, ...pieces, ...lions, ...ghosts, mover);
}

/**
 * Leads each piece from where it stood to where it stands, and gives what is seen only on the way.
 * @param {Scene} scene @param {Layout} layout @param {Hand} hand @param {Move} move @param {SVGElement[]} pieces
 */
function leap(scene, { trail }, hand, move, pieces) {
  const before = item(scene.replay.frames, scene.index - 1).view;
  const longer = [...before.row, ...move.spent];
  const cleared = longer.length - 1 - pieces.length;
  const origin = item(before.lions, move.seat);
  const target = item(scene.frame.view.lions, move.seat) + cleared + (move.backward ? 0 : 1);
  const card = hand.find(({ seat }) => seat === move.seat)?.at ?? HERE;
  const way = move.backward ? -1 : 1;
  const passed = Array.from(
    { length: Math.abs(target - origin) },
    (_, n) => origin + way * (n + 1),
  );
  const counted = passed.filter((spot) => longer[spot]);
  const timeOf = (/** @type {number} */ hops) => PUT + ((LEAPT - PUT) * hops) / counted.length;

  pieces.forEach((piece, spot) => {
    const was = spot + cleared + (spot + cleared < origin ? 0 : 1);
    /** @type {Pose[]} */
    const poses = [];
    if (was === target) {
      poses.push({ t: PUT, ...trail.at(origin), easing: "ease-out" });
      counted.forEach((hop, n) => {
        const [from, to] = [trail.at(counted[n - 1] ?? origin), trail.at(hop)];
        const top = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 - 36 };
        poses.push({ t: timeOf(n + 0.5), ...top, scale: 1.15, easing: "ease-in" });
        poses.push({ t: timeOf(n + 1), ...to, easing: "ease-out" });
      });
      poses.push({ t: (LEAPT + EATEN) / 2, ...trail.at(was), scale: 1.3 });
    } else if (was >= before.row.length) {
      poses.push({ t: 0, ...card, scale: 0.7 }, { t: PUT, ...trail.at(was) });
    }
    scene.move(piece, [...poses, { t: EATEN, ...trail.at(was) }, { t: 1, ...trail.at(spot) }]);
  });

  const meal = scene.move(group(HERE, "ghost", ...prey(move.ate)), [
    ...(target < before.row.length ? [] : [{ t: 0, ...card, scale: 0.7 }]),
    { t: PUT, ...trail.at(target) },
    { t: LEAPT, ...trail.at(target) },
    { t: 0.95, ...card, scale: 0.6 },
    { t: 1, ...card, scale: 0.3, opacity: 0 },
  ]);
  const counts = counted.map((spot, n) => {
    const at = { x: trail.at(spot).x, y: trail.at(spot).y - 50 };
    const count = group(
      at,
      `ghost count seat-${move.seat}`,
      svg("circle", { r: 16 }),
      label(n + 1, ""),
    );
    return scene.move(count, [
      { t: timeOf(n + 0.6), ...at, scale: 0, opacity: 0 },
      { t: timeOf(n + 1), ...at },
      { t: EATEN, ...at },
      { t: 0.9, ...at, opacity: 0 },
    ]);
  });
  return [meal, ...counts];
}

/** @typedef {{ seat: number, at: Point, animals?: number[], sealed: boolean, played: boolean }[]} Hand */

/** Each seat's card in this round. @param {Scene} scene @param {Layout} layout @returns {Hand} */
function handOf({ replay, index, frame }, { width, height, card }) {
  const since = replay.frames.findLastIndex(
    ({ event }, at) => at <= index && (event.picks || event.sealed),
  );
  // A choice of direction is made in the open, so every sealed step is a round's picks.
  const { picks, sealed } = replay.frames[since]?.event ?? {};
  const byPlace = [...frame.ranks.keys()].sort(
    (a, b) => item(frame.ranks, a) - item(frame.ranks, b),
  );
  const seats = picks?.picks.map(({ seat }) => seat) ?? byPlace;
  const earlier = replay.frames.slice(Math.max(since, 0), index);
  return seats.map((seat, place) => ({
    seat,
    at: {
      x: width / 2 + (place - (seats.length - 1) / 2) * card,
      y: height - (width < WIDE.width ? 86 : 96),
    },
    animals: picks?.picks[place]?.animals,
    sealed: !!sealed?.seats.includes(seat),
    played: earlier.some(({ event }) => event.move?.seat === seat),
  }));
}

/** @param {Scene} scene @param {Layout} layout @param {Hand} hand */
function cards(scene, { card }, hand) {
  const { event } = scene.frame;
  if (event.ended) return svg("g");
  const half = card / 2 - (scene.narrow ? 6 : 12);
  const side = (/** @type {string} */ names, /** @type {SVGElement[]} */ ...content) =>
    group(
      HERE,
      names,
      svg("rect", { x: -half, y: -46, width: 2 * half, height: 92, rx: 14 }),
      ...content,
    );
  const picks = hand.map(({ seat, at, animals, sealed, played }) => {
    const back = side(animals ? "back ghost" : "back", sprite("paw", 1.1));
    const shown = (animals ?? []).map((energy, n, all) => {
      const x = (n - (all.length - 1) / 2) * half * 0.92;
      return group({ x, y: 0 }, "", ...prey(energy, all.length > 1 ? 0.78 : 0.85));
    });
    const face = side("face", ...shown);
    if (event.sealed)
      scene.move(back, [
        { t: 0, x: 0, y: 50, opacity: 0 },
        { t: 0.7, ...HERE },
      ]);
    if (event.picks) {
      scene.move(back, [
        { t: 0.05, ...HERE },
        { t: 0.25, ...HERE, width: 0, scale: 1.12 },
      ]);
      scene.move(face, [
        { t: 0.25, ...HERE, width: 0, scale: 1.12 },
        { t: 0.45, ...HERE },
      ]);
    }
    const pick = group(
      at,
      `pick seat-${seat}${played ? " played" : ""}`,
      ...(animals ? [back, face] : [sealed ? back : side("empty")]),
      sprite(`seat-${seat}`, 1.6, 12 - half, -42),
      label(clippedName(item(scene.replay.names, seat), scene.narrow ? 12 : 16), "owner", 0, 66),
    );
    Object.assign(pick.dataset, { seat, shows: animals?.join("+") ?? (sealed ? "sealed" : "") });
    return pick;
  });
  return svg("g", {}, ...picks);
}

/** @param {View} view @param {number} seat @param {Partial<View> | undefined} secrets */
function details(view, seat, secrets) {
  const ahead = view.row.slice(item(view.lions, seat)).filter(Boolean).length;
  const animals = secrets?.stomach?.map((energy) =>
    icon(`animal-${energy}`, 92, item(ANIMALS, energy)),
  );
  const stomach = animals
    ? [html("span", { class: "stomach", title: "Its stomach" }, ...animals)]
    : [];
  return [html("span", {}, ahead ? `${ahead} to go` : "at the front"), ...stomach];
}

/** @param {Event} event */
function duration({ picks, move }) {
  if (move) return 1300 + 70 * move.spent.reduce((sum, energy) => sum + energy, 0);
  return picks ? 1400 : 800;
}

start("tricky-trek", { board, details, duration });
