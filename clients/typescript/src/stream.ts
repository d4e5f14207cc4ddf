// One Play stream, on a channel of its own.

import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { type Client, type ClientDuplexStream, Metadata } from "@grpc/grpc-js";

import type { Endpoint } from "./connection.js";
import {
  type HostMessage,
  PlayRequestSchema,
  type PlayResponse,
  PlayResponseSchema,
  PlayService,
} from "./gen/trek/v1/play_pb.js";
import type { Reply } from "./seat.js";

/** Keeps a batch of the longest actions below the host's limit on message size. */
const MAX_BATCH = 128;

export class Stream {
  private readonly client: Client;
  private readonly call: ClientDuplexStream<Reply[], PlayResponse>;
  private readonly outbox: Reply[] = [];

  constructor(endpoint: Endpoint) {
    const metadata = new Metadata();
    metadata.set("authorization", `Bearer ${endpoint.token}`);
    this.client = endpoint.dial();
    this.call = this.client.makeBidiStreamRequest(
      `/${PlayService.typeName}/${PlayService.method.play.name}`,
      (messages: Reply[]) =>
        Buffer.from(toBinary(PlayRequestSchema, create(PlayRequestSchema, { messages }))),
      (bytes) => fromBinary(PlayResponseSchema, bytes),
      metadata,
    );
    // `receive` throws the error that ends the stream; any after that is of no interest.
    this.call.on("error", () => undefined);
  }

  /** Replies made in one pass of the event loop leave as one batch. */
  send(reply: Reply): void {
    if (this.outbox.push(reply) > 1) return;
    setImmediate(() => {
      while (this.outbox.length > 0) {
        const batch = this.outbox.splice(0, MAX_BATCH);
        if (this.call.writable) this.call.write(batch);
      }
    });
  }

  async *receive(): AsyncGenerator<HostMessage> {
    for await (const response of this.call) yield* (response as PlayResponse).messages;
  }

  close(): void {
    this.call.cancel();
    this.client.close();
  }
}
