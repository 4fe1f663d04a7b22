import { type Server, serve } from "../server.ts";
import { Api, TAILNET } from "./api.ts";
import { isActive, time } from "./keys.ts";
import { FIRST_POLICY, Policy } from "./policy.ts";
import { Refusal } from "./refusal.ts";

export interface Tailscale extends Server {
  tailnet: string;
  /** An admin's. */
  apiKey: string;
  /** Also served as `POST /control/NAME`, with the argument as the body. */
  control: ReturnType<typeof controls>;
}

function controls(api: Api) {
  return {
    /** Credentials stay. */
    reset() {
      api.policy = new Policy(FIRST_POLICY);
      api.keys = [];
      api.rivalPolicies = [];
    },
    /** The policy's text, and the keys that can be used, with their secrets. */
    state: () => ({ policy: api.policy.text, keys: api.keys.filter(isActive) }),
    setPolicy({ text }: { text: string }) {
      api.policy = new Policy(text);
    },
    /** Saves each text between a client's read of the policy and its write. */
    racePolicy({ texts }: { texts: string[] }) {
      api.rivalPolicies = texts;
    },
    ageKeys({ days }: { days: number }) {
      const earlier = (instant: string) => time(Date.parse(instant) - days * 86_400_000);
      for (const key of api.keys)
        Object.assign(key, { created: earlier(key.created), expires: earlier(key.expires) });
    },
    /** Does to a key what a machine does by joining with it. */
    join({ secret }: { secret: string }) {
      const key = api.keys.find((key) => key.key === secret && isActive(key));
      if (!key) throw new Refusal(401, "invalid key");
      if (!key.capabilities.devices.create.reusable) key.revoked = time(Date.now());
      return key.capabilities.devices.create;
    },
    addApiKey: ({ userId }: { userId: string }) => ({ apiKey: api.addApiKey(userId) }),
    addClient: ({ scopes, tags }: { scopes: string[]; tags: string[] }) => api.addClient(scopes, tags),
    expireAccessTokens: () => api.expireAccessTokens(),
  };
}

export async function startTailscale(): Promise<Tailscale> {
  const api = new Api();
  const control = controls(api);
  const server = await serve((call) => {
    try {
      const action = Object.entries(control).find(([name]) => call.url.pathname === `/control/${name}`)?.[1];
      return action ? { body: action(JSON.parse(call.body || "{}")) } : api.answer(call);
    } catch (error) {
      if (error instanceof Refusal) return { status: error.status, body: { message: error.message } };
      throw error;
    }
  });
  return { ...server, tailnet: TAILNET, apiKey: api.addApiKey("uAdminCNTRL"), control };
}
