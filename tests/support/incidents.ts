import { expect, vi } from "vitest";
import type { Gateway } from "./gateway.ts";

const INCIDENTS = `{ incidents(first: 100) { nodes {
  id state firing repeats rule model diagnosis cause evidenceIds remedyId
  alert { name sender labels annotations }
} } }`;
const COMMAND = `query ($id: ID!) { command(id: $id) {
  id state failure operation target input reason
  requestedBy { name role }
  source { kind schedule incidentId rule model evidenceIds alert { name } }
  gate { heldBecause approvals { __typename } licence { policy history } }
} }`;
const PATIENTLY = { timeout: 120_000, interval: 500 };

/** What the operator has made of the alerts of one name, as the holder of a token sees it. */
export function incidentsOf(api: Gateway, alert: string) {
  /** Newest first. */
  const all = async () =>
    (await api.ask(INCIDENTS)).incidents.nodes.filter((incident) => incident.alert.name === alert);

  /** Waits until the newest is in this state. */
  const reaches = (state: string) =>
    vi.waitFor(async () => {
      const [newest] = await all();
      expect(newest?.state, newest?.cause).toBe(state);
      return newest;
    }, PATIENTLY);

  /** Waits until the newest has a remedy in this state, and gives both. */
  const remedyReaches = (state: string) =>
    vi.waitFor(async () => {
      const [incident] = await all();
      expect(incident?.remedyId, JSON.stringify(incident)).toBeTruthy();
      const remedy = (await api.ask(COMMAND, { id: incident.remedyId })).command;
      expect(remedy.state, remedy.failure ?? remedy.gate.heldBecause).toBe(state);
      return { incident, remedy };
    }, PATIENTLY);

  return { all, reaches, remedyReaches };
}
