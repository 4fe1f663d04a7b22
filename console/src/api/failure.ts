// The latest failure of a change whose form is no longer there to show it.

import { useSyncExternalStore } from "react";

let latest: unknown;
const listeners = new Set<() => void>();

export function announce(failure: unknown) {
  latest = failure;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useFailure = () => useSyncExternalStore(subscribe, () => latest);
