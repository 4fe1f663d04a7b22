import { Link, useNavigate } from "@tanstack/react-router";
import { useEffect, useState } from "react";
import { cache } from "../api/cache.ts";
import { ask } from "../api/gateway.ts";
import { RedeemSignInCodeDocument } from "../api/generated.ts";
import { readViewer } from "../api/session.ts";
import { Problem } from "../ui/Notice.tsx";
import { Loading } from "../ui/states.tsx";
import { Doorstep } from "./Doorstep.tsx";

// A code works once, and React may run an effect twice.
let redemption: Promise<unknown> | undefined;

async function redeem() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!code) return;
  await ask(RedeemSignInCodeDocument, { code }).catch(async (error) => {
    // Someone who opens their link twice is signed in already.
    if (!(await readViewer())?.member) throw error;
  });
  cache.removeQueries();
}

/** Where the one-time link leads. Its code is in the fragment, which no server or log is sent. */
export function SignInLinkPage() {
  const navigate = useNavigate();
  const [error, setError] = useState<unknown>();
  useEffect(() => {
    redemption ??= redeem();
    redemption.then(() => navigate({ to: "/", replace: true }), setError);
  }, [navigate]);

  if (!error) return <Loading />;
  return (
    <Doorstep>
      <Problem error={error} />
      <Link to="/" replace>
        Sign in with a token
      </Link>
    </Doorstep>
  );
}
