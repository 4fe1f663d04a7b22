import { runAlone } from "../server.ts";
import { startGcp } from "./stand-in.ts";

await runAlone(startGcp);
