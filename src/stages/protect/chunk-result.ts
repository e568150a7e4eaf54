import type { Position } from "../../model/errors.js";

export interface RecordFault {
  cause: string;
  position: Position;
  unknownShape: boolean;
}

export interface ChunkResult {
  spans: number;
  /** Recorded runs, whose spans are counted too. */
  runs: number;
  /** Traces, scores and manifests. */
  others: number;
  /** Records that a decoder took, even if they held no span. */
  recognised: number;
  invalid: number;
  firstFault: RecordFault | null;
  /** A last line with no end. Whether that is a fault depends on the rest of its file. */
  unfinished: RecordFault | null;
  /** The chunk is part of a log that its writer appends to. */
  isLive: boolean;
  /** The sources of its records. */
  sources: string[];
  warning: string | null;
}
