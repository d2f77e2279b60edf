// What the server sends. explorer/runner/src/export/page.rs and src/ define these.

type Spec = Record<string, any>;

type Tone = "good" | "plain" | "unfinished" | "bad";

interface SavedAction {
  server: number;
  input: unknown;
}

interface Trace {
  spec: Spec;
  violation: {
    property: string;
    detail: string;
    blame: { server: number; index: number | null }[];
  } | null;
  steps: (SavedAction & { says: string })[];
  loops_from?: number;
}

interface Cell {
  term: number | null;
  content: string | null;
  flushed: boolean;
}

interface Card {
  role: string;
  term: number;
  vote: string | null;
  config: string;
  commit: number;
  applied: number;
  cells: Cell[];
  notes: string[];
}

interface Page {
  trace: Trace;
  bounds: string;
  headline: { tone: Tone; words: string; detail: string };
  ends_at: number | null;
  names: string[];
  servers: number;
  start: Card[];
  cards: (Card | null)[];
  properties: { name: string; broken_at: number | null }[];
  stale: string | null;
  svg: string;
}

interface Choice extends SavedAction {
  says: string;
  breaks: string | null;
}

interface Listing {
  name: string;
  is_trace: boolean;
  title: string | null;
  about: string;
  is_bad: boolean;
}

interface Exhibit {
  name: string;
  breaks: string | null;
  spec: string;
  rule: string;
  mistake: string;
  harm: string;
  source: string;
}

interface Run {
  id: number;
  name: string;
  spec: Spec;
  opening: SavedAction[];
  samples: [seconds: number, states: number, queue: number][];
  outcome: string | null;
  tone: Tone;
  remarks: string[];
  trace_names: string[];
  report: {
    ok: boolean;
    verdict: string;
    bounds: string;
    states: number;
    seconds: number;
    properties: string[];
    violation?: { detail: string };
    coverage: { steps: string[]; milestones: string[] };
  } | null;
}

/** One way through a spec's runs, among those that the reader has tried. */
interface Branch {
  name: string;
  page: Page;
  remark?: string;
}

/** What the address holds. */
type Address = Record<string, string | undefined>;

/** What fills the window. */
interface Scene {
  root: HTMLElement;
  /** Follows a change of the step or branch in the address. */
  update?(address: Address): void;
  close?(): void;
}
