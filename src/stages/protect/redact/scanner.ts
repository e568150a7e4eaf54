// Runs the built-in detectors over a text. One search for all their triggers clears most texts.

import { emails } from "./emails.js";
import { CHARACTER_ESCAPES, ESCAPE_TRIGGER, findInDecoded } from "./escapes.js";
import { keyedValues } from "./keyed-values.js";
import { findLiterals } from "./literals.js";
import type { Detector, Mask } from "./masks.js";
import { cards, internationalPhones, nationalPhones } from "./numbers.js";
import { bearerTokens, jwts, privateKeys, userPasswordPairs, vendorTokens } from "./tokens.js";
import { schemelessQueries, urls } from "./urls.js";

export interface BuiltInRules {
  emails: boolean;
  phone_numbers: boolean;
  api_keys: boolean;
  credit_cards: boolean;
  jwt_tokens: boolean;
}

export class Scanner {
  readonly #detectors: readonly Detector[];
  readonly #anyTrigger: RegExp;

  constructor(rules: BuiltInRules) {
    // Where two detectors mask the same stretch the earlier one names it. Emails must come after URLs.
    this.#detectors = [
      privateKeys,
      rules.jwt_tokens && jwts,
      rules.api_keys && vendorTokens,
      keyedValues(rules.phone_numbers),
      bearerTokens,
      userPasswordPairs,
      urls,
      schemelessQueries,
      rules.emails && emails,
      rules.credit_cards && cards,
      rules.phone_numbers && internationalPhones,
      rules.phone_numbers && nationalPhones,
    ].filter((detector) => detector !== false);
    const triggers = [ESCAPE_TRIGGER, ...this.#detectors.map((detector) => detector.trigger)];
    this.#anyTrigger = new RegExp(triggers.map((trigger) => trigger.source).join("|"), "i");
  }

  scan(text: string, literals: readonly string[]): Mask[] {
    if (!this.#anyTrigger.test(text)) {
      const masks: Mask[] = [];
      findLiterals(text, literals, masks);
      return masks;
    }
    if (!ESCAPE_TRIGGER.test(text)) return this.#detect(text, literals);
    return findInDecoded(text, CHARACTER_ESCAPES, (decoded) => this.#detect(decoded, literals));
  }

  #detect(text: string, literals: readonly string[]): Mask[] {
    const masks: Mask[] = [];
    for (const detector of this.#detectors) {
      if (detector.trigger.test(text)) detector.find(text, masks);
    }
    findLiterals(text, literals, masks);
    return masks;
  }
}
