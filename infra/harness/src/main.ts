import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Account } from "./account/account.ts";
import { CodeStore } from "./account/code.ts";
import { api } from "./api/api.ts";
import { parseArguments } from "./arguments.ts";
import { claimDataDirectory } from "./data-directory.ts";
import { Origins, reservePorts } from "./edge/origins.ts";
import { Broker } from "./events/broker.ts";
import { Crons } from "./events/crons.ts";
import { tieLifetimeToParent } from "./lifetime.ts";
import { describe, log } from "./log.ts";
import { listenPreferably, loopbackOrigin } from "./loopback.ts";
import { Callbacks } from "./runtime/callbacks.ts";
import { NativeBindings } from "./runtime/native-bindings.ts";
import { Runtime } from "./runtime/runtime.ts";

async function start(): Promise<void> {
  const { dataDir, published, standIns } = parseArguments(process.argv.slice(2));
  tieLifetimeToParent();

  // Ports come first, so that a busy one is reported before anything is written.
  const reserved = await reservePorts(published);
  const directory = claimDataDirectory(dataDir);
  const account = Account.open(directory.account);
  const code = new CodeStore(directory);
  code.sweep(account.state);

  const callbacks = await Callbacks.listen();
  const native = new NativeBindings(directory.scratch, callbacks);
  const runtime = new Runtime({ account, code, native, directory, standIns });
  const broker = new Broker(account, runtime);
  callbacks.serve(broker);
  const crons = new Crons(account, runtime);
  const origins = new Origins(account, runtime);

  const cloud = { account, code, runtime, broker, crons, origins };
  const server = createServer(getRequestListener(api(cloud).fetch, { overrideGlobalObjects: false }));
  const port = await listenPreferably(server, account.state.apiPort);
  account.change((state) => {
    state.apiPort = port;
  });
  await origins.open(reserved);
  await runtime.start();

  const origin = loopbackOrigin(port);
  const ready = {
    apiBaseUrl: `${origin}/client/v4`,
    accountId: account.state.id,
    apiToken: account.state.rootToken.value,
    originResolver: `${origin}/local/origins`,
  };
  process.stdout.write(`${JSON.stringify(ready)}\n`);
}

try {
  await start();
} catch (error) {
  log(`cannot start: ${describe(error)}`);
  process.exit(1);
}
