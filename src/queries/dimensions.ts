export const DIMENSIONS = [
  "agent",
  "tool",
  "model",
  "prompt",
  "context",
  "trace",
  "user",
  "session",
  "release",
  "day",
] as const;

export type Dimension = (typeof DIMENSIONS)[number];
