// Ties the player to its buttons and to the keyboard.
import { find } from "./dom.js";
import { roundFrom } from "./frames.js";
import { showWholeStory } from "./story.js";

/** @import { Player } from "./player.js" */

/** @param {Player} player */
export function listenToControls(player) {
  const scrub = find("#scrub", HTMLInputElement);
  const speed = find("#speed", HTMLSelectElement);
  const viewer = find("#viewer", HTMLSelectElement);
  /** @param {string} id @param {string} type @param {(event: Event) => void} act */
  const on = (id, type, act) => find(id, HTMLElement).addEventListener(type, act);
  on("#first", "click", () => player.seek(0));
  on("#back", "click", () => player.seek(player.index - 1));
  on("#play", "click", () => player.toggle());
  on("#forward", "click", () => player.seek(player.index + 1));
  on("#last", "click", () => goToEnd(player));
  on("#position", "click", (event) => {
    // In a notebook's frame the link would lead to the notebook.
    if (location.protocol === "about:") event.preventDefault();
    player.seek(player.index);
  });
  on("#scrub", "input", () => player.seek(scrub.valueAsNumber));
  on("#speed", "change", () => player.setSpeed(Number(speed.value)));
  on("#viewer", "change", () => view(player, viewer.value));
  on("#full", "click", toggleFullScreen);
  on("#earlier", "click", () => {
    player.seek(player.index);
    showWholeStory(player.replay);
  });
  on("#log", "click", ({ target }) => {
    const entry = target instanceof Element && target.closest("li");
    if (entry) player.seek(Number(entry.dataset.frame));
  });
  listenToKeys(player);
}

/** The keys are the player's whichever control has the focus. Enter, ↑ and ↓ are left to that. @param {Player} player */
function listenToKeys(player) {
  addEventListener("keydown", (event) => {
    const act = actionOf(player, event);
    if (!act) return;
    event.preventDefault();
    // Firefox changes a list by these keys even so.
    if (event.target instanceof HTMLSelectElement) event.target.blur();
    if (!(event.repeat && /^[ f]$/i.test(event.key))) act();
  });
  // Firefox presses a button when Space comes up.
  addEventListener("keyup", (event) => actionOf(player, event) && event.preventDefault());
}

/** @param {Player} player @param {KeyboardEvent} event */
function actionOf(player, { key, shiftKey, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey || document.querySelector(":popover-open")) return undefined;
  const { frames, players } = player.replay;
  const step = (/** @type {1 | -1} */ way) =>
    player.seek(shiftKey ? roundFrom(frames, player.index, way) : player.index + way);
  /** @type {Record<string, () => void>} */
  const actions = {
    " ": () => player.toggle(),
    arrowleft: () => step(-1),
    arrowright: () => step(1),
    home: () => player.seek(0),
    end: () => goToEnd(player),
    "+": () => shiftSpeed(player, 1),
    "=": () => shiftSpeed(player, 1),
    "-": () => shiftSpeed(player, -1),
    a: () => view(player, "all"),
    p: () => view(player, "public"),
    f: toggleFullScreen,
  };
  for (const seat of players.keys()) actions[seat] = () => view(player, key);
  return actions[key.toLowerCase()];
}

/** @param {Player} player */
function goToEnd(player) {
  if (player.replay.receipt) player.seek(player.last);
  else player.playFrom(player.last);
}

/** @param {Player} player @param {number} notches */
function shiftSpeed(player, notches) {
  const { options, selectedIndex } = find("#speed", HTMLSelectElement);
  player.setSpeed(Number(options[selectedIndex + notches]?.value ?? player.speed));
}

/** @param {Player} player @param {string} who */
function view(player, who) {
  player.setViewer(who);
  player.redraw();
}

/** Of the whole page, which outlasts any one game. */
function toggleFullScreen() {
  if (document.fullscreenElement) void document.exitFullscreen();
  else if (document.fullscreenEnabled) void document.documentElement.requestFullscreen();
}
