import { hash } from "node:crypto";
import type { PrivacySettings } from "../../config/settings.js";
import type { Store } from "./store.js";

/** What the store knows of the protection of its rows. */
export interface PrivacyState {
  /** Settings that every row obeys, or is stricter than. Null if they are not known. */
  settings: PrivacySettings | null;
  redactionVersion: number;
  /** Some ingest was asked to keep bodies. */
  keptBodies: boolean;
  /** From this import on, rows have not been searched for the ids that other records of their traces declare. */
  unsearchedFrom: number | null;
}

const KEY = "privacy";

/** A store that has no such state is new, or from the first release. */
export async function readPrivacyState(store: Store): Promise<PrivacyState> {
  return (
    (await store.getState<PrivacyState>(KEY)) ?? {
      settings: null,
      redactionVersion: 1,
      keptBodies: false,
      unsearchedFrom: 0,
    }
  );
}

export async function changePrivacyState(store: Store, changes: Partial<PrivacyState>): Promise<void> {
  await store.setState(KEY, { ...(await readPrivacyState(store)), ...changes });
}

/** Call in the transaction that adds these imports' rows. */
export async function noteNewRows(store: Store, importIds: readonly number[], keepsBodies: boolean): Promise<void> {
  if (importIds.length === 0) return;
  const state = await readPrivacyState(store);
  const unsearchedFrom = importIds.reduce(
    (first, id) => Math.min(first, id),
    state.unsearchedFrom ?? Number.POSITIVE_INFINITY,
  );
  await store.setState(KEY, { ...state, unsearchedFrom, keptBodies: state.keptBodies || keepsBodies });
}

/** Tells whether two stores protect their rows alike, without giving their patterns away. */
export function protectionDigest({ settings, redactionVersion }: PrivacyState): string {
  return hash("sha256", JSON.stringify([settings, redactionVersion])).slice(0, 16);
}
