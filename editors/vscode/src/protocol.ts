/** The language server's commands and their results, as docs/language-server.md gives them. */

import type { TidyAct, TidyGroup } from "./tidy";

import type { Position, Range } from "vscode-languageclient/node";
import type { Launch, Mark, Run, StepPlace } from "./runs";

/** The open file or a folder, which selects the workspace. */
export interface Place {
  /** Anchor the symbol at the cursor, and not just its statement. */
  whole_symbol?: boolean;
  uri?: string;
  position?: Position;
  range?: Range;
  /** In place of a position: a notebook or a preview stands for all of its file. */
  whole_file?: boolean;
  /** The workspace that is meant, whichever file is open. */
  folder?: string | null;
  /** The folder last on show, for a file that belongs to none. */
  near?: string;
}

export interface Reference {
  ref: string;
  folder: string | null;
}

export interface Row extends Reference {
  uri: string;
  label: string;
  badges: string[];
  kind: string;
  scope: string;
  drift: string;
  path: string;
  excerpt: string;
  /** Its workspace and scope, in words. */
  place: string;
  below?: Below | null;
}

export interface Written extends Row {
  message: string;
}

export interface Anchor {
  at: string;
  drift?: string;
  uri?: string;
  lines?: [number, number];
  quote?: string;
  pin?: string;
  moved_to?: string;
  reason?: string;
  diff?: string;
  /** The code as it is now, where there is no diff. */
  code?: string;
  /** What confirming would pin. */
  note?: string;
}

export interface Shown extends Row {
  markdown: string;
  anchors?: Anchor[];
  revision: string;
  /** Stands for all that is on show. Confirming with it is refused if any of that has changed. */
  seen: string;
}

export interface Search extends Place {
  query?: string;
  kind?: string;
  raw?: boolean;
  here?: boolean;
  /** With `here`: add the commits that changed those lines. */
  why?: boolean;
  /** Commits alone. */
  history?: boolean;
  /** False leaves commits out. */
  commits?: boolean;
}

export interface CommitReference {
  commit: string;
  folder: string | null;
}

export interface CommitRow extends CommitReference {
  label: string;
  badges: string[];
  excerpt: string;
  markdown: string;
  /** Where keeping it would save it. */
  place: string;
}

export interface Found {
  memories: Row[];
  total_matches: number;
  problems: { path: string; message: string }[];
  indexing?: boolean;
  history?: CommitRow[];
  /** The workspace, if it has no memory yet and its history may give some. */
  suggests?: Place;
  /** What to say above the rows. */
  notice?: string;
  /** How many memories that only share words with an error were left out. */
  folded?: number;
  offers?: { label: string; description: string; query: string }[];
}

export interface Overview {
  file: Row[];
  plan: Row | null;
  checkpoints: (Row & { text: string; next?: string })[];
  earlier: boolean;
  playbooks: Row[];
  /** The playbooks whose runs are unfinished. */
  runs: (Row & { description: string })[];
  review: Row[];
  damaged: Damaged[];
}

export interface Damaged {
  uri: string;
  line: number;
  label: string;
  message: string;
}

/** What `postil.browse` takes to give a node's children. Only the server reads it. */
export type Below = Place;

export interface TreeNode {
  id: string;
  label: string;
  description?: string;
  memory?: Row;
  below?: Below | null;
  expanded?: boolean;
}

export interface Action {
  title: string;
  command: string;
  arguments: unknown[];
}

export interface Served {
  title: string;
  folder: string | null;
  blocks: { markdown: string; actions: Action[]; place: string | null }[];
  /** The page as plain text, to copy. */
  text?: string;
}

export interface Fields {
  kind?: string;
  scope?: string;
}

interface Choice {
  label: string;
  description: string;
}

export interface Destination {
  folder: string | null;
  place: string;
  undecided: boolean;
  folders: (Choice & { folder: string })[];
  scopes: Choice[];
  kinds: Choice[];
}

export interface Unwritten {
  uri: string;
  text: string;
}

export interface Status {
  name: string;
  memories: number;
  here: number;
  folder: string | null;
  is_memory: boolean;
  suggests: boolean;
  is_playbook: boolean;
  is_draft: boolean;
  doubtful: number;
  damaged: number;
  indexing: boolean;
  notes: string[];
  teams: string[];
}

/** Each command's argument and result. */
export interface Commands {
  tidy: [
    Place & { start: number; limit: number },
    { groups: TidyGroup[]; total: number; folder: string | null },
  ];
  "tidy.act": [Place & TidyAct, { message: string; undo: string | null }];
  "tidy.undo": [Place & { undo: string | null; saves: string[] }, { message: string }];
  recall: [Search & { limit: number; budget: 0; offers?: boolean; fold?: boolean }, Found];
  show: [Reference | Place, Shown];
  open: [Reference & { show: false }, { uri: string }];
  resume: [Place & { checkpoints?: number }, Served];
  standup: [Place & { span?: string }, Served];
  versions: [Reference, Served];
  commit: [CommitReference, Served];
  suggest: [Place, Served];
  browse: [Below, { nodes: TreeNode[]; omitted: number; more: Below | null }];
  destination: [(Place & Fields & { history?: boolean }) | Reference, Destination];
  template: [((Place & Fields) | Reference) & { title: string }, Unwritten];
  plans: [Place, { choices: (Action & { description: string })[] }];
  "plan.save": [Place & { title: string; scope?: string; saves?: string[] }, Written];
  doubtful: [Place, { memories: Shown[] }];
  overview: [Place & { checkpoints: number }, Overview];
  status: [Place, Status];
  anchor: [Place, { at: string | null; quote?: string; symbol?: string }];
  remember: [Place & { text?: string; kind?: string; scope?: string }, Written];
  checkpoint: [Place & { text: string; next?: string; scope?: string }, Written];
  confirm: [Reference & { seen?: string }, Written];
  retire: [Reference & { revision?: string }, Written & { was: string }];
  reinstate: [Reference & { was: string }, Written];
  forget: [Reference, Written];
  restore: [Reference, Written];
  feedback: [Reference & { helpful: boolean }, Written];
  promote: [Reference & { to: string; team?: string }, Written & { promotion: { commands: string[] } }];
  promotions: [Reference, { choices: (Choice & { to: string; team: string | null })[] }];
  "team.sync": [Place, { message: string; failed: boolean }];
  "team.propose": [
    Reference & { team?: string; force: boolean },
    { message: string; obstacle?: string; promotion?: { commands: string[]; url: string | null } },
  ];
  "team.discard": [Reference, { message: string; ref: string }];
  "team.merge": [Reference, { message: string; uri: string; conflict: number | null }];
  "run.get": [Reference, Run];
  "run.start": [Reference & { params: Record<string, string>; resume: boolean }, Run & { ending: string }];
  "run.prepare": [StepPlace & { values: Record<string, string> }, Launch];
  "run.mark": [Mark, Run];
  "run.log": [Reference, Served];
}

/** Just the keys that name a memory. */
export function reference({ ref, folder }: Reference): Reference {
  return { ref, folder };
}
