// User tables, and the lesson socket's exports.

type Task = "regression" | "classification" | "clustering";
type TableCell = number | string | null;

interface UserTable {
  format?: number;
  columns: { name: string; type: "number" | "text"; missing?: number }[];
  rows: TableCell[][];
  notes?: { code: string; message: string }[];
  sheets?: string[];
  guesses?: Partial<Record<Task, Columns & { confident?: boolean }>>;
}
interface Columns {
  features: string[];
  target: string | null;
  categories?: string[];
  positive?: TableCell;
  against_rest?: boolean;
}
/** The options of a state whose source is a user's table; see core/scene/user_table.py. */
interface TableChoice extends Columns {
  id: string;
  name: string;
  table?: UserTable;
  inactive?: { count: number; columns: string[] };
}
/** The metadata of a stored table. */
interface TableEntry {
  format: number;
  id: string;
  name: string;
  /** Distinguishes tables with the same name, from 1. */
  copy_number: number;
  time: number;
  row_count: number;
  column_count: number;
  columns: Partial<Record<Task, Columns>>;
  /** The cells were typed or edited in the sheet. */
  edited?: boolean;
  /** No name was stored, so `name` lists the first columns. */
  unnamed?: boolean;
}

/** A category or a class label. */
type Level = number | string;
/**
 * null stands for the column's median. `weights` are one-hot coordinates that name no single
 * category. `except` is the merged class of all labels but one.
 */
type PointCell = Level | null | { weights: [Level, number][] } | { except: Level };
/** A point added (`row` < 0), moved or erased (`cells` is null), by table row and column name. */
interface PointChange { row: number; cells: Map<string, PointCell> | null }

type ExportKind = "data" | "table" | "history" | "working" | "fitted" | "curl" | "python" | "sklearn";
interface ExportedFile { name: string; type: string; text: string }

interface Scene { tracks: string[] }
interface LessonOutline {
  task: Task;
  features: number;
  text_coding: "contrasts" | "indicators" | "codes";
  binary_only: boolean;
}
