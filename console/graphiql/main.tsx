import { GraphiQL, type GraphiQLProps } from "graphiql";
import { createRoot } from "react-dom/client";
import "graphiql/style.css";
import "./page.css";

const WELCOME = `# Requests act as whoever is signed in to the console. Or, under Headers, enter:
#   { "Authorization": "Bearer TOKEN" }
# Nothing that you type here is saved.

{
  systemTenant {
    id
    name
  }
}
`;

/** A token can be in the query or its variables as well as the headers, so nothing is kept. */
const NO_STORAGE = { length: 0, getItem: () => null, setItem() {}, removeItem() {}, clear() {} };

const fetcher: GraphiQLProps["fetcher"] = async (request, options) => {
  const headers = new Headers({
    accept: "application/graphql-response+json",
    "content-type": "application/json",
    // The browser adds the console's session cookie, which is refused without this.
    "mnemose-csrf": "1",
  });
  for (const [name, value] of Object.entries(options?.headers ?? {})) headers.set(name, String(value));
  const response = await fetch("/graphql", { method: "POST", headers, body: JSON.stringify(request) });
  return response.json();
};

const root = document.getElementById("graphiql");
if (root) {
  createRoot(root).render(
    <GraphiQL
      fetcher={fetcher}
      storage={NO_STORAGE}
      shouldPersistHeaders={false}
      defaultQuery={WELCOME}
      defaultEditorToolsVisibility="headers"
    />,
  );
}
