import { QueryObserver } from "@tanstack/react-query";
import { expect, onTestFinished, test } from "vitest";
import { cache, refresh } from "./cache.ts";

test.for([0, "static"])(
  "a first read that began before a change is read again (stale time %s)",
  async (staleTime) => {
    let stored = "before";
    const slowly = () => new Promise((answer) => setTimeout(answer, 0, stored));
    const observer = new QueryObserver(cache, { queryKey: [staleTime], queryFn: slowly, staleTime });
    onTestFinished(observer.subscribe(() => {}));

    stored = "after";
    await refresh();
    expect(observer.getCurrentResult().data).toBe("after");
  },
);
