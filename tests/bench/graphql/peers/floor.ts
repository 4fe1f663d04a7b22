// The floor: Yoga's database work with no GraphQL. It knows each request by its name, and never reads the query.

import { type Caller, type Env, findCommands, identify, listCommands, setFlag } from "./store.ts";

const HANDLERS: Record<string, (env: Env, caller: Caller | null, variables) => Promise<object>> = {
  Nothing: async () => ({ __typename: "Query" }),
  Row: async (env, caller, { id }) => ({ command: (await findCommands(env, caller, [id]))[0] }),
  Page: async (env, caller, { first }) => ({ commands: await listCommands(env, caller, first) }),
  SetFlag: async (env, caller, { key, enabled }) => ({
    setFeatureFlag: await setFlag(env, caller, key, enabled),
  }),
};

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const { operationName, variables } = await request.json();
    const caller = await identify(env, request);
    return Response.json({ data: await HANDLERS[operationName](env, caller, variables) });
  },
};
