/** What the language server says of a playbook's run, as docs/language-server.md gives it. */

export interface StepPlace {
  ref: string;
  folder: string | null;
  step: number;
  block?: number | null;
}

export interface Mark extends StepPlace {
  state?: "done" | "skipped" | "running" | "interrupted";
  exit?: number;
}

export interface Offer {
  title: string;
  step: number;
  block: number | null;
}

export interface Need {
  name: string;
  description: string | null;
  default: string | null;
  required: boolean;
  secret: boolean;
  /** The earlier block that sets it. */
  source: Offer | null;
}

export interface Run {
  ref: string;
  folder: string | null;
  uri: string;
  title: string;
  started: string | null;
  finished: string | null;
  warning: string | null;
  message: string | null;
  next: number | null;
  /** Where the cursor belongs now. */
  line: number | null;
  params: (Omit<Need, "source"> & { given: boolean })[];
  steps: { number: number; line: number; script: string | null }[];
  recovery: Offer[];
}

export interface Launch {
  playbook: string;
  title: string;
  step: number;
  block: number | null;
  place: string;
  prose: string;
  script: string;
  language: string;
  /** Empty while there are `needs`. */
  argv: string[];
  needs: Need[];
  lacks: string | null;
  environment: Record<string, string>;
  /** The environment as the person may see it. */
  shown: string[];
  cwd: string;
  warning: string | null;
}
