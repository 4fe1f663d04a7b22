// The stories share one install, and run in this order: the last leaves a record that does not verify.

import { beforeAll, describe } from "vitest";
import { deadLetters } from "./console-pages/dead-letters.ts";
import { decisions } from "./console-pages/decisions.ts";
import { deployments } from "./console-pages/deployments.ts";
import { everyPage } from "./console-pages/every-page.ts";
import { incidents } from "./console-pages/incidents.ts";
import { playbooks } from "./console-pages/playbooks.ts";
import { record } from "./console-pages/record.ts";
import { setStage } from "./console-pages/stage.ts";

beforeAll(setStage);

describe("decisions", decisions);
describe("every page", everyPage);
describe("dead letters", deadLetters);
describe("playbooks", playbooks);
describe("deployments", deployments);
describe("incidents", incidents);
describe("the record", record);
