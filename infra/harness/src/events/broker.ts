import { z } from "zod";
import { type Account, newId } from "../account/account.ts";
import { type Consumer, type Queue, queueNamed } from "../account/model.ts";
import { describe, log } from "../log.ts";
import { OperationError } from "../runtime/bridge.ts";
import type { Verdict } from "../runtime/operations.ts";
import type { Runtime } from "../runtime/runtime.ts";

export const ContentType = z.enum(["text", "json", "bytes", "v8"]);
export type ContentType = z.infer<typeof ContentType>;

export const Delay = z.int().min(0).max(86_400);

const MESSAGE_BYTES = 128_000;
const BATCH_BYTES = 256_000;
const BATCH_MESSAGES = 100;

/** For a consumer that sets no limit, where Cloudflare would scale with the backlog. */
const DEFAULT_CONCURRENCY = 8;

/** The pause before a batch that never reached its Worker is offered again. */
const REDELIVERY_MS = 1000;

const THREW: Verdict = {
  outcome: "exception",
  ackAll: false,
  retryBatch: { retry: false },
  explicitAcks: [],
  retryMessages: [],
};

export class SendRefused extends Error {}

export interface Outgoing {
  contentType: ContentType;
  body: Buffer;
  delaySeconds?: number;
}

interface Message {
  id: string;
  contentType: ContentType;
  body: Buffer;
  sentAt: number;
  readyAt: number;
  failures: number;
}

class Backlog {
  /** Every message that is not yet acknowledged, oldest first. Each is delayed, ready or being delivered. */
  readonly messages = new Set<Message>();
  readonly ready: Message[] = [];
  bytes = 0;
  batchesInFlight = 0;
  timer?: NodeJS.Timeout;

  add(message: Message): void {
    this.messages.add(message);
    this.bytes += message.body.length;
  }

  drop(message: Message): void {
    if (this.messages.delete(message)) this.bytes -= message.body.length;
  }
}

/**
 * The queues' messages, kept in this process so that they outlive restarts of workerd. Settings are read from
 * the account at each step, so a change to a queue or its consumer takes effect at once.
 */
export class Broker {
  readonly #account: Account;
  readonly #runtime: Pick<Runtime, "dispatch">;
  /** By queue id, so that a recreated queue starts empty. */
  readonly #backlogs = new Map<string, Backlog>();

  constructor(account: Account, runtime: Pick<Runtime, "dispatch">) {
    this.#account = account;
    this.#runtime = runtime;
    account.onChange(() => {
      for (const id of this.#backlogs.keys()) this.#pump(id);
    });
  }

  /** Accepts all of the messages or none. */
  send(queueName: string, outgoing: Outgoing[], delaySeconds?: number): void {
    const queue = queueNamed(this.#account.state, queueName);
    if (!queue) throw new SendRefused(`queue ${queueName} does not exist`);
    const sizes = outgoing.map(({ body }) => body.length);
    if (sizes.length > BATCH_MESSAGES)
      throw new SendRefused(`a batch holds at most ${BATCH_MESSAGES} messages`);
    if (Math.max(...sizes) > MESSAGE_BYTES)
      throw new SendRefused(`a message holds at most ${MESSAGE_BYTES} bytes`);
    if (sizes.reduce((sum, size) => sum + size, 0) > BATCH_BYTES)
      throw new SendRefused(`a batch holds at most ${BATCH_BYTES} bytes`);

    for (const { contentType, body, delaySeconds: ownDelay } of outgoing) {
      this.#enqueue(queue, { id: newId(), contentType, body }, ownDelay ?? delaySeconds);
    }
  }

  metrics(queueName: string): { backlogCount: number; backlogBytes: number; oldestMessageTimestamp: number } {
    const backlog = this.#backlogs.get(queueNamed(this.#account.state, queueName)?.queue_id ?? "");
    const [oldest] = backlog?.messages ?? [];
    return {
      backlogCount: backlog?.messages.size ?? 0,
      backlogBytes: backlog?.bytes ?? 0,
      oldestMessageTimestamp: oldest?.sentAt ?? 0,
    };
  }

  /** Delays and deliveries that are under way end in the discarded backlog, which nothing reads. */
  purge(queueId: string): void {
    this.#backlogs.delete(queueId);
  }

  #enqueue(queue: Queue, content: Pick<Message, "id" | "contentType" | "body">, delaySeconds?: number): void {
    const backlog = this.#backlogs.get(queue.queue_id) ?? new Backlog();
    this.#backlogs.set(queue.queue_id, backlog);
    const message = { ...content, sentAt: Date.now(), readyAt: 0, failures: 0 };
    backlog.add(message);
    this.#offer(queue.queue_id, backlog, message, (delaySeconds ?? queue.settings.delivery_delay) * 1000);
  }

  #offer(id: string, backlog: Backlog, message: Message, delayMs: number): void {
    if (delayMs > 0) {
      setTimeout(() => this.#offer(id, backlog, message, 0), delayMs);
      return;
    }
    message.readyAt = Date.now();
    backlog.ready.push(message);
    // Not at once, so that messages sent together are delivered together.
    queueMicrotask(() => this.#pump(id));
  }

  /** Starts every delivery that is due, and sets a timer for a batch that is still filling. */
  #pump(id: string): void {
    const backlog = this.#backlogs.get(id);
    if (!backlog) return;
    clearTimeout(backlog.timer);
    const queue = this.#account.state.queues.find(({ queue_id }) => queue_id === id);
    if (!queue) {
      this.purge(id);
      return;
    }

    const expired = Date.now() - queue.settings.message_retention_period * 1000;
    while (backlog.ready[0] && backlog.ready[0].sentAt < expired) {
      backlog.drop(backlog.ready[0]);
      backlog.ready.shift();
    }

    const { consumer } = queue;
    if (!consumer || queue.settings.delivery_paused) return;
    const { batch_size, max_wait_time_ms, max_concurrency } = consumer.settings;
    while (backlog.ready[0] && backlog.batchesInFlight < (max_concurrency ?? DEFAULT_CONCURRENCY)) {
      const wait = backlog.ready[0].readyAt + max_wait_time_ms - Date.now();
      if (wait > 0 && backlog.ready.length < batch_size) {
        backlog.timer = setTimeout(() => this.#pump(id), wait);
        return;
      }
      void this.#deliver(queue, consumer, backlog, backlog.ready.splice(0, batch_size));
    }
  }

  async #deliver(queue: Queue, consumer: Consumer, backlog: Backlog, batch: Message[]): Promise<void> {
    const messages = batch.map(({ id, contentType, body, sentAt, failures }) => ({
      id,
      contentType,
      body: body.toString("base64"),
      timestamp: sentAt,
      attempts: failures + 1,
    }));
    let verdict: Verdict | undefined;
    backlog.batchesInFlight++;
    try {
      verdict = await this.#runtime.dispatch(consumer.script_name, "deliver", {
        queue: queue.queue_name,
        messages,
      });
    } catch (error) {
      log(`delivering from ${queue.queue_name} to ${consumer.script_name} failed: ${describe(error)}`);
      if (error instanceof OperationError) verdict = THREW;
    }
    backlog.batchesInFlight--;
    if (this.#backlogs.get(queue.queue_id) !== backlog) return;

    for (const message of batch) {
      // Without a verdict the fault was the harness's, and it does not use up one of the message's attempts.
      if (verdict) this.#settle(queue, consumer, backlog, message, verdict);
      else this.#offer(queue.queue_id, backlog, message, REDELIVERY_MS);
    }
    this.#pump(queue.queue_id);
  }

  #settle(queue: Queue, consumer: Consumer, backlog: Backlog, message: Message, verdict: Verdict): void {
    const retry = requestedRetry(verdict, message.id);
    if (retry && ++message.failures <= consumer.settings.max_retries) {
      this.#offer(
        queue.queue_id,
        backlog,
        message,
        (retry.delaySeconds ?? consumer.settings.retry_delay) * 1000,
      );
      return;
    }
    backlog.drop(message);
    if (!retry) return;

    const deadLetters = queueNamed(this.#account.state, consumer.dead_letter_queue ?? "");
    const fate = deadLetters ? `moved to ${deadLetters.queue_name}` : "dropped";
    log(`message ${message.id} of ${queue.queue_name} used up its attempts and was ${fate}`);
    if (deadLetters) this.#enqueue(deadLetters, message);
  }
}

/** What a Worker said of one message outranks what it said of the batch, which outranks how it ended. */
function requestedRetry(verdict: Verdict, id: string): { delaySeconds?: number } | undefined {
  if (verdict.explicitAcks.includes(id)) return undefined;
  const own = verdict.retryMessages.find(({ msgId }) => msgId === id);
  if (own) return own;
  if (verdict.ackAll) return undefined;
  return verdict.retryBatch.retry || verdict.outcome !== "ok" ? verdict.retryBatch : undefined;
}
