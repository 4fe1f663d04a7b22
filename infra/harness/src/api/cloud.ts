import type { Account } from "../account/account.ts";
import type { CodeStore } from "../account/code.ts";
import type { Origins } from "../edge/origins.ts";
import type { Broker } from "../events/broker.ts";
import type { Crons } from "../events/crons.ts";
import type { Runtime } from "../runtime/runtime.ts";

/** What the API's handlers act on. */
export interface Cloud {
  account: Account;
  code: CodeStore;
  runtime: Runtime;
  broker: Broker;
  crons: Crons;
  origins: Origins;
}
