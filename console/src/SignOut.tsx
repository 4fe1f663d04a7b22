import { useAction } from "./action.ts";
import { Problem } from "./Card.tsx";
import { signOut } from "./session.ts";

export function SignOut({ onSignedOut }: { onSignedOut: () => void }) {
  const { run, isPending, problem } = useAction();
  return (
    <>
      <button type="button" disabled={isPending} onClick={() => run(() => signOut().then(onSignedOut))}>
        Sign out
      </button>
      {problem && <Problem>{problem}</Problem>}
    </>
  );
}

/** Only Access can end its own session, and it answers this path on every host that it guards. */
export function SignOutOfAccess() {
  return <a href="/cdn-cgi/access/logout">Sign out of Cloudflare Access</a>;
}
