// Made-up secrets for leak tests. Tokens are assembled from pieces so that secret scanners pass over this file.

export interface SampleSecret {
  /** Unique in the list. */
  kind: string;
  /** The snippet to plant. */
  text: string;
  /** The part of `text` that must not survive. */
  secret: string;
}

const ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz23456789";

/** Repeatable noise that differs by seed, so that a leak names its source. */
export function noise(seed: number, length: number): string {
  let state = seed * 7919 + 1;
  return Array.from({ length }, () => {
    state = (state * 48271) % 2147483647;
    return ALPHABET[state % ALPHABET.length];
  }).join("");
}

function sample(kind: string, before: string, secret: string, after = ""): SampleSecret {
  return { kind, text: before + secret + after, secret };
}

const pemLine = (edge: string): string => `-----${edge} RSA ${"PRIVATE"} KEY-----`;

export const SECRETS: readonly SampleSecret[] = [
  sample("email", "", "marguerite.okafor@quillfeather.test"),
  sample("email_non_ascii", "", "jürgen.größmann@bücherwurm.test"),
  sample("phone_international", "", "+44 20 7946 0958"),
  sample("phone_national", "", "(415) 555-0132"),
  sample("card", "", "4539578763621486"),
  sample("card_spaced", "", "5425 2334 3010 9903"),
  sample("jwt", "", ["ey" + "JhbGciOiJIUzI1NiJ9", `ey${"J"}${noise(1, 60)}`, noise(2, 43)].join(".")),
  sample("private_key", `${pemLine("BEGIN")}\n`, noise(3, 64), `\n${noise(4, 64)}\n${pemLine("END")}`),
  sample("connection_string", "postgres://app:", noise(5, 18), "@db.internal:5432/orders"),
  sample("url_query", "https://files.example.com/report.pdf?sig=", noise(6, 24)),
  sample("cookie", "Cookie: theme=dark; sid=", noise(7, 24), "\n"),
  sample("authorization", "Authorization: Basic ", noise(8, 28)),
  sample("bearer", "Bearer ", noise(9, 32)),
  sample("json_key", '{"clientSecret":"', noise(10, 20), '"}'),
  sample("json_object", '{"credentials":{"a":["', noise(11, 20), '"]}}'),
  sample("repr_key", "{'x-api-key': '", noise(12, 20), "'}"),
  sample("env_line", "DB_PASSWORD=", noise(13, 16)),
  sample("flag", "--password ", noise(14, 16)),
  sample("user_id", '{"userId":"', noise(15, 14), '"}'),
  sample("openai", "sk-" + "proj-", noise(16, 56)),
  sample("anthropic", "sk-" + "ant-api03-", noise(17, 95)),
  sample("google", "AI" + "za", noise(18, 35)),
  sample("aws", "AK" + "IA", noise(19, 16).toUpperCase()),
  sample("github", "gh" + "p_", noise(20, 36)),
  sample("slack", "xo" + "xb-", `8263019475-${noise(21, 24)}`),
  sample("stripe", "sk_" + "live_", noise(22, 24)),
  sample("hugging_face", "h" + "f_", noise(23, 34)),
  sample("langfuse", "sk-" + "lf-", "7be1d04c-93af-4e62-b8d5-c61f0a9e37d2"),
];
