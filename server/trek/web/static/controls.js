// Ties the player to its buttons and to the keyboard.
import { find } from "./dom.js";
import { roundFrom } from "./frames.js";
import { listenToKeys, toggleFullScreen } from "./keys.js";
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
    showWholeStory(player.replay, player.viewer);
  });
  on("#log", "click", ({ target }) => {
    const entry = target instanceof Element && target.closest("li");
    if (entry) player.seek(Number(entry.dataset.frame));
  });
  listenToKeys((shift) => actionsOf(player, shift));
}

/** @param {Player} player @param {boolean} shift */
function actionsOf(player, shift) {
  const { frames, players } = player.replay;
  const step = (/** @type {1 | -1} */ way) =>
    player.seek(shift ? roundFrom(frames, player.index, way) : player.index + way);
  /** @type {import("./keys.js").Actions} */
  const actions = {
    " ": () => player.toggle(),
    arrowleft: () => step(-1),
    arrowright: () => step(1),
    home: () => player.seek(0),
    end: () => goToEnd(player),
    a: () => view(player, "all"),
    p: () => view(player, "public"),
  };
  for (const seat of players.keys()) actions[seat] = () => view(player, String(seat));
  return actions;
}

/** @param {Player} player */
function goToEnd(player) {
  if (player.replay.receipt) player.seek(player.last);
  else player.playFrom(player.last);
}

/** @param {Player} player @param {string} who */
function view(player, who) {
  player.setViewer(who);
  player.redraw();
}
