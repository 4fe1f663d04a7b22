import { Copy } from "../ui/Copy.tsx";
import { useViewer } from "./viewer.ts";

/** Whoever gets the link may belong to several tenants, so it names this one. */
export function CopyLink() {
  const search = new URLSearchParams({ tenant: useViewer().tenant.slug });
  return <Copy label="Copy link" text={`${location.origin}${location.pathname}?${search}`} />;
}
