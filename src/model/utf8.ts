/** `Buffer.write`, except that a short ASCII string is copied by hand, which costs less than a native call. */
export function writeUtf8(bytes: Buffer, text: string, start: number): number {
  if (text.length > 32) return bytes.write(text, start);
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 0x7f) return bytes.write(text, start);
    bytes[start + at] = code;
  }
  return text.length;
}
