import { setImmediate as nextPass } from "node:timers/promises";

const SLICE_MS = 5;
/** Passes of the event loop in which a message can be read, answered and written. */
const PASSES = 5;

/**
 * Starts the bot's calls one by one, and lets the network run between slices of thought.
 * Without it, the first answer of a batch of turns would wait for the last one.
 */
export class Pacer {
  private readonly waiting: (() => void)[] = [];

  run<T>(call: () => T | Promise<T>): Promise<T> {
    return new Promise((resolve) => {
      const attempt = async () => call();
      const start = () => {
        resolve(attempt());
      };
      // Not at once: the rest of the batch is read first, so that its deadlines are right.
      if (this.waiting.push(start) === 1) setImmediate(() => void this.drain());
    });
  }

  private async drain(): Promise<void> {
    let since = performance.now();
    for (const start of this.waiting) {
      start();
      if (performance.now() - since > SLICE_MS) {
        for (let pass = 0; pass < PASSES; pass++) await nextPass();
        since = performance.now();
      }
    }
    this.waiting.length = 0;
  }
}
