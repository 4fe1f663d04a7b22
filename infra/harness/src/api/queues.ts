import { type Context, Hono } from "hono";
import { z } from "zod";
import { newId, now } from "../account/account.ts";
import {
  type AccountState,
  type Consumer,
  liveVersion,
  type Queue,
  queueNamed,
  remove,
  scriptNamed,
} from "../account/model.ts";
import { Delay, SendRefused } from "../events/broker.ts";
import { requires } from "./authorization.ts";
import type { Cloud } from "./cloud.ts";
import { ApiError, jsonBody, ok, param, refuse } from "./envelope.ts";
import { page } from "./paging.ts";

const BAD_REQUEST = 10026;

const DEFAULT_SETTINGS: Queue["settings"] = {
  delivery_delay: 0,
  delivery_paused: false,
  message_retention_period: 345_600,
};

const Update = z.object({
  queue_name: z.string().optional(),
  settings: z
    .object({
      delivery_delay: Delay,
      delivery_paused: z.boolean(),
      message_retention_period: z.int().min(60).max(1_209_600),
    })
    .partial()
    .optional(),
});

const ConsumerBody = z.object({
  type: z.literal("worker", "the local Cloudflare has only Worker consumers"),
  script_name: z.string(),
  dead_letter_queue: z.string().optional(),
  settings: z
    .object({
      batch_size: z.int().min(1).max(100).default(10),
      max_retries: z.int().min(0).max(100).default(3),
      max_wait_time_ms: z.number().min(0).max(60_000).default(5000),
      retry_delay: Delay.default(0),
      max_concurrency: z.int().min(1).max(250).nullish(),
    })
    .prefault({}),
});

const Message = z.union([
  z.object({ content_type: z.literal("text"), body: z.string(), delay_seconds: Delay.optional() }),
  z.object({
    content_type: z.literal("json").default("json"),
    body: z.json(),
    delay_seconds: Delay.optional(),
  }),
]);
const Batch = z.object({ messages: z.array(Message).min(1), delay_seconds: Delay.optional() });

function producersOf(state: AccountState, { queue_name }: Queue): string[] {
  return state.scripts
    .filter((script) =>
      liveVersion(script).bindings.some(
        (binding) => binding.type === "queue" && binding.queue_name === queue_name,
      ),
    )
    .map(({ name }) => name);
}

/** The SDK reads the Worker's name from `script_name`, and wrangler from `script`. */
function consumerViews({ consumer, queue_id, queue_name }: Queue) {
  return consumer
    ? [{ ...consumer, type: "worker", script: consumer.script_name, queue_id, queue_name }]
    : [];
}

function view(state: AccountState, queue: Queue) {
  const { consumer: _, ...fields } = queue;
  const producers = producersOf(state, queue).map((script) => ({ type: "worker", script }));
  const consumers = consumerViews(queue);
  return {
    ...fields,
    producers,
    producers_total_count: producers.length,
    consumers,
    consumers_total_count: consumers.length,
  };
}

function create(state: AccountState, name: string, settings?: Partial<Queue["settings"]>): Queue {
  if (!/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/i.test(name))
    refuse(400, 11003, `Queue name '${name}' is invalid.`);
  if (queueNamed(state, name)) refuse(409, 11009, `Queue name '${name}' is already taken.`);
  const queue = {
    queue_id: newId(),
    queue_name: name,
    created_on: now(),
    modified_on: now(),
    settings: { ...DEFAULT_SETTINGS, ...settings },
  };
  state.queues.push(queue);
  return queue;
}

function attach(
  state: AccountState,
  queue: Queue,
  body: z.infer<typeof ConsumerBody>,
  identity: Pick<Consumer, "consumer_id" | "created_on">,
) {
  const { script_name, settings } = body;
  const script =
    scriptNamed(state, script_name) ?? refuse(404, 10007, `The Worker '${script_name}' does not exist.`);
  if (!liveVersion(script).handlers.includes("queue")) refuse(400, 11001, "Queue handler is missing.");

  const dead_letter_queue = body.dead_letter_queue || undefined;
  if (dead_letter_queue === queue.queue_name)
    refuse(400, BAD_REQUEST, "A queue cannot be its own dead-letter queue.");
  if (dead_letter_queue && !queueNamed(state, dead_letter_queue)) create(state, dead_letter_queue);

  queue.consumer = { ...identity, script_name, dead_letter_queue, settings };
  return ok(consumerViews(queue)[0]);
}

export function queuesApi({ account, broker }: Cloud): Hono {
  const find = (c: Context) =>
    account.state.queues.find(({ queue_id }) => queue_id === param(c, "id")) ??
    refuse(404, 11000, "Queue does not exist.");

  const findConsumer = (c: Context) => {
    const { consumer } = find(c);
    return consumer?.consumer_id === param(c, "consumer")
      ? consumer
      : refuse(404, 11006, "Consumer does not exist.");
  };

  const update = async (c: Context) => {
    const { queue_name, settings } = await jsonBody(c, Update, BAD_REQUEST);
    return account.change((state) => {
      const queue = find(c);
      if (queue_name !== undefined && queue_name !== queue.queue_name)
        refuse(400, BAD_REQUEST, "The local Cloudflare cannot rename a queue.");
      queue.settings = { ...(c.req.method === "PUT" ? DEFAULT_SETTINGS : queue.settings), ...settings };
      queue.modified_on = now();
      return ok(view(state, queue));
    });
  };

  const publish = (c: Context, { messages, delay_seconds }: z.infer<typeof Batch>) => {
    const { queue_name } = find(c);
    const outgoing = messages.map((message) => ({
      contentType: message.content_type,
      body: Buffer.from(message.content_type === "text" ? message.body : JSON.stringify(message.body)),
      delaySeconds: message.delay_seconds,
    }));
    try {
      broker.send(queue_name, outgoing, delay_seconds);
    } catch (error) {
      throw error instanceof SendRefused ? new ApiError(413, 10204, error.message) : error;
    }
    return ok({ metadata: { metrics: metrics(queue_name) } });
  };

  const metrics = (queueName: string) => {
    const { backlogCount, backlogBytes, oldestMessageTimestamp } = broker.metrics(queueName);
    return {
      backlog_count: backlogCount,
      backlog_bytes: backlogBytes,
      oldest_message_timestamp_ms: oldestMessageTimestamp,
    };
  };

  return new Hono()
    .use(requires(account, "Queues", "Workers Scripts"))
    .get("/", (c) => {
      const { state } = account;
      const names = c.req.queries("name");
      const matching = state.queues.filter(({ queue_name }) => !names || names.includes(queue_name));
      const { items, info } = page(c, matching, { default: 20, max: 1000, code: BAD_REQUEST });
      // Cloudflare's total ignores the filter.
      return ok(
        items.map((queue) => view(state, queue)),
        { ...info, total_count: state.queues.length },
      );
    })
    .post("/", async (c) => {
      const { queue_name, settings } = await jsonBody(c, Update.required({ queue_name: true }), BAD_REQUEST);
      return account.change((state) => ok(view(state, create(state, queue_name, settings))));
    })
    .get("/:id", (c) => ok(view(account.state, find(c))))
    .on(["PUT", "PATCH"], "/:id", update)
    .delete("/:id", (c) =>
      account.change((state) => {
        const queue = find(c);
        const users = [
          ...producersOf(state, queue),
          ...state.queues.flatMap(({ queue_name, consumer }) =>
            consumer && [queue_name, consumer.dead_letter_queue].includes(queue.queue_name)
              ? [consumer.script_name]
              : [],
          ),
        ];
        if (users.length > 0)
          refuse(
            400,
            11005,
            `Cannot delete queue '${queue.queue_name}' that is still referenced by the Worker ${users[0]}.`,
          );
        remove(state.queues, queue);
        return ok(null);
      }),
    )
    .get("/:id/consumers", (c) => ok(consumerViews(find(c))))
    .post("/:id/consumers", async (c) => {
      const body = await jsonBody(c, ConsumerBody, BAD_REQUEST);
      if (find(c).consumer) refuse(400, 11004, `Queue '${find(c).queue_name}' already has a consumer.`);
      return account.change((state) =>
        attach(state, find(c), body, { consumer_id: newId(), created_on: now() }),
      );
    })
    .get("/:id/consumers/:consumer", (c) => {
      findConsumer(c);
      return ok(consumerViews(find(c))[0]);
    })
    .put("/:id/consumers/:consumer", async (c) => {
      const body = await jsonBody(c, ConsumerBody, BAD_REQUEST);
      const { consumer_id, created_on } = findConsumer(c);
      return account.change((state) => attach(state, find(c), body, { consumer_id, created_on }));
    })
    .delete("/:id/consumers/:consumer", (c) => {
      findConsumer(c);
      account.change(() => delete find(c).consumer);
      return ok(null);
    })
    .post("/:id/messages", async (c) => publish(c, { messages: [await jsonBody(c, Message, BAD_REQUEST)] }))
    .post("/:id/messages/batch", async (c) => publish(c, await jsonBody(c, Batch, BAD_REQUEST)))
    .get("/:id/metrics", (c) => ok(metrics(find(c).queue_name)))
    .post("/:id/purge", async (c) => {
      await jsonBody(c, z.object({ delete_messages_permanently: z.literal(true) }), BAD_REQUEST);
      broker.purge(find(c).queue_id);
      return ok(view(account.state, find(c)));
    });
}
