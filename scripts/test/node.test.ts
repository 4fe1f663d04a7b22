import { expect, test, vi } from "vitest";
import { findNode } from "../bootstrap/node.js";
import { bareMachine } from "./machine.ts";

const node = (version, runsTypeScript = true) => ({ version, runsTypeScript, path: "/own/node" });

test.each(["22.19.0", "22.100.1", "24.0.0", "100.0.0"])("Node %s is used as it is", async (version) => {
  bareMachine();
  expect(await findNode(node(version))).toBe("/own/node");
});

test.each([node("20.20.2", false), node("22.18.9"), node("22.2.0"), node("23.1.0", false)])(
  "Node $version is replaced from conda-forge, once",
  async (old) => {
    vi.spyOn(console, "error").mockImplementation(() => {});
    const machine = bareMachine();
    machine.installMicromamba();

    const found = await findNode(old);

    expect(found).toContain(`${machine.root}/cache/`);
    expect(`${process.env.PATH.split(":")[0]}/node`).toBe(found);
    expect(await findNode(old)).toBe(found);
    expect(machine.callsOf("micromamba")).toEqual([
      expect.stringMatching(/ --override-channels --channel conda-forge .* nodejs==24\.\d+\.\d+$/),
    ]);
  },
);

test("an old Node without micromamba is told what to install", async () => {
  bareMachine();
  await expect(findNode(node("20.20.2"))).rejects.toMatchObject({
    message: "Node 20.20.2 is too old: Mnemose needs 22.19 or later",
    help: expect.stringMatching(/^install Node 24 from https:\/\/nodejs.org; or install micromamba/),
  });
});

test("a failed download shows micromamba's words and the way round it", async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  bareMachine().install("micromamba", "echo no route >&2; exit 3");
  await expect(findNode(node("20.20.2"))).rejects.toMatchObject({
    message: expect.stringContaining("micromamba exited with code 3"),
    output: "no route\n",
    help: expect.stringContaining("https://nodejs.org"),
  });
});
