// Bank accounts and national ids that are known by their shape alone.

import { getOrAdd } from "../../model/memo.js";
import { lastGroupMatcher, type Matcher, matchAt, WORD_START } from "./masks.js";

/** Each country with the length of its IBANs. */
const IBAN_LENGTHS = new Map(
  `AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DK18 DO28 EE20 EG29 ES24 FI18 FO18
   FR27 GB22 GE22 GI23 GL18 GR27 GT28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LI21 LT20 LU20 LV21 MC27
   MD24 ME22 MK19 MT31 MU30 NL18 NO15 PK24 PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 SE24 SI19 SK24 SM27 TN24 TR26 UA29
   VA22 XK20`
    .split(/\s+/)
    .map((entry) => [entry.slice(0, 2), Number(entry.slice(2))]),
);
const IBAN_START = /([A-Z]{2})\d\d(?=(?:[ -]?[A-Z\d]){11})/g;
const IBAN_PATTERNS = new Map<number, RegExp>();

function ibanPattern(length: number): RegExp {
  return getOrAdd(IBAN_PATTERNS, length, () => new RegExp(String.raw`(?:[ -]?[A-Z\d]){${length}}(?![A-Za-z\d])`, "y"));
}

export const ibans: Matcher = {
  triggers: [...IBAN_LENGTHS.keys()].map((country) => `${country}00`),
  find(text, masks) {
    for (let match = matchAt(IBAN_START, text, 0); match; match = IBAN_START.exec(text)) {
      const length = IBAN_LENGTHS.get(match[1] ?? "");
      const written = length && matchAt(ibanPattern(length), text, match.index)?.[0];
      if (!written || !hasIbanChecksum(written)) continue;
      masks.push({ start: match.index, end: match.index + written.length, kind: "bank_account" });
    }
  },
};

/** With its first four characters moved to the end, and A to Z read as 10 to 35, an IBAN is 1 modulo 97. */
function hasIbanChecksum(written: string): boolean {
  const iban = written.replace(/[ -]/g, "");
  let remainder = 0;
  for (const character of iban.slice(4) + iban.slice(0, 4)) {
    const value = Number.parseInt(character, 36);
    remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97;
  }
  return remainder === 1;
}

const SOCIAL_SECURITY = String.raw`(?!000|666)\d{3}-(?!00)\d\d-(?!0000)\d{4}`;
const BRAZILIAN_CPF = String.raw`\d{3}\.\d{3}\.\d{3}-\d\d`;

/** Not as a piece of a longer id, such as `ORD-123-45-6789`. */
export const dashedNationalIds = lastGroupMatcher(
  "national_id",
  ["000-00-0000", "000.000.000-00"],
  new RegExp(String.raw`${WORD_START}(?<!\w[-.])(${SOCIAL_SECURITY}|${BRAZILIAN_CPF})(?![A-Za-z\d]|[-.]\d)`, "g"),
);
