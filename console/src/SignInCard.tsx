import { Card } from "./Card.tsx";
import { FieldForm } from "./FieldForm.tsx";
import { signIn } from "./session.ts";

export function SignInCard({ onSignedIn }: { onSignedIn: () => void }) {
  return (
    <Card title="Sign in with a token">
      <FieldForm
        label="Token"
        type="password"
        placeholder="mnm_…"
        button="Sign in"
        hint="You stay signed in for 12 hours. This browser does not keep the token."
        onSubmit={(token) => signIn(token.trim()).then(onSignedIn)}
      />
    </Card>
  );
}
