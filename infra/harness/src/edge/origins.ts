import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Account } from "../account/account.ts";
import { describe, log } from "../log.ts";
import { isAddressInUse, listen, listenPreferably, loopbackOrigin } from "../loopback.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { answerS3, s3Hostname } from "../s3/endpoint.ts";
import { forward } from "./proxy.ts";
import { destination } from "./routing.ts";

/** A port that is bound, but whose requests wait until there is an account to route them by. */
interface Reservation {
  hostname: string;
  port: number;
  open(origins: Origins): void;
}

export async function reservePorts(published: Map<string, number>): Promise<Reservation[]> {
  const reservations: Reservation[] = [];
  for (const [hostname, port] of published) {
    const { promise, resolve } = Promise.withResolvers<Origins>();
    try {
      await listen(
        createServer(async (...exchange) => (await promise).answer(hostname, ...exchange)),
        port,
      );
    } catch (error) {
      throw isAddressInUse(error) ? new Error(`port ${port} is already in use`) : error;
    }
    reservations.push({ hostname, port, open: resolve });
  }
  return reservations;
}

/** Gives each hostname a loopback port that stands for it, since clients cannot be made to resolve our names. */
export class Origins {
  readonly #account: Account;
  readonly #runtime: Runtime;
  readonly #ports = new Map<string, Promise<number>>();

  constructor(account: Account, runtime: Runtime) {
    this.#account = account;
    this.#runtime = runtime;
  }

  /** Starts serving the published ports, and those that were handed out before the last stop. */
  async open(reservations: Reservation[]): Promise<void> {
    for (const { hostname, port, open } of reservations) {
      this.#ports.set(hostname, Promise.resolve(port));
      open(this);
    }
    for (const { hostname } of this.#account.state.origins) await this.resolve(hostname);
  }

  async resolve(hostname: string): Promise<string> {
    const port = this.#ports.get(hostname) ?? this.#bind(hostname);
    this.#ports.set(hostname, port);
    return loopbackOrigin(await port);
  }

  async answer(hostname: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (hostname === s3Hostname(this.#account.state))
      return answerS3(this.#account, this.#runtime, request, response);
    const refuse = (status: number, message: string) => {
      response.writeHead(status, { "Content-Type": "text/plain; charset=utf-8" }).end(`${message}\n`);
    };
    const found = destination(this.#account.state, hostname, request.url ?? "/");
    if (!("worker" in found)) return refuse(found.status, found.message);
    try {
      await this.#runtime.withWorker(found.worker, (port) => forward(request, response, port));
    } catch (error) {
      log(`a request to ${found.worker} failed: ${describe(error)}`);
      refuse(502, `error code: 1101\nThe Worker ${found.worker} did not answer.`);
    }
  }

  async #bind(hostname: string): Promise<number> {
    const server: Server = createServer((...exchange) => this.answer(hostname, ...exchange));
    const previous = this.#account.state.origins.find((origin) => origin.hostname === hostname)?.port;
    const port = await listenPreferably(server, previous);
    if (port !== previous) {
      this.#account.change((state) => {
        state.origins = [
          ...state.origins.filter((origin) => origin.hostname !== hostname),
          { hostname, port },
        ];
      });
    }
    return port;
  }
}
