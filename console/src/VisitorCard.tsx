import { Card } from "./Card.tsx";
import { FieldForm } from "./FieldForm.tsx";
import { SignOutOfAccess } from "./SignOut.tsx";
import { registerSelf } from "./session.ts";

export function VisitorCard({ email, onRegistered }: { email: string; onRegistered: () => void }) {
  return (
    <Card title="You belong to no tenant">
      <p>
        Ask an admin to add <strong>{email}</strong>, or make a tenant of your own.
      </p>
      <FieldForm
        label="Tenant name"
        placeholder="Your team or company"
        button="Make a tenant"
        hint="You become its admin. This works only where self-registration is on."
        onSubmit={(name) => registerSelf(name).then(onRegistered)}
      />
      <SignOutOfAccess />
    </Card>
  );
}
