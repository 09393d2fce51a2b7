// Room messages, as declared in app/rooms/messages.py.

interface Cue {
  at: number;
  playing: boolean;
  speed: number;
  question: string | null;
  asking: boolean;
  veiled: boolean;
  revealed: boolean;
  view: ViewState;
  unshared: boolean;
}
interface PlotViewport { zoom: Pair[] | null; angles: Pair | null }
interface DerivationState { open: boolean; line_count: number }
interface ViewState {
  plots: Record<string, PlotViewport>;
  derivations: DerivationState[];
  active_derivation: number | null;
}
interface Guess { question: string; choice: number | null; tap: { panel: string; xy: Pair } | null }
interface Tally { following: number; exploring: number; guesses: Guess[] }

// The room role that a tab stores.

interface LecturerRole {
  leads: true;
  secret: string;
  asked: PollRecord | null;
  history?: PollRecord[]; // earlier polls, whose results stay with their presets
  display?: { lesson: string; view: ViewState }; // restored after a reload
}
interface PollRecord {
  question: string;
  open: boolean;
  lesson: string;
  preset: string | null;
  source?: string | null; // only without a preset
  guesses?: Guess[];
}
interface StudentRole { leads: false; room: string; lesson: string; following: boolean; guess: Guess | null }
interface LeaderLease { secret: string; since: number; at: number }
