import { createContext, use } from "react";
import type { Permission } from "../api/generated.ts";
import type { Viewer } from "../api/session.ts";

/** Someone who is signed in, and belongs to a tenant. */
export interface Insider extends Viewer {
  member: NonNullable<Viewer["member"]>;
  tenant: NonNullable<Viewer["tenant"]>;
}

export const ViewerContext = createContext<Insider | undefined>(undefined);

export function useViewer(): Insider {
  const viewer = use(ViewerContext);
  if (!viewer) throw new Error("this page is for someone who is signed in");
  return viewer;
}

/** Whether to offer a control. The gateway decides again when it is used. */
export const useMay = (permission: Permission) => useViewer().permissions.includes(permission);
