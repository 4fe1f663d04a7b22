import {
  Activity,
  BookOpen,
  Boxes,
  Inbox,
  LayoutGrid,
  ScrollText,
  Server,
  Settings,
  Siren,
} from "lucide-react";

/** The pages in the navigation. Pressing G and then `key` goes there. */
export const PLACES = [
  { to: "/", label: "Overview", key: "o", Icon: LayoutGrid },
  { to: "/approvals", label: "Approvals", key: "a", Icon: Inbox },
  { to: "/incidents", label: "Incidents", key: "i", Icon: Siren },
  { to: "/commands", label: "Commands", key: "m", Icon: Activity },
  { to: "/servers", label: "Servers", key: "v", Icon: Server },
  { to: "/deployments", label: "Deployments", key: "d", Icon: Boxes },
  { to: "/catalog", label: "Catalog", key: "c", Icon: BookOpen },
  { to: "/record", label: "Record", key: "r", Icon: ScrollText },
  { to: "/settings", label: "Settings", key: "s", Icon: Settings },
] as const;
