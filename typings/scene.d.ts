// What the server sends, as core/scene declares it. Coordinates arrive as flat arrays.

type Numbers = Float64Array;
type Color = number | string;
type Pair = [number, number];
type CanvasContext = OffscreenCanvasRenderingContext2D;
type Values = Record<string, any>;

interface Polynomial { powers: Numbers; coef: Numbers; center: Numbers; scale: Numbers }
interface Grid { x: Pair; y: Pair; z: Numbers; columns: number }
type ScalarField = Polynomial | Grid;

interface LayerStyle {
  color: Color;
  width: number;
  dash?: boolean;
  opacity?: number;
  label?: string | null;
}
interface PointsLayer extends LayerStyle {
  kind: "points";
  xy: Numbers;
  groups: Numbers | null;
  size: number | Numbers | null;
  shape: string | null;
  hollow: boolean;
  ids: Numbers | null;
}
interface LineLayer extends LayerStyle { kind: "line"; xy: Numbers; fill: number; upto: number | null }
interface RuleLayer extends LayerStyle { kind: "rule"; abc: Numbers }
interface SpanLayer extends LayerStyle { start: Numbers; end: Numbers; groups: Numbers | null }
interface SegmentsLayer extends SpanLayer { kind: "segments"; arrow: boolean }
interface BarsLayer extends SpanLayer { kind: "bars"; fill: number; square: boolean }
interface EllipseLayer extends LayerStyle { kind: "ellipse"; center: Numbers; axes: Numbers; fill: number }
interface FieldLayer extends LayerStyle { kind: "field"; scores: ScalarField[]; soft: boolean; fill: boolean }
interface ContoursLayer extends LayerStyle { kind: "contours"; source: ScalarField; levels: Numbers; fill: boolean }
interface SurfaceLayer extends LayerStyle { kind: "surface"; source: Grid }
interface LabelLayer extends LayerStyle { kind: "label"; xy: Numbers; centered: boolean }
type AxisControls = [string | null, string | null];
interface HandleLayer extends LayerStyle {
  kind: "handle";
  name: string;
  xy: Numbers;
  title: string;
  sets: AxisControls | null;
  locked_axis: 0 | 1 | null;
  shape: string | null;
}
type PlotLayer =
  | PointsLayer | LineLayer | RuleLayer | SegmentsLayer | BarsLayer | EllipseLayer
  | FieldLayer | ContoursLayer | SurfaceLayer | LabelLayer | HandleLayer;

interface FormulaBlock { kind: "formula"; math: string; values: Record<string, string> }
interface Cell { value: string; color?: Color | null; strong?: boolean; sets?: Values | null }
interface TableBlock {
  kind: "table";
  header: string[];
  rows: Cell[][];
  current: number[];
  large: boolean;
  row_headers: boolean;
}
interface NoteBlock { kind: "note"; text: string; color: Color }
type Block = FormulaBlock | TableBlock | NoteBlock;

interface Axis { label: string; range: Pair; log: boolean; ticks: [number, string][] | null }
interface Editing { columns: (number | string)[]; classes: string[] }
interface Plot {
  title: string;
  x: Axis;
  y: Axis;
  z: Axis | null;
  layers: PlotLayer[];
  equal: boolean;
  aspect: number;
  legend: { label: string; color: Color; mark: string }[];
  editing: Editing | null;
  tap: AxisControls | null;
  hover: string | null;
  place: string | null;
}
interface Card { title: string; layers: Block[] }

interface Frame {
  label: string;
  say: string[];
  formula: FormulaBlock;
  layers: Record<string, any[]>;
  stats: [string, string][];
  phase: string;
  working: TableBlock | true | null; // true: available, but not requested
}
interface Scene {
  id: number;
  panels: Record<string, Plot | Card>;
  layout: string;
  columns: number[];
  rows: number[];
  timeline: { at: Numbers; rate: number; editable: boolean; values: Numbers | null };
  notes: string[];
  idle: string[];
  elements: Record<string, FormulaBlock | string>;
}

interface RowChange { id: number; values: Record<string, number> | null }
interface LessonEdit { at: number; controls: Values; rows: RowChange[]; moves: Record<string, Pair> }
interface LessonState {
  format: number;
  lesson: string;
  preset: string | null;
  controls: Values;
  source: string;
  options: Values;
  rows: RowChange[];
  seed: number;
  edits: LessonEdit[];
}

interface Control {
  name: string;
  label: string;
  help: string | null;
  type: string;
  choices: { value: any; label: string }[];
  min: number;
  max: number;
  step: number | null;
  log: boolean;
  change: "replay" | "live" | "restart" | "view";
  place: "main" | "more" | "hidden";
  when?: Record<string, any[]>;
}
interface SourceOutline {
  name: string;
  label: string;
  credit: string | null;
  controls: Values;
  options: Values;
  sliders: Control[];
}
interface Preset {
  name: string;
  title: string;
  question: string;
  choices: string[];
  correct: number;
  answer: string;
  at: number;
  independent_of: string[];
  state: LessonState;
}
interface LessonOutline {
  slug: string;
  title: string;
  seeded: boolean;
  controls: Control[];
  sources: SourceOutline[];
  presets: Preset[];
}
