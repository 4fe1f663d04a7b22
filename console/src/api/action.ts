import { useEffect, useRef, useState } from "react";
import { refresh } from "./cache.ts";
import { announce } from "./failure.ts";

/** Long enough for the page to have drawn what was read. */
const REDRAW_MS = 100;

/**
 * Runs a change, then reads again what is on show: also after a failure, which often means that
 * the page was out of date. Nothing is cached, since a change may carry a token or a secret.
 */
export function useAction() {
  const [isPending, setPending] = useState(false);
  const [error, setError] = useState<unknown>();
  const isShown = useRef(false);
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
    };
  }, []);

  async function run(change: () => Promise<unknown>) {
    if (isPending) return;
    setPending(true);
    setError(undefined);
    announce(undefined);
    const failure = await change().then(
      () => undefined,
      (error: unknown) => error,
    );
    setError(failure);
    setPending(false);
    await refresh();
    // A form that has gone from the page, with its error, would look as if it had worked.
    if (failure) setTimeout(() => isShown.current || announce(failure), REDRAW_MS);
  }

  return { run, isPending, error };
}
