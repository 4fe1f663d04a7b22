import { Log, LogLevel, Miniflare, type WorkerOptions } from "miniflare";
import { log } from "../log.ts";
import { LOOPBACK } from "../loopback.ts";

class StandardErrorLog extends Log {
  protected override log(message: string): void {
    log(message);
  }
}

interface Placement {
  /** Where D1, KV and R2 keep their files. Without it they are temporary. */
  storage?: string;
  onOutput(line: string): void;
}

/** A Miniflare that listens on loopback and tells no one of itself. It starts at once; await `ready`. */
export function createMiniflare(workers: WorkerOptions[], { storage, onOutput }: Placement): Miniflare {
  return new Miniflare({
    workers,
    host: LOOPBACK,
    port: 0,
    resourcePersistencePath: storage,
    cf: false,
    enableDevRegistry: false,
    telemetry: { enabled: false },
    logRequests: false,
    log: new StandardErrorLog(LogLevel.WARN),
    handleStructuredLogs: ({ message }: { message: string }) => onOutput(message),
  });
}

/** Disposing repeats the error of a failed start, which the caller has already seen. */
export async function discard(miniflare: Miniflare): Promise<void> {
  await miniflare.dispose().catch(() => {});
}
