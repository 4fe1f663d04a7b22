/** One kind of request. Every side is sent the very same bytes. */
export interface Case {
  title: string;
  /** How many times Yoga's requests a second the gateway is to reach. */
  target: number;
  /** Checking a token is itself a database query. */
  isAnonymous?: boolean;
  operationName: string;
  query: string;
  /** Those of the request with this number. */
  variables?(commandIds: string[], number: number): object;
}

const COMMAND =
  "id operation state risk target reason requestedBy { id name role } requestedAt finishedAt failure";

export const RECEIPTS = "receipts(first: 10) { nodes { number at kind } }";

export const CASES = {
  "no-io": {
    title: "GraphQL without I/O",
    target: 1.5,
    isAnonymous: true,
    operationName: "Nothing",
    query: "query Nothing { __typename }",
  },
  row: {
    title: "one row",
    target: 1.15,
    operationName: "Row",
    query: `query Row($id: ID!) { command(id: $id) { ${COMMAND} } }`,
    variables: (ids, number) => ({ id: ids[number % ids.length] }),
  },
  page: {
    title: "100 commands with their receipts",
    target: 1.15,
    operationName: "Page",
    query: `query Page($first: Int!) {
      commands(first: $first) { nodes { ${COMMAND} ${RECEIPTS} } pageInfo { hasNextPage endCursor } }
    }`,
    variables: () => ({ first: 100 }),
  },
  mutation: {
    title: "a mutation",
    target: 1.15,
    operationName: "SetFlag",
    query: `mutation SetFlag($key: String!, $enabled: Boolean!) {
      setFeatureFlag(key: $key, enabled: $enabled) { key enabled updatedAt }
    }`,
    variables: (_, number) => ({ key: `flag-${number % 7}`, enabled: number % 2 === 0 }),
  },
} satisfies Record<string, Case>;
