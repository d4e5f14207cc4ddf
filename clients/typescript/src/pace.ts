import { setTimeout as sleep } from "node:timers/promises";

const SLICE_MS = 5;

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
      if (this.waiting.push(start) === 1) queueMicrotask(() => void this.drain());
    });
  }

  private async drain(): Promise<void> {
    let since = performance.now();
    for (const start of this.waiting) {
      start();
      if (performance.now() - since > SLICE_MS) {
        await sleep(2);
        since = performance.now();
      }
    }
    this.waiting.length = 0;
  }
}
