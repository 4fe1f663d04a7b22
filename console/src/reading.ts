import { useEffect, useState } from "react";

export type Reading<Value> =
  { state: "loading" } | { state: "failed"; reason: string } | { state: "read"; value: Value; at: Date };

/** Calls `read` on mount and whenever it changes. An answer that comes too late is dropped. */
export function useReading<Value>(read: () => Promise<Value>): Reading<Value> {
  const [reading, setReading] = useState<Reading<Value>>({ state: "loading" });

  useEffect(() => {
    let wanted = true;
    setReading({ state: "loading" });
    read().then(
      (value) => wanted && setReading({ state: "read", value, at: new Date() }),
      (error: Error) => wanted && setReading({ state: "failed", reason: error.message }),
    );
    return () => {
      wanted = false;
    };
  }, [read]);

  return reading;
}
