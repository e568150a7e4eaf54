// Runs the built-in matchers over a text. One search for all their triggers tells which need to run: mostly none.

import { commandPasswords } from "./commands.js";
import { emails } from "./emails.js";
import { CHARACTER_ESCAPES, ESCAPE_TRIGGERS, findInDecoded } from "./escapes.js";
import { keyedValues } from "./keyed-values.js";
import { findLiterals } from "./literals.js";
import type { Mask, Matcher } from "./masks.js";
import { typedSecrets, userFields } from "./named-fields.js";
import { cards, internationalPhones, nationalPhones } from "./numbers.js";
import { tableCells } from "./tables.js";
import { bearerTokens, jwts, privateKeys, userPasswordPairs, vendorTokens } from "./tokens.js";
import { TriggerSearch } from "./triggers.js";
import { schemelessQueries, urls } from "./urls.js";

export interface BuiltInRules {
  emails: boolean;
  phone_numbers: boolean;
  api_keys: boolean;
  credit_cards: boolean;
  jwt_tokens: boolean;
}

export class Scanner {
  readonly #matchers: readonly Matcher[];
  readonly #triggers: TriggerSearch;

  constructor(rules: BuiltInRules) {
    // Where two matchers mask the same stretch the earlier one names it. Emails must come after URLs.
    this.#matchers = [
      privateKeys,
      rules.jwt_tokens && jwts,
      rules.api_keys && vendorTokens,
      keyedValues(rules.phone_numbers),
      bearerTokens,
      userPasswordPairs,
      commandPasswords,
      typedSecrets,
      tableCells,
      urls,
      schemelessQueries,
      rules.emails && emails,
      rules.credit_cards && cards,
      rules.phone_numbers && internationalPhones,
      rules.phone_numbers && nationalPhones,
      userFields,
    ].filter((matcher) => matcher !== false);
    this.#triggers = new TriggerSearch([...this.#matchers.map(({ triggers }) => triggers), ESCAPE_TRIGGERS]);
  }

  scan(text: string, literals: readonly string[]): Mask[] {
    const triggered = this.#triggers.groupsIn(text);
    const hasEscapes = triggered >> this.#matchers.length !== 0;
    if (!hasEscapes) return this.#match(text, triggered, literals);
    return findInDecoded(text, CHARACTER_ESCAPES, (decoded) =>
      this.#match(decoded, this.#triggers.groupsIn(decoded), literals),
    );
  }

  #match(text: string, triggered: number, literals: readonly string[]): Mask[] {
    const masks: Mask[] = [];
    for (let index = 0; triggered >> index !== 0; index++) {
      if ((triggered >> index) & 1) this.#matchers[index]?.find(text, masks);
    }
    findLiterals(text, literals, masks);
    return masks;
  }
}
