// The page's address, which leads to this game and, while the player stands still, to this moment.
import { find } from "./dom.js";
import { indexAt } from "./frames.js";

/** @import { Player } from "./player.js" */

// Browsers ignore or refuse a page that changes its address much more often than this.
const REST_MS = 100;

/** `last`, or the start of an id, may mean another game tomorrow. @param {string} id */
export function nameGameInAddress(id) {
  history.replaceState(null, "", `/game/${id}${location.search}${location.hash}`);
}

/** @param {Player} player @param {string} text */
export function goToAddress(player, text) {
  const address = new URLSearchParams(text);
  player.setViewer(address.get("seat"));
  player.seek(indexAt(player.replay.frames, address));
}

/** From the player's next change on. @param {Player} player */
export function keepAddress(player) {
  let resting = false;
  const write = () => {
    const hash = player.playing ? "" : find("#position", HTMLAnchorElement).hash;
    if (resting || hash === location.hash) return;
    try {
      history.replaceState(null, "", hash || location.pathname + location.search);
    } catch {
      return; // a notebook's frame has no address of its own
    }
    resting = true;
    setTimeout(() => {
      resting = false;
      if (location.hash === hash) write();
    }, REST_MS);
  };
  player.onChange = write;
  addEventListener("hashchange", () => goToAddress(player, location.hash.slice(1)));
}
