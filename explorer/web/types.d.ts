// What the server sends. explorer/runner/src/{export,inspect} and src/ define these.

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
  goal?: string[];
  loops_from?: number;
  recording?: unknown;
}

interface Cell {
  term: number | null;
  content: string | null;
  flushed: boolean;
}

interface ServerCard {
  role: string;
  term: number;
  vote: string | null;
  config: string;
  commit: number;
  applied: number;
  cells: Cell[];
}

interface Card {
  server: ServerCard | null;
  notes: string[];
  state: [name: string, value: string][];
}

interface Message {
  to: string;
  summary: string;
  fields: string | null;
}

interface StepPage {
  id: string;
  card: Card;
  received: Message | null;
  sent_at: number | null;
  sent: Message[];
  is_aside: boolean;
  place: string | null;
}

interface Page {
  trace: Trace;
  bounds: string;
  headline: { tone: Tone; words: string; detail: string };
  ends_at: number | null;
  names: string[];
  indexes: number[];
  start: Card[];
  steps: StepPage[];
  cause: { step: number; mark: string; words: string } | null;
  properties: { name: string; broken_at: number | null }[];
  stale: string | null;
  svg: string;
}

interface Choice extends SavedAction {
  id: string;
  says: string;
  breaks: string | null;
}

interface Listing {
  name: string;
  is_trace: boolean;
  is_built_in: boolean;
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

interface SpecResult {
  spec: string;
  file: string | null;
  title: string | null;
  outcome: string;
  tone: Tone;
  about: string;
  is_outdated: boolean;
  traces: [shows: string, file: string][];
}

interface Check {
  name: string;
  results: SpecResult[];
}

interface SpecFile {
  text: string;
  version: string;
  key: string;
  is_file: boolean;
  has_folder: boolean;
}

interface Field {
  group: string;
  key: string;
  help: string;
  is_flag: boolean;
  choices: string[];
  value: string;
  default: string;
}

interface Lint {
  problem: { line: number | null; words: string } | null;
  title: string | null;
  bounds: string | null;
  fields: Field[] | null;
  command: string;
}

interface Assistance {
  help: { key: string; words: string } | null;
  replaces: [before: string, after: string];
  suggestions: { label: string; text: string; about: string }[];
}

interface RunSummary {
  id: number;
  name: string;
  title: string | null;
  purpose: string;
  bounds: string;
  outcome: string | null;
  tone: Tone;
  trace_names: string[];
}

interface Run extends Omit<RunSummary, "title"> {
  zones: { stage: string; survives: string[]; needs: string[] }[];
  walks: number | null;
  spec: Spec;
  opening: SavedAction[];
  samples: [seconds: number, states: number, queue: number][];
  remarks: string[];
  may_test_strength: boolean;
  report: {
    verdict: string;
    properties: string[];
    violation?: { detail: string };
    coverage: { steps: string[]; milestones: string[] };
  } | null;
}

/** How correct Raft differs from a run with faults. */
interface Contrast {
  step: number;
  remarks: string[];
  differences: { name: string; faulty: string; correct: string }[];
  recovers_from: number | null;
}

/** The run in one tab. */
interface Branch {
  page: Page;
  contrast?: Contrast;
}

type OnStep = (step: number, options?: { replace?: boolean }) => void;

/** What the address holds. */
type Address = Record<string, string | undefined>;

/** What fills the window. */
interface Scene {
  root: HTMLElement;
  title: string;
  /** Follows a change of the address within the scene. */
  update?(address: Address): void;
  close?(): void;
}
