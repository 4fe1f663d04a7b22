import { useState } from "react";

/** Runs something that the person asked for, and keeps the reason if it fails. */
export function useAction() {
  const [isPending, setPending] = useState(false);
  const [problem, setProblem] = useState<string>();

  function run(action: () => Promise<void>) {
    setPending(true);
    setProblem(undefined);
    action()
      .catch((error: Error) => setProblem(error.message))
      .finally(() => setPending(false));
  }

  return { run, isPending, problem };
}
