// A projector before its first game. It can be set up here, since the page is never left.
import { find, sleep } from "./dom.js";
import { listenToKeys, toggleFullScreen } from "./keys.js";
import { morph } from "./morph.js";
import { askForNext, keepScreenOn, showPage } from "./projector.js";
import { drawings, openPlayer } from "./start.js";
import { offerThemes } from "./theme.js";

const POLL_MS = 1500;

async function awaitGame() {
  const waiting = new AbortController();
  listenToKeys(() => ({}), { signal: waiting.signal });
  find("#full", HTMLElement).addEventListener("click", toggleFullScreen);
  for (;;) {
    await sleep(POLL_MS);
    const next = await askForNext([]);
    const notice = next?.page.getElementById("notice");
    if (notice) morph(find("#notice", Element), notice);
    const game = next?.page.getElementById("player")?.dataset.game;
    if (!next || !game) continue;
    const drawing = drawings.get(game);
    if (!drawing) return location.replace(next.address);
    const speed = Number(find("#speed", HTMLSelectElement).value);
    waiting.abort();
    showPage(next);
    return openPlayer(drawing, speed);
  }
}

offerThemes();
keepScreenOn();
void awaitGame();
