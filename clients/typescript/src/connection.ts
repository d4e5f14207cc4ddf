// Where the host is, and how to open a stream to it.

import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { BlockList, isIP } from "node:net";
import { checkServerIdentity } from "node:tls";

import { type ChannelCredentials, type ChannelOptions, Client, credentials } from "@grpc/grpc-js";

import { reasonOf, TrekError } from "./errors.js";

/** Each setting that is left out is read from the environment. */
export interface Connection {
  /** `HOST:PORT`, `https://HOST:PORT`, `http://HOST:PORT` or `unix:PATH`. Else `TREK_SERVER`. */
  server?: string;
  /** Else `TREK_TOKEN`. */
  token?: string;
  /** A PEM file of the certificates to trust. Else `TREK_CA`. */
  ca?: string;
  /** A file that gets a line `GAME_ID RECEIPT` for each game. Else `TREK_RECEIPTS`. */
  receipts?: string;
}

export interface Address {
  /** As gRPC names it. */
  target: string;
  host: string;
  tls: boolean;
  local: boolean;
}

const HOST_AND_PORT = /^(?:(https?):\/\/)?((?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5}))\/?$/i;

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export function parseAddress(server: string, hasCa: boolean): Address {
  if (/^unix:./.test(server)) return { target: server, host: "", tls: false, local: true };
  const [, scheme, authority, ipv6, name, port] = HOST_AND_PORT.exec(server) ?? [];
  const host = (ipv6 ?? name)?.toLowerCase();
  if (!host || !authority || Number(port) < 1 || Number(port) > 65535) {
    throw new TrekError(
      `TREK_SERVER is "${server}"; ` +
        "write HOST:PORT, https://HOST:PORT, http://HOST:PORT or unix:PATH",
    );
  }
  const local = host === "localhost" || LOOPBACK.check(host, ipv6 ? "ipv6" : "ipv4");
  const tls = scheme ? scheme.toLowerCase() === "https" : hasCa || !local;
  return { target: `dns:${authority}`, host, tls, local };
}

/** Checked settings, from which any number of channels can be made. */
export class Endpoint {
  readonly server: string;
  readonly token: string;
  private readonly target: string;
  private readonly credentials: ChannelCredentials;
  private readonly options: ChannelOptions = {
    "grpc.keepalive_time_ms": 30_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.max_receive_message_length": 64 << 20,
    "grpc.service_config_disable_resolution": 1,
    "grpc.enable_retries": 0,
    // A shared pool would carry gRPC's own long backoff over to the next channel.
    "grpc.use_local_subchannel_pool": 1,
  };

  constructor({
    server = process.env.TREK_SERVER,
    token = process.env.TREK_TOKEN,
    ca = process.env.TREK_CA,
  }: Connection) {
    if (!server) {
      throw new TrekError(
        "TREK_SERVER is not set; start this bot with `trekctl play FOLDER builtin:greedy`, " +
          "or set TREK_SERVER and TREK_TOKEN to join an arena",
      );
    }
    const { target, host, tls, local } = parseAddress(server, Boolean(ca));
    this.server = server;
    this.target = target;
    this.token = token?.trim() ?? "";
    if (!/^[!-~]+$/.test(this.token)) {
      throw new TrekError("TREK_TOKEN holds no token; set it to the one the organiser gave you");
    }
    if (local) this.options["grpc.enable_http_proxy"] = 0;
    if (tls && isIP(host)) {
      // gRPC would send the address as the TLS server name, which Node warns of or refuses.
      // The certificate is still checked against the address, below.
      this.options["grpc.ssl_target_name_override"] = "address.invalid";
    }
    this.credentials = tls
      ? credentials.createSsl(ca ? readCa(ca) : null, null, null, {
          checkServerIdentity: (_name, certificate) => checkServerIdentity(host, certificate),
        })
      : credentials.createInsecure();
  }

  dial(): Client {
    return new Client(this.target, this.credentials, this.options);
  }
}

function readCa(path: string): Buffer {
  let pem: Buffer;
  try {
    pem = readFileSync(path);
  } catch (error) {
    throw new TrekError(`cannot read TREK_CA: ${reasonOf(error)}`);
  }
  try {
    new X509Certificate(pem.toString());
  } catch {
    throw new TrekError(`TREK_CA names ${path}, which holds no PEM certificate`);
  }
  return pem;
}
