import assert from "node:assert/strict";
import { test } from "node:test";

import { parseAddress } from "../src/connection.js";

test("an address says whether to use TLS and whether to avoid proxies", () => {
  for (const [server, hasCa, tls, local] of [
    ["127.0.0.1:7", false, false, true],
    ["127.8.9.1:7", true, true, true],
    ["LocalHost:7", false, false, true],
    ["[::1]:7", false, false, true],
    ["https://localhost:7/", false, true, true],
    ["arena.example:7", false, true, false],
    ["127.0.0.1.example:7", false, true, false],
    ["http://arena.example:7", true, false, false],
    ["unix:/run/a b.sock", true, false, true],
  ] as const) {
    const address = parseAddress(server, hasCa);
    assert.deepEqual([address.tls, address.local], [tls, local], server);
  }
});

test("a bad address is an error that shows the forms", () => {
  for (const server of ["arena", "a:0", "a:65536", "ftp://a:7", "a:7/x", "unix:", "::1:7"]) {
    assert.throws(() => parseAddress(server, false), /write HOST:PORT/, server);
  }
});
