import { join } from "node:path";
import { clientAt } from "../support/client.ts";
import { startDev } from "../support/dev.ts";
import { MNEMOSE, scratch, start } from "../support/program.ts";
import { startPair } from "./pair.ts";
import { repositoryAt } from "./repository.ts";

/** What the guide starts from: two bare servers, a repository with their inventory, an install and an executor. */
export async function setUp() {
  const [dev, pair] = await Promise.all([startDev({ flags: ["--allow-executors"] }), startPair()]);
  const admin = clientAt(dev.apiUrl, dev.token);
  await Promise.all([pair.web1, pair.web2].map((guest) => guest.admit(Number(new URL(dev.apiUrl).port))));

  const [project, origin] = [repositoryAt(scratch()), repositoryAt(scratch())];
  await origin.git("init", "--bare", "--initial-branch", "main");
  await project.git("init", "--initial-branch", "main");
  await project.git("remote", "add", "origin", origin.url);
  await project.commit("List the servers", { "inventory.yml": JSON.stringify(pair.inventory) });
  await project.git("push", "--set-upstream", "origin", "main");

  const [cwd, { env }] = [scratch(), await admin.newMember("ops", "executor")];
  const args = ["executor", "--repository", project.folder, "--state-dir", join(cwd, "state")];
  await start(MNEMOSE, args, { cwd, env }).said("stderr", /is online/);
  return { pair, admin, folder: project.folder };
}
