import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { addToCache, cacheFolder, findCached } from "../bootstrap/cache.js";
import { bareMachine, write } from "./machine.ts";

const installing = (text) => async (prefix) => write(join(prefix, "bin/tool"), text);
const toolIn = (programs) => readFileSync(join(programs, "tool"), "utf8");

/** An attempt that has written its files and then stands still, as one that was killed does. */
async function stalledAttempt() {
  const begun = Promise.withResolvers();
  const resumed = Promise.withResolvers();
  const finished = addToCache("tool", async (prefix) => {
    await installing("stalled")(prefix);
    begun.resolve(dirname(prefix));
    await resumed.promise;
  });
  return { folder: await begun.promise, resume: resumed.resolve, finished };
}

test.each([
  ["/chosen", "/xdg", "/chosen"],
  ["", "/xdg", "/xdg/mnemose"],
  [undefined, "", "/home/someone/.cache/mnemose"],
])("with MNEMOSE_CACHE_DIR=%s and XDG_CACHE_HOME=%s the cache is %s", (chosen, xdg, folder) => {
  vi.stubEnv("MNEMOSE_CACHE_DIR", chosen);
  vi.stubEnv("XDG_CACHE_HOME", xdg);
  vi.stubEnv("HOME", "/home/someone");
  expect(cacheFolder()).toBe(folder);
});

test("a failed install leaves nothing behind", async () => {
  bareMachine();
  const failing = addToCache("tool", async (prefix) => {
    await installing("half")(prefix);
    throw new Error("cut off");
  });
  await expect(failing).rejects.toThrow("cut off");
  expect(readdirSync(cacheFolder(), { recursive: true })).toHaveLength(1);
});

test("an unfinished install is not used, and of two at once the first to finish is kept", async () => {
  bareMachine();
  const slow = await stalledAttempt();
  expect(findCached("tool")).toBeUndefined();

  expect(toolIn(await addToCache("tool", installing("quick")))).toBe("quick");
  expect(existsSync(slow.folder)).toBe(true);

  slow.resume();
  expect(toolIn(await slow.finished)).toBe("quick");
  expect(existsSync(slow.folder)).toBe(false);
});

test("what a killed install left long ago is swept up", async () => {
  bareMachine();
  const killed = await stalledAttempt();
  utimesSync(killed.folder, 0, 0);
  await addToCache("tool", installing("new"));
  expect(existsSync(killed.folder)).toBe(false);
});

test("an entry whose files were deleted is installed again", async () => {
  bareMachine();
  rmSync(realpathSync(await addToCache("tool", installing("first"))), { recursive: true });
  expect(findCached("tool")).toBeUndefined();
  expect(toolIn(await addToCache("tool", installing("second")))).toBe("second");
});

test("a cache that cannot be written is named, with the variable that moves it", async () => {
  bareMachine();
  write(cacheFolder(), "a file in the way");
  await expect(addToCache("tool", installing(""))).rejects.toMatchObject({
    message: expect.stringContaining(cacheFolder()),
    help: expect.stringContaining("MNEMOSE_CACHE_DIR"),
  });
});
