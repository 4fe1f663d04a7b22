// Asks Mnemose, every Sunday night, to turn on the flag `maintenance`. See docs/producers.md.

/** As schemas/v1/request-message.json describes it. */
interface RequestMessage {
  format: 1;
  kind: "request";
  token: string;
  idempotencyKey: string;
  operation: string;
  input?: Record<string, unknown>;
  target?: string;
  reason?: string;
  dryRun?: boolean;
}

interface Env {
  COMMANDS: Queue<RequestMessage>;
  /** A secret: the token of a member whose role is `agent`. */
  MNEMOSE_TOKEN: string;
}

export default {
  async scheduled({ scheduledTime }, env) {
    const day = new Date(scheduledTime).toISOString().slice(0, 10);
    const request: RequestMessage = {
      format: 1,
      kind: "request",
      token: env.MNEMOSE_TOKEN,
      // The key names the occasion, so a cron that fires twice still makes one command.
      idempotencyKey: `maintenance ${day}`,
      operation: "flag.set",
      input: { key: "maintenance", enabled: true },
      reason: `The weekly maintenance window of ${day} begins.`,
    };
    await env.COMMANDS.send(request, { contentType: "json" });
  },
} satisfies ExportedHandler<Env>;
