declare const safe: unique symbol;

/**
 * Text that may be stored: redacted, a digest, or put together from those. Only privacy/ makes it, so a string from a
 * trace cannot be assigned to an imported row.
 */
export type SafeText = string & { readonly [safe]: true };

/** `T` with `never` in place of each plain `string`. Fixed words, such as `"ok" | "error"`, are ours and pass. */
export type OnlySafe<T> = T extends SafeText
  ? T
  : string extends T
    ? never
    : T extends object
      ? { [Key in keyof T]: OnlySafe<T[Key]> }
      : T;
