import { useState } from "react";
import { refresh } from "./cache.ts";

/**
 * Runs a change, then reads again what is on show: also after a failure, which often means that
 * the page was out of date. Nothing is cached, since a change may carry a token or a secret.
 */
export function useAction() {
  const [isPending, setPending] = useState(false);
  const [error, setError] = useState<unknown>();

  async function run(change: () => Promise<unknown>) {
    if (isPending) return;
    setPending(true);
    setError(undefined);
    await change().catch(setError);
    setPending(false);
    refresh();
  }

  return { run, isPending, error };
}
