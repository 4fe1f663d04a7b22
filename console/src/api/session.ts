import { ask, hasCode, readAll } from "./gateway.ts";
import {
  OwnTenantsDocument,
  SignInDocument,
  SignOutDocument,
  ViewerDocument,
  type ViewerQuery,
} from "./generated.ts";

export type Viewer = ViewerQuery["viewer"];

const TOKEN_SHAPE = /^mnm_[0-9a-f]{64}$/;

/** Null for someone who is not signed in. */
export async function readViewer(): Promise<Viewer | null> {
  try {
    return (await ask(ViewerDocument, {})).viewer;
  } catch (error) {
    if (hasCode(error, "UNAUTHENTICATED")) return null;
    throw error;
  }
}

/** The tenants that a person who comes through Access may choose among. */
export const readOwnTenants = () =>
  readAll(async (after) => (await ask(OwnTenantsDocument, { after })).myTenants);

/** Trades the token for a cookie that no script can read. The page keeps nothing of it. */
export async function signIn(token: string): Promise<void> {
  if (!TOKEN_SHAPE.test(token)) {
    throw new Error("That is not a Mnemose token. A token is mnm_ followed by 64 hexadecimal digits.");
  }
  await ask(SignInDocument, {}, token).catch((error) => {
    if (!hasCode(error, "UNAUTHENTICATED")) throw error;
    throw new Error("This token was not accepted. It may be revoked, or belong to another environment.");
  });
}

/** A session that has already ended needs no ending. */
export async function signOut(): Promise<void> {
  await ask(SignOutDocument, {}).catch((error) => {
    if (!hasCode(error, "UNAUTHENTICATED")) throw error;
  });
}
