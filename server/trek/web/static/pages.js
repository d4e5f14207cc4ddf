// Every page but a game's.
import { sleep } from "./dom.js";
import { refresh } from "./live.js";
import { offerThemes } from "./theme.js";

const POLL_MS = 1500;

async function keepFresh() {
  for (;;) {
    await sleep(POLL_MS);
    if (!document.hidden) await refresh();
  }
}

offerThemes();
if ("served" in document.body.dataset) void keepFresh();
