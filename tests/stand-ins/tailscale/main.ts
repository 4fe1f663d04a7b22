import { runAlone } from "../server.ts";
import { startTailscale } from "./index.ts";

await runAlone(startTailscale);
