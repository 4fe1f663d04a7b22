import { Link } from "@tanstack/react-router";
import { Problem } from "../ui/Notice.tsx";
import { Page } from "../ui/Page.tsx";
import { Empty } from "../ui/states.tsx";

export function MissingPage() {
  return (
    <Page title="No such page">
      <div className="panel">
        <Empty title="Nothing is at this address">
          Check the link, or go to the <Link to="/">overview</Link>.
        </Empty>
      </div>
    </Page>
  );
}

export function BrokenPage({ error }: { error: unknown }) {
  const reload = (
    <button type="button" onClick={() => location.reload()}>
      Reload
    </button>
  );
  return (
    <Page title="This page could not be shown">
      <Problem error={error} action={reload} />
    </Page>
  );
}
