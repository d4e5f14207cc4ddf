// Every page but a game's.
import { sleep } from "./dom.js";
import { filterRows, sendFilters } from "./filters.js";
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
if ("served" in document.body.dataset) {
  sendFilters();
  void keepFresh();
} else {
  for (const form of document.forms) filterRows(form);
}
