import type { Run } from "../bootstrap/programs.js";

export interface Step {
  title: string;
  needs?: Step[];
  /** Without a product, a step readies a tool, and runs only for the sake of a step that does run. */
  product?: Product;
  /** May return a few words on the outcome. */
  perform(workshop: Workshop): Promise<string | undefined> | Promise<void>;
}

export interface Product {
  /** Files and folders whose content decides the outputs, the step's own source among them. */
  inputs: string[];
  /** Paths within the inputs that do not count. */
  except?: string[];
  /** Whatever else decides them. */
  facts?: () => unknown;
  outputs: string[];
}

export interface Workshop {
  /** Runs a program, showing its progress and stopping it if the build stops. */
  run: Run;
  /** An empty folder for this step alone, from which outputs are moved into place. */
  scratch: string;
}
