/** What each operation on a deployment is called, by what follows `deployment.` in its name. */
export const ACTIONS = {
  provision: "Provision",
  release: "Release",
  rollback: "Roll back",
  backup: "Back up",
  drill: "Drill",
  restore: "Restore",
  suspend: "Suspend",
  reactivate: "Reactivate",
  teardown: "Tear down",
  declare: "Edit the record",
  publish: "Commit the record",
} as const;

export type Action = keyof typeof ACTIONS;

export const operationOf = (action: Action) => `deployment.${action}`;

export const actionOf = (operation: string) =>
  (Object.keys(ACTIONS) as Action[]).find((action) => operationOf(action) === operation);
