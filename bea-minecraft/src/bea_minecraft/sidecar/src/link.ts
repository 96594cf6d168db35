// The socket to the mind: BeaCraft's protocol 2, on loopback, for whoever has this run's secret.
import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { type WebSocket, WebSocketServer } from "ws";

export interface Request {
  id: string;
  action: string;
  parameters?: object;
}
export type Send = (packet: object) => void;

const MAX_BYTES = 4_000_000;

function isSecret(given: string, secret: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}

export class Link {
  private clients = new Set<WebSocket>();

  constructor(private readonly secret: string) {}

  readonly send: Send = (packet) => {
    for (const client of this.clients) {
      if (client.bufferedAmount > MAX_BYTES) client.terminate();
      else client.send(JSON.stringify(packet));
    }
  };

  /** Returns the port. */
  async listen(greeting: () => object[], take: (request: Request) => void): Promise<number> {
    const server = new WebSocketServer({
      host: "127.0.0.1",
      port: 0,
      maxPayload: MAX_BYTES,
      verifyClient: ({ req }: { req: IncomingMessage }) =>
        isSecret(req.headers.authorization ?? "", `Bearer ${this.secret}`),
    });
    this.clients = server.clients;
    server.on("connection", (client) => {
      for (const packet of greeting()) client.send(JSON.stringify(packet));
      client.on("message", (data) => take(JSON.parse(String(data))));
    });
    await once(server, "listening");
    return (server.address() as AddressInfo).port;
  }
}
