/** US dollars per million tokens. */
export interface Prices {
  input: number;
  cacheRead: number;
  /** Equal to `input` where the provider charges no premium. */
  cacheWrite: number;
  output: number;
}

export interface Model {
  name: string;
  api: "openai" | "anthropic";
  prices: Prices;
  reasons?: boolean;
}

// Kept apart from the price table that analysis uses, so that each checks the other.
export const GPT_41: Model = {
  name: "gpt-4.1",
  api: "openai",
  prices: { input: 2, cacheRead: 0.5, cacheWrite: 2, output: 8 },
};
export const GPT_5_MINI: Model = {
  name: "gpt-5-mini",
  api: "openai",
  prices: { input: 0.25, cacheRead: 0.025, cacheWrite: 0.25, output: 2 },
  reasons: true,
};
export const SONNET: Model = {
  name: "claude-sonnet-4-5",
  api: "anthropic",
  prices: { input: 3, cacheRead: 0.3, cacheWrite: 3.75, output: 15 },
};
export const HAIKU: Model = {
  name: "claude-haiku-4-5",
  api: "anthropic",
  prices: { input: 1, cacheRead: 0.1, cacheWrite: 1.25, output: 5 },
};
/** In no price table, so its calls can only be listed as unpriced. */
export const IN_HOUSE: Model = {
  name: "inhouse-screen-v2",
  api: "openai",
  prices: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 },
};

export function dollars(tokens: number, perMillion: number): number {
  return (tokens * perMillion) / 1e6;
}

export function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}
