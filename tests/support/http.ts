import { createServer, type RequestListener } from "node:http";

/** It never closes an idle connection, which would race with a client that is about to reuse it. */
export const httpServer = (answer: RequestListener) => createServer({ keepAliveTimeout: 0 }, answer);
