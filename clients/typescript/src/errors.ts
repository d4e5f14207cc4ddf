/** Play cannot go on. The message says why, for people. */
export class TrekError extends Error {
  override name = "TrekError";
}

/** Tells the bot's author something, on stderr. */
export function note(message: string): void {
  // Some of the text is the host's, and must not drive the terminal.
  console.error(`trekbot: ${message.replace(/\p{Cc}/gu, " ")}`);
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
