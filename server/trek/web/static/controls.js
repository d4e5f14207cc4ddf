// Starts a game's page, and ties the player to its buttons, the keyboard, the address and the server.
import { find, isCalm, sleep } from "./dom.js";
import { indexAt, readReplay, roundFrom } from "./frames.js";
import { ask, refresh } from "./live.js";
import { Player } from "./player.js";
import { offerThemes } from "./theme.js";

const LIVE_POLL_MS = 400;
const RESULT_MS = 5000;
const SPEED_KEY = "trekctl-speed";

/**
 * @template View, Event, Options
 * @param {import("./scene.js").Drawing<View, Event, Options>} drawing
 */
export function start(drawing) {
  offerThemes();
  const replay = readReplay(find("#replay", HTMLElement).textContent);
  const player = new Player(replay, /** @type {Player["drawing"]} */ (drawing));
  listenToControls(player);
  listenToKeys(player);
  const watching =
    "served" in document.body.dataset && new URLSearchParams(location.search).has("watch");
  if (watching) watchOn(player);
  const address = location.hash.slice(1) || find("#player", HTMLElement).dataset.opensAt;
  if (address) goToAddress(player, address);
  else if (!replay.receipt) player.playFrom(player.last);
  else if (isCalm() && !watching) player.seek(0);
  else player.playFrom(0);
  addEventListener("hashchange", () => goToAddress(player));
  addEventListener("resize", () => player.refit());
  void follow(player);
}

/** @param {Player} player */
function listenToControls(player) {
  const scrub = find("#scrub", HTMLInputElement);
  const viewer = find("#viewer", HTMLSelectElement);
  /** @param {string} id @param {string} type @param {(event: Event) => void} act */
  const on = (id, type, act) =>
    find(id, HTMLElement).addEventListener(type, (event) => {
      act(event);
      keepAddress(player);
    });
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
  on("#speed", "change", () => shiftSpeed(player, 0));
  on("#viewer", "change", () => view(player, viewer.value));
  on("#full", "click", toggleFullScreen);
  on("#log", "click", ({ target }) => {
    const entry = target instanceof Element && target.closest("li");
    if (entry) player.seek(Number(entry.dataset.frame));
  });
}

/** @param {Player} player */
function listenToKeys(player) {
  addEventListener("keydown", (event) => {
    const { key, target, shiftKey } = event;
    const pressesButton =
      key === " " && target instanceof HTMLButtonElement && target.matches(":focus-visible");
    if (event.ctrlKey || event.metaKey || event.altKey || pressesButton) return;
    if (target instanceof HTMLSelectElement) return;
    const step = (/** @type {1 | -1} */ way) =>
      player.seek(
        shiftKey ? roundFrom(player.replay.frames, player.index, way) : player.index + way,
      );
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
    for (const seat of player.replay.players.keys()) actions[seat] = () => view(player, key);
    const act = actions[key.toLowerCase()];
    if (!act) return;
    event.preventDefault();
    act();
    keepAddress(player);
  });
}

/** @param {Player} player */
function goToEnd(player) {
  if (player.replay.receipt) player.seek(player.last);
  else player.playFrom(player.last);
}

/** @param {Player} player @param {number} notches */
function shiftSpeed(player, notches) {
  const speeds = find("#speed", HTMLSelectElement);
  speeds.selectedIndex = Math.max(0, Math.min(speeds.selectedIndex + notches, speeds.length - 1));
  player.speed = Number(speeds.value);
}

/** @param {Player} player @param {string | null} who */
function view(player, who) {
  const seat = [...player.replay.players.keys()].find((each) => String(each) === who);
  player.viewer = seat ?? (who === "public" ? who : "all");
  player.redraw();
}

function toggleFullScreen() {
  if (document.fullscreenElement) void document.exitFullscreen();
  else void find("#player", HTMLElement).requestFullscreen();
}

/** @param {Player} player @param {string} text */
function goToAddress(player, text = location.hash.slice(1)) {
  const address = new URLSearchParams(text);
  player.seek(indexAt(player.replay.frames, address));
  view(player, address.get("seat"));
}

/** While the player stands still, the address leads to what is shown. @param {Player} player */
function keepAddress(player) {
  const hash = player.playing ? "" : find("#position", HTMLAnchorElement).hash;
  if (hash === location.hash) return;
  try {
    history.replaceState(null, "", hash || location.pathname + location.search);
  } catch {
    // Browsers limit how often a page may do this, and scrubbing can exceed that.
  }
}

/** Goes on to another game when this one is over, at the same speed. @param {Player} player */
function watchOn(player) {
  const query = new URLSearchParams(location.search);
  const speeds = find("#speed", HTMLSelectElement);
  speeds.value = sessionStorage.getItem(SPEED_KEY) ?? speeds.value;
  shiftSpeed(player, 0);
  player.onEnd = async () => {
    sessionStorage.setItem(SPEED_KEY, speeds.value);
    do await sleep(RESULT_MS / player.speed);
    while (!(await ask("/static/icon.svg")));
    if (player.index === player.last) location.replace(`/watch?${query}`);
  };
}

/** Asks for a running game's new frames until it is over. @param {Player} player */
async function follow(player) {
  while (!player.replay.receipt) {
    await sleep(LIVE_POLL_MS);
    const answer = await ask(`/game/${player.replay.game_id}/frames?from=${player.replay.events}`);
    if (!answer || answer.status === 204) continue;
    if (answer.tag) return location.reload(); // a page, which says what is wrong
    player.extend(readReplay(answer.body));
    if (player.replay.receipt) await refresh();
  }
}
