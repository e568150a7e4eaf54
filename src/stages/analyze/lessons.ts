// Rules that several analyzers teach. One wording makes them one lesson.

export function stopRetrying(tool: string): string {
  return `When ${tool} fails, do not repeat the call: read the error and change the request, or stop and report it.`;
}

export function reuseResult(tool: string): string {
  return `Do not repeat a call to ${tool} that has already answered: use its result, or try another way.`;
}
