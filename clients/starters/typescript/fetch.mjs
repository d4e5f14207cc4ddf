// Installs the dependencies, unless those of this package.json are there already.
// A plain `npm install` may ask for the network even then, and a contest's sandbox has none.

import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const STAMP = "node_modules/.fetched";
const wanted = () => readFileSync("package.json", "utf8");

if (!existsSync(STAMP) || readFileSync(STAMP, "utf8") !== wanted()) {
  const flags = [
    "--include=dev --prefer-offline --loglevel=error --no-audit --no-fund --no-update-notifier",
    // Keeps the folder portable: no links, no install scripts, no registry's address.
    "--no-bin-links --ignore-scripts --omit-lockfile-registry-resolved",
  ];
  try {
    execSync(`npm install ${flags.join(" ")}`, { stdio: "inherit" });
  } catch {
    process.exit(1); // npm has said why.
  }
  writeFileSync(STAMP, wanted());
}
