// The peer. Yoga's parse and validation caches are on, and all that the requests do not need is off.

import DataLoader from "dataloader";
import { createSchema, createYoga } from "graphql-yoga";
import typeDefs from "./slice.graphql";
import {
  type Caller,
  type Env,
  findCommands,
  findReceipts,
  identify,
  listCommands,
  setFlag,
} from "./store.ts";

/** A resolved promise dispatches a batch sooner than the timer that DataLoader falls back on outside Node. */
const SOON = { batchScheduleFn: (dispatch: () => void) => void Promise.resolve().then(dispatch) };

const sessionOf = (env: Env, caller: Caller | null) => ({
  caller,
  commands: new DataLoader((ids: readonly string[]) => findCommands(env, caller, ids), SOON),
  receipts: new DataLoader((ids: readonly string[]) => findReceipts(env, caller, ids), SOON),
});

type Context = { env: Env } & ReturnType<typeof sessionOf>;

/** A page brings its receipts along, and then this needs no promise. */
function receipts(command, { first }, context: Context) {
  const cut = (found) => ({ nodes: found.receipts.nodes.slice(0, first) });
  return command.receipts ? cut(command) : context.receipts.load(command.id).then(cut);
}

const yoga = createYoga<{ env: Env }>({
  schema: createSchema<Context>({
    typeDefs,
    assumeValid: true,
    resolvers: {
      Query: {
        command: (_, { id }, { commands }) => commands.load(id),
        commands: (_, { first }, { env, caller }) => listCommands(env, caller, first),
      },
      Mutation: {
        setFeatureFlag: (_, { key, enabled }, { env, caller }) => setFlag(env, caller, key, enabled),
      },
      Command: { receipts },
    },
  }),
  context: async ({ env, request }) => sessionOf(env, await identify(env, request)),
  cors: false,
  graphiql: false,
  landingPage: false,
  logging: false,
  maxRequestBodySize: false,
  multipart: false,
  requestId: false,
});

export default { fetch: (request: Request, env: Env) => yoga.fetch(request, { env }) };
