import { useQuery } from "@tanstack/react-query";
import { getRouteApi, Link, useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { ask, readAll } from "../api/gateway.ts";
import { type ServerFragment, ServersDocument } from "../api/generated.ts";
import { nextWait, SLOW } from "../api/pace.ts";
import { type Operation, useCatalog } from "../catalog/catalog.ts";
import { useMay } from "../shell/viewer.ts";
import { Input } from "../ui/Field.tsx";
import { Filters } from "../ui/Filters.tsx";
import { Page, Panel } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { count } from "../ui/words.ts";
import { Executors } from "./Executors.tsx";
import { Observe } from "./Observe.tsx";
import { matches, watchedOf } from "./readings.ts";
import { ServerRow } from "./ServerRow.tsx";

const route = getRouteApi("/signed-in/servers");

const SHOWN_AT_ONCE = 50;

export function ServersPage() {
  const catalog = useCatalog();
  const mayRequest = useMay("REQUEST_COMMANDS");
  // A search must see them all, and a catalog has a thousand at most.
  const servers = useQuery({
    queryKey: ["servers"],
    queryFn: () => readAll(async (after) => (await ask(ServersDocument, { after })).servers),
    refetchInterval: ({ state }) => nextWait(SLOW, state),
  });
  return (
    <Page
      title="Servers"
      lead="What was last seen of each server in your inventories."
      actions={mayRequest && catalog.data && <Observe catalog={catalog.data} />}
    >
      <Executors />
      <Loaded from={catalog}>
        {({ operations }) => (
          <Loaded from={servers}>{(all) => <Inventory servers={all} operations={operations} />}</Loaded>
        )}
      </Loaded>
    </Page>
  );
}

function Inventory({ servers, operations }: { servers: ServerFragment[]; operations: Operation[] }) {
  const { text } = route.useSearch();
  const navigate = useNavigate();
  const [limit, setLimit] = useState(SHOWN_AT_ONCE);
  if (servers.length === 0) {
    return (
      <div className="panel">
        <Empty title="No servers yet" type="mnemose add server NAME && mnemose apply">
          In an Ansible repository, <code>mnemose init</code> and <code>mnemose apply</code> read its
          inventory. Without one, add the first server.
        </Empty>
      </div>
    );
  }

  const found = servers.filter((server) => matches(server, text ?? ""));
  const watched = watchedOf(servers, operations);
  return (
    <>
      <Filters values={{ text }} onChange={(search) => navigate({ to: "/servers", search })}>
        <Input
          name="text"
          label="Find a server"
          type="search"
          placeholder="Name, group, system, or “drifted”"
        />
      </Filters>
      <Panel title={`${text ? `${found.length} of ` : ""}${count(servers.length, "server")}`}>
        {found.length === 0 ? (
          <Empty title="No server matches">
            <Link to="/servers">Clear the search</Link> to see them all.
          </Empty>
        ) : (
          <ul className="rows padded">
            {found.slice(0, limit).map((server) => (
              <ServerRow key={server.name} server={server} watched={watched} />
            ))}
          </ul>
        )}
        {found.length > limit && (
          <button type="button" className="more" onClick={() => setLimit(limit + SHOWN_AT_ONCE)}>
            Show more
          </button>
        )}
      </Panel>
    </>
  );
}
