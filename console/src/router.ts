import {
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent as lazy,
  redirect,
  retainSearchParams,
} from "@tanstack/react-router";
import { OverviewPage } from "./overview/OverviewPage.tsx";
import { Entrance } from "./shell/Entrance.tsx";
import { BrokenPage, MissingPage } from "./shell/fallbacks.tsx";
import { SignInLinkPage } from "./shell/SignInLinkPage.tsx";
import { Loading } from "./ui/states.tsx";

/** Search parameters are plain, optional text. */
const texts =
  <Name extends string>() =>
  (search: Record<string, unknown>) =>
    search as Partial<Record<Name, string>>;

const root = createRootRoute({
  validateSearch: texts<"tenant">(),
  search: { middlewares: [retainSearchParams(["tenant"])] },
});

const signedIn = createRoute({ getParentRoute: () => root, id: "signed-in", component: Entrance });
const page = { getParentRoute: () => signedIn };

const settings = createRoute({
  ...page,
  path: "settings",
  component: lazy(() => import("./settings/SettingsPage.tsx"), "SettingsPage"),
});
const section = { getParentRoute: () => settings };

const routeTree = root.addChildren([
  createRoute({ getParentRoute: () => root, path: "sign-in", component: SignInLinkPage }),
  signedIn.addChildren([
    createRoute({ ...page, path: "/", component: OverviewPage }),
    createRoute({ ...page, path: "$", component: MissingPage }),
    createRoute({
      ...page,
      path: "approvals",
      component: lazy(() => import("./approvals/ApprovalsPage.tsx"), "ApprovalsPage"),
    }),
    createRoute({
      ...page,
      path: "incidents",
      component: lazy(() => import("./incidents/IncidentsPage.tsx"), "IncidentsPage"),
    }),
    createRoute({
      ...page,
      path: "incidents/$id",
      remountDeps: ({ params }) => params,
      component: lazy(() => import("./incidents/IncidentPage.tsx"), "IncidentPage"),
    }),
    createRoute({
      ...page,
      path: "commands",
      validateSearch: texts<"show" | "operation" | "target" | "actor">(),
      component: lazy(() => import("./commands/CommandsPage.tsx"), "CommandsPage"),
    }),
    createRoute({
      ...page,
      path: "commands/$id",
      remountDeps: ({ params }) => params,
      component: lazy(() => import("./commands/CommandPage.tsx"), "CommandPage"),
    }),
    createRoute({
      ...page,
      path: "servers",
      validateSearch: texts<"text">(),
      component: lazy(() => import("./servers/ServersPage.tsx"), "ServersPage"),
    }),
    createRoute({
      ...page,
      path: "deployments",
      component: lazy(() => import("./deployments/BoardPage.tsx"), "BoardPage"),
    }),
    createRoute({
      ...page,
      // Two segments, since a deployment may be named `new`.
      path: "deployments/new/instance",
      component: lazy(() => import("./deployments/request/RequestPage.tsx"), "RequestPage"),
    }),
    createRoute({
      ...page,
      path: "deployments/$name",
      validateSearch: texts<"text">(),
      remountDeps: ({ params }) => params,
      component: lazy(() => import("./deployments/DeploymentPage.tsx"), "DeploymentPage"),
    }),
    createRoute({
      ...page,
      path: "deployments/$name/$action",
      validateSearch: texts<"to" | "from">(),
      remountDeps: ({ params }) => params,
      component: lazy(() => import("./deployments/ActionPage.tsx"), "ActionPage"),
    }),
    createRoute({
      ...page,
      path: "catalog",
      component: lazy(() => import("./catalog/CatalogPage.tsx"), "CatalogPage"),
    }),
    createRoute({
      ...page,
      path: "catalog/$name",
      remountDeps: ({ params }) => params,
      component: lazy(() => import("./catalog/OperationPage.tsx"), "OperationPage"),
    }),
    createRoute({
      ...page,
      path: "record",
      validateSearch: texts<"text" | "kind" | "actor" | "from" | "to" | "command">(),
      component: lazy(() => import("./record/RecordPage.tsx"), "RecordPage"),
    }),
    settings.addChildren([
      createRoute({
        ...section,
        path: "/",
        beforeLoad() {
          throw redirect({ to: "/settings/$section", params: { section: "members" }, replace: true });
        },
      }),
      createRoute({ ...section, path: "$section" }),
    ]),
  ]),
]);

export const router = createRouter({
  routeTree,
  defaultPreload: "intent",
  defaultPendingComponent: Loading,
  defaultErrorComponent: BrokenPage,
  defaultNotFoundComponent: MissingPage,
  // The router's own codec would take the search for "123" or "true" to be JSON.
  parseSearch: (search) => Object.fromEntries(new URLSearchParams(search)),
  stringifySearch(search) {
    const query = new URLSearchParams(Object.entries(search).filter(([, value]) => value)).toString();
    return query && `?${query}`;
  },
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
